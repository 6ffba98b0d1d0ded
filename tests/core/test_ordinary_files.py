"""Settings and imports read the same however they were saved."""

import json

import pytest
from foreign import SAMPLES

from longmemo import LongMemoError

SETTINGS = {"autoCapture": False, "redaction": {"patterns": ["工号\\d+", "内部项目代号\\w+"]}}
SAVED = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 with no mark": lambda text: text.encode("utf-16-be"),
    "GBK": lambda text: text.encode("gbk"),
    "blank lines": lambda text: f"\n\n{text}\n \n\n".encode(),
}


@pytest.mark.parametrize("format", SAMPLES)
def test_an_import_is_the_same_however_it_was_saved(repo, tmp_path, format):
    name, text = SAMPLES[format]
    if ".json" in name:  # Chinese as itself, as an editor shows it, and not as escapes.
        rows = text.splitlines() if name.endswith("l") else [text]
        text = "\n".join(json.dumps(json.loads(row), ensure_ascii=False) for row in rows)
    (path := tmp_path / name).write_bytes(text.encode())
    clean = repo.memory.import_(path)
    assert clean["added"] > 0
    for way, save in SAVED.items():
        path.write_bytes(save(text))
        found = repo.memory.import_(path, dry_run=True)
        assert (way, found) == (way, found | {"added": 0, "ended": 0, "problems": [], "formats": clean["formats"]})


def test_a_date_is_the_same_however_it_is_spelled(repo, tmp_path):
    spellings = ("2024-03-25", "2024/3/25", "25/03/2024", "3/25/2024", "25.03.2024", "25 Mar 2024", "March 25, 2024")
    spellings += ("2024年3月25日", "20240325", "2024-03-25 00:00:00", "25-Mar-2024")
    rows = [{"text": f"Row {n}", "at": at} for n, at in enumerate((*spellings, "03/04/2024"))]
    (path := tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (problem,) = repo.memory.import_(path)["problems"]
    assert f"rows.jsonl:{len(rows)}" in problem
    assert "03/04/2024" in problem
    assert [memory.at for memory in repo.memory.list()] == [repo.memory.list()[0].at] * len(spellings)


def test_the_settings_hold_however_they_were_saved(repo):
    for way, save in SAVED.items():
        (repo.root / "memory-config.json").write_bytes(save(json.dumps(SETTINGS, indent=2, ensure_ascii=False)))
        assert repo.memory.remember(f"{way}: 工号4711").text == f"{way}: [redacted]"


@pytest.mark.parametrize("left", [b"", b" \r\n", b"\xef\xbb\xbf", b"\xff\xfe", b"\0" * 64], ids=repr)
def test_an_emptied_file_switches_no_setting_off(repo, left):
    repo.configure(SETTINGS)
    repo.memory.list()
    (repo.root / "memory-config.json").write_bytes(left)
    with pytest.raises(LongMemoError, match=r"memory-config\.json is (empty|a binary file)"):
        repo.memory.list()
    repo.prompt("We decided to use Valkey for the cache.\nRemember: my badge is 工号4711")
    repo.configure({})
    assert repo.texts() == ["my badge is [redacted]"]
