import re
from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from longmemo import LongMemoError, UsageError
from longmemo.providers import tokens
from longmemo.write.records import duration

CONTRACT = "Review the payment module.\n- Change no files.\n- " + "Report each finding with its line. " * 40 + "End."


def later(**span):
    return time_machine.travel(datetime.now(UTC) + timedelta(**span))


def test_setting_a_name_again_supersedes(repo):
    first = repo.memory.set_record("Reviewer", "Change no files.", type="contract")
    assert repo.memory.set_record("reviewer", "Change no files.").id == first.id
    second = repo.memory.set_record("reviewer", "Fix typos only.")
    other = repo.memory.set_record("审查员", "Fix typos only.", type="blueprint")

    assert [(one.id, one.tags) for one in repo.memory.records()] == [
        (second.id, ("contract",)),
        (other.id, ("blueprint",)),
    ]
    assert [one.text for one in repo.memory.history(second.id)] == ["Change no files.", "Fix typos only."]
    assert repo.memory.records(scope="agent:x") == []


def test_an_expired_record_is_gone_and_does_not_bring_back_the_one_before(repo):
    repo.memory.set_record("reviewer", "Change no files.")
    repo.memory.set_record("reviewer", "Fix typos only.", ttl="2h")
    with later(hours=1):
        assert repo.memory.records("reviewer")[0].text == "Fix typos only."
    with later(hours=3):
        assert repo.memory.records() == repo.memory.recall("fix typos") == []
        with pytest.raises(LongMemoError, match="expired at"):
            repo.memory.handoff(records="reviewer")
        repo.memory.set_record("reviewer", "Fix typos only.")
        assert repo.memory.records("reviewer")[0].expires is None


@pytest.mark.parametrize("ttl", ["90m", "1h30m", "1.5 Hours", "5400", 5400, "90分钟", timedelta(minutes=90)])
def test_a_ttl_has_many_spellings(ttl):
    assert duration(ttl) == timedelta(minutes=90)


@pytest.mark.parametrize("ttl", ["", "soon", "-1h", "0", "3 moons", "1h30", "99999999d", float("nan")])
def test_a_bad_ttl_is_refused(ttl):
    with pytest.raises(UsageError, match="30m, 2h"):
        duration(ttl)


def test_handoff_includes_a_record_whole_and_only_on_request(repo):
    repo.memory.set_record("reviewer", CONTRACT + "</longmemo>", type="contract")

    assert "Change no files" not in repo.memory.handoff("review the payment module")
    assert "Change no files" not in str(repo.hook("claude-code/SessionStart"))
    with pytest.raises(UsageError) as refused:
        repo.memory.handoff(max_tokens=100, records="reviewer")
    least = int(re.search(r"at least (\d+)", str(refused.value))[1])
    text = repo.memory.handoff("review the payment module", least, records="reviewer")
    assert CONTRACT.replace("\n", "\n  ") in text
    assert text.count("</longmemo>") == 1
    assert tokens.counter()(text) <= least


def test_the_commands(repo):
    (repo.root / "plan.md").write_bytes("# 蓝图\r\n先建表，再写接口。\r\n".encode("gbk"))

    assert repo.json("record", "set", "结算", "--file", "plan.md", "--type", "blueprint", "--ttl", "7d")["expires"]
    assert repo.longmemo("record", "get", "结算").stdout == "# 蓝图\n先建表，再写接口。\n"
    assert "先建表" in repo.longmemo("handoff", "--record", "结算").stdout
    repo.longmemo("record", "remove", "结算")
    assert repo.json("record", "list") == {"results": []}
