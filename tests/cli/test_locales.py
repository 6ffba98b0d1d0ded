"""Chinese and emoji pass through every door, whatever the locale can spell."""

import json
import os
import subprocess
import sys

import pytest
from everyday import ask_mcp, ask_server
from programs import require
from repos import Repo

from longmemo.cli.utf8 import _in_utf8

TEXT = "支付用 Stripe，上线了 🎉"
CHARMAPS = {"ascii": None, "cp1252": "CP1252", "gbk": "GBK"}


@pytest.fixture(params=CHARMAPS)
def encoding(request, tmp_path, monkeypatch):
    """Programs that we start get a real locale on Linux. Elsewhere a locale sets no more than their streams."""
    monkeypatch.setenv("PYTHONUTF8", "0")
    monkeypatch.setenv("PYTHONCOERCECLOCALE", "0")
    monkeypatch.setenv("PYTHONIOENCODING", request.param)
    monkeypatch.setenv("LC_ALL", "C")
    if sys.platform == "linux" and (charmap := CHARMAPS[request.param]):
        require("locale-gen", "/usr/sbin/locale-gen")  # It comes with the character maps.
        subprocess.run(["localedef", "-c", "-i", "POSIX", "-f", charmap, tmp_path / "legacy"], capture_output=True)
        monkeypatch.setenv("LOCPATH", str(tmp_path))
        monkeypatch.setenv("LC_ALL", "legacy")
    if sys.platform == "linux":
        asked = [sys.executable, "-c", "import sys; print(sys.getfilesystemencoding())"]
        assert subprocess.check_output(asked, text=True).strip() == request.param
    return request.param


@pytest.mark.thorough
def test_chinese_and_emoji_survive(encoding, tmp_path):
    repo = Repo.create(tmp_path / "项目 😀")
    repo.git("switch", "-qc", "支付分支")
    repo.commit({"支付😀.py": "import stripe\n"})
    repo.longmemo("remember", TEXT, "--kind", "decision", "--file", "支付😀.py", "--tag", "账单")
    prompt = {"hook_event_name": "UserPromptSubmit", "session_id": "会话", "cwd": str(repo.root)}
    prompt["prompt"] = "记住：支付的密钥放在保险箱 🔑"
    repo.longmemo("hook", "claude-code", feed=json.dumps(prompt, ensure_ascii=False))
    repo.longmemo("record", "set", "契约", "-", feed="只读 🔒")
    repo.longmemo("export", "--output", "导出😀.json")

    assert TEXT in repo.context("claude-code/SessionStart")
    [stored] = [memory for memory in repo.memory.list() if memory.text == TEXT]
    assert (stored.branch, stored.files, stored.tags) == ("支付分支", ("支付😀.py",), ("账单",))
    assert TEXT in repo.longmemo("why", "支付😀.py").stdout
    assert TEXT in repo.read("SESSION-STATE.md")
    assert TEXT in repo.read("MEMORY.md")
    assert all(text in repo.read("导出😀.json") for text in (TEXT, "保险箱 🔑", "只读 🔒"))
    if encoding == "gbk":  # Each takes seconds to start.
        assert TEXT in ask_mcp(repo, "memory_recall", query="支付")
        assert TEXT in [hit["text"] for hit in ask_server(repo, "/v1/recall", query="支付")[1]["results"]]
    assert not (repo.store / "troubles.log").exists()
    repo.close()


def test_the_library_works_on_a_chinese_branch(encoding, repo):
    repo.git("switch", "-qc", "支付分支")
    program = f"from longmemo import LongMemo; LongMemo.open().remember({TEXT!a}, 'decision')"
    subprocess.run([sys.executable, "-c", program], cwd=repo.root, check=True)

    assert [(memory.text, memory.branch) for memory in repo.memory.list()] == [(TEXT, "支付分支")]


@pytest.mark.parametrize(
    ("text", "locale"), [("支付用 Stripe", "gbk"), ("目录", "gbk"), ("数据库", "gbk"), ("café – €5", "cp1252")]
)
def test_an_argument_may_be_typed_in_the_locale_or_passed_in_utf8(text, locale):
    assert _in_utf8(text.encode(locale), locale) == _in_utf8(text.encode(), locale) == text.encode()


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a name is always Unicode")
def test_a_repository_whose_name_is_not_utf8_keeps_memory(tmp_path):
    repo = Repo.create(tmp_path / os.fsdecode("项目".encode("gbk")))
    repo.longmemo("remember", TEXT, "--kind", "decision")

    assert repo.json("status")["memories"]
    assert TEXT in repo.context("claude-code/SessionStart")
    repo.longmemo("check")
    repo.close()
