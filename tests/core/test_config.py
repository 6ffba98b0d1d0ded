import json
import runpy

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st
from paths import ROOT

from longmemo import LongMemoError
from longmemo.core.config import SETTINGS, Config, default_document, json_schema, parse_config


def nested(key, value):
    for name in reversed(key.split(".")):
        value = {name: value}
    return value


def test_the_generated_files_are_up_to_date():
    for name, text in runpy.run_path(str(ROOT / "scripts/generate.py"))["generated"]().items():
        assert (ROOT / name).read_text(encoding="utf-8") == text, "Run python scripts/generate.py"


def test_the_default_file_means_the_defaults():
    assert parse_config(json.dumps(default_document())) == (Config(), (), ())


values = st.sampled_from([None, True, -1, 0, 0.5, 1, 7, 2.5, 500, 1e9, "rrf", "zh", "x", [], ["memory"], [1], {}])


@given(st.sampled_from(list(SETTINGS)), values)
def test_the_parser_and_the_schema_agree(key, value):
    errors = parse_config(json.dumps(nested(key, value))).errors
    assert jsonschema.Draft202012Validator(json_schema()).is_valid(nested(key, value)) == (not errors)
    assert all(key in error for error in errors)


def test_a_bad_value_names_the_key_and_the_fix(repo):
    repo.configure({"memorySearch": {"minScore": "high"}})
    message = repo.longmemo("list", exit_code=1).stderr
    assert "memorySearch.minScore must be a number from 0 to 1" in message
    assert "0.35" in message
    assert not repo.memory.check()["ok"]


def test_broken_json_names_the_line():
    assert "line 2" in parse_config('{"autoCapture": true,\n}').errors[0]


@pytest.mark.parametrize("document", [{"memorySearch": {"minScor": 0.2}}, {"minScore": 0.2}])
def test_a_misspelt_or_misplaced_key_warns(repo, document):
    repo.configure(document)
    assert "Did you mean memorySearch.minScore?" in repo.longmemo("list").stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_the_file_reads_the_same_however_it_was_saved(repo, encoding):
    (repo.root / "memory-config.json").write_bytes(
        '{\r\n"redaction": {"patterns": ["内部代号\\\\w+"]}}'.encode(encoding)
    )
    assert repo.memory.remember("项目 内部代号x7 已启动").text == "项目 [redacted] 已启动"


def test_a_model_named_by_the_file_waits_for_trust(repo, monkeypatch, tmp_path):
    monkeypatch.delenv("LONGMEMO_MODEL")
    repo.configure({"memorySearch": {"model": str(tmp_path / "model")}})
    assert "longmemo trust" in repo.longmemo("status").stderr
    assert repo.memory.status()["vectors"]["model"] == "auto"
    repo.longmemo("trust", exit_code=2)
    repo.longmemo("trust", "--yes")
    assert repo.memory.status()["vectors"]["model"] == str(tmp_path / "model")


def test_an_emptied_file_keeps_the_last_good_settings(repo):
    repo.configure({"autoCapture": False})
    repo.memory.list()
    repo.write({"memory-config.json": ""})
    with pytest.raises(LongMemoError, match="is empty"):
        repo.memory.list()
    assert not repo.memory._store.config.auto_capture
    repo.configure({})
    assert repo.memory.list() == []
