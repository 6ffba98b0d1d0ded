"""Front matter is read alike everywhere, and keeps what was typed even when that is not YAML."""

import pytest

from longmemo.edits.note_text import drafts_in
from longmemo.text.front_matter import front_matter, pairs
from longmemo.text.record_header import read_header


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("Tags: [a, b]\nmetadata:\n  type: user", [("tags", "a"), ("tags", "b"), ("type", "user")]),
        ("description: >\n  one\n  two", [("description", "one two")]),
        ("title: Cache: Redis\nglobs: *.ts", [("title", "Cache: Redis"), ("globs", "*.ts")]),
        ("status: superseded by #12", [("status", "superseded by #12")]),
        ("supersedes: 1\nsupersedes: 2", [("supersedes", "1"), ("supersedes", "2")]),
        ("title: x\n状态：已接受", [("title", "x"), ("状态", "已接受")]),
        ("a: &a [*a]", [("a", "&a [*a]")]),
    ],
)
def test_fields_keep_their_text(written, read):
    fields, text = front_matter(f"---\n{written}\n---\nBody")
    assert (list(pairs(fields)), text) == (read, "Body")


@pytest.mark.parametrize("written", ["title: A: b\nstatus: rejected", "状态：已拒绝", "meta:\n  status: rejected"])
def test_a_records_status_is_read(written):
    assert read_header(f"---\n{written}\n---\n# Use Redis\n").status == "rejected"


@pytest.mark.parametrize("between", ["注意：上线前先备份", "Back up first\nNote: on Fridays too"])
def test_text_between_two_rules_stays_in_a_note(between):
    drafts = drafts_in("memory/a.md", f"---\n{between}\n\n---\n\n- Vacuum on Sundays\n")
    assert drafts[0].text.split() == between.split()
