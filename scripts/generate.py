"""Write the files that are made from the code. A test fails when one of them is out of date."""

import json
from pathlib import Path

from longmemo.core.config import CONFIG_NAME, SETTINGS, default_document, json_schema

ROOT = Path(__file__).resolve().parent.parent
SCHEMA = "memory-config.schema.json"
TABLE = "| Key | Default | Meaning |\n|---|---|---|\n"


def generated() -> dict[str, str]:
    page = (ROOT / "docs/configuration.md").read_text(encoding="utf-8")
    before, _, rest = page.partition(TABLE)
    rows = [
        f"| `{key}` | `{json.dumps(setting.default)}` | {setting.help}"
        + (f" Takes {', '.join(f'`{choice}`' for choice in setting.choices)}." if setting.choices else "")
        + " |\n"
        for key, setting in SETTINGS.items()
    ]
    return {
        CONFIG_NAME: json.dumps({"$schema": SCHEMA} | default_document(), indent=2) + "\n",
        SCHEMA: json.dumps(json_schema(), indent=2) + "\n",
        "docs/configuration.md": before + TABLE + "".join(rows) + "\n" + rest.partition("\n\n")[2],
    }


if __name__ == "__main__":
    for name, text in generated().items():
        (ROOT / name).write_text(text, encoding="utf-8", newline="\n")
