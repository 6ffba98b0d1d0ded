"""Run the demo, the tests or the linters, with nothing but Python and git installed.

usage: python scripts/dev.py demo|test|lint [arguments]
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
TOOLS = VENV / ("Scripts" if os.name == "nt" else "bin")
TASKS = {
    "demo": [["longmemo", "demo"]],
    "test": [["pytest", "--numprocesses", "auto", "--dist", "worksteal", "--quiet"]],
    "lint": [["ruff", "check"], ["ruff", "format", "--check"], ["lint-imports", "--no-cache", "--no-logo"], ["mypy"]],
}


def run(tool: str, *arguments: str) -> None:
    if code := subprocess.call([TOOLS / tool, *arguments], cwd=ROOT):
        sys.exit(code)


def install() -> None:
    """Make .venv match the lock file, unless it does."""
    wanted = hashlib.sha256(b"".join((ROOT / name).read_bytes() for name in ("requirements.lock", "pyproject.toml")))
    stamp = VENV / "installed"
    if stamp.exists() and stamp.read_text() == wanted.hexdigest():
        return
    print(f"Installing into {VENV} ...", file=sys.stderr)
    try:
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    except (subprocess.CalledProcessError, SystemExit):
        sys.exit("Python could not make a virtual environment. On Debian or Ubuntu, install python3-venv.")
    run("python", "-m", "pip", "install", "--quiet", "--requirement", "requirements.lock")
    run("python", "-m", "pip", "install", "--quiet", "--no-deps", "--editable", ".")
    stamp.write_text(wanted.hexdigest())


def main() -> None:
    task, *arguments = sys.argv[1:] or [""]
    if task not in TASKS:
        sys.exit(__doc__)
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("LongMemo needs Python 3.11 or later.")
    install()
    for command in TASKS[task]:
        run(*command, *arguments)


if __name__ == "__main__":
    main()
