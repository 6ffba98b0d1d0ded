"""Where things are in the checkout."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
DATA = ROOT / "tests/data"
FIXTURES = ROOT / "tests/fixtures"
PAYLOADS = ROOT / "tests/payloads"
