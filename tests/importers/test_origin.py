"""Which imported rows count as the same one."""

from longmemo import LongMemo


def test_one_text_under_two_kinds_is_two_memories_and_a_second_import_adds_none(repo, tmp_path):
    rows = tmp_path / "rows.jsonl"
    rows.write_text(
        '{"text": "Pin the compiler", "kind": "decision"}\n{"text": "Pin the compiler", "kind": "lesson"}\n'
    )
    with LongMemo.open(repo.root) as memory:
        assert [memory.import_(rows)["added"] for _ in range(2)] == [2, 0]
