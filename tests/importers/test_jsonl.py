import json
from datetime import datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from longmemo.core.errors import LongMemoError, UsageError
from longmemo.core.memory import Draft
from longmemo.importers import jsonl
from longmemo.importers.jsonl import Problem
from longmemo.text.input_files import read_bytes

NOW = datetime(2024, 6, 12).astimezone()
ENTRIES = [{"text": "数据库用 PostgreSQL", "id": "a"}, {"text": "Deploy on Tuesdays", "id": 7}]
DRAFTS = [Draft("数据库用 PostgreSQL", source="a"), Draft("Deploy on Tuesdays", source="7")]
LINES = [json.dumps(entry, ensure_ascii=False) for entry in ENTRIES]


def read_lines(path, now):
    for entry in jsonl.entries(jsonl.text_of(read_bytes(Path(path), path, 500), path)):
        try:
            yield entry if isinstance(entry, Problem) else jsonl.row(entry[1], jsonl.time_reader(now))[0]
        except UsageError as error:
            yield Problem(entry[0], str(error))


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("jsonl") / "in.jsonl"

    def read(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_lines(str(path), NOW))

    return read


def test_every_field_is_read_and_unknown_ones_are_ignored(read):
    same = {"text": "Ship", "kind": "deadline", "importance": 0.8, "why": "launch", "scope": "user:a", "session": "s"}
    same |= {"privacy": "private", "due": "2024-07-01", "title": "Launch", "source": "notes"}
    line = json.dumps(same | {"at": "2024-03-05T14:30+08:00", "tags": ["a"], "files": ["b.py"], "extra": {"x": 1}})
    assert read(line) == [Draft(**same, at="2024-03-05T06:30:00.000Z", tags=("a",), files=("b.py",))]


def test_unambiguous_variations_are_accepted(read):
    line = '{"Text": "x", "kind": " Lesson", "importance": "0.8", "tags": "a, b", "at": "", "why": null, "id": 1.10}'
    assert read(line) == [Draft("x", "lesson", 0.8, tags=("a", "b"), source="1.10")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize(
    "content",
    [
        "\n".join(LINES),
        "\r\n \r\n".join(["", *LINES, ""]),
        "\n".join(["```json", "# exported", *LINES, "```"]),
        json.dumps(ENTRIES),
        json.dumps(ENTRIES, ensure_ascii=False, indent=2),
        "\n".join(json.dumps(entry, indent=2) for entry in ENTRIES),
    ],
    ids=["lines", "blank-lines", "fenced", "array", "indented-array", "indented-objects"],
)
def test_a_file_reads_the_same_however_it_was_saved(read, content, encoding):
    assert read(content.encode(encoding)) == DRAFTS


def test_a_unicode_line_separator_does_not_end_a_line(read):
    assert read('{"text": "a\u2028b"}') == [Draft("a\u2028b")]


BAD_LINES = {
    "Not JSON": b'{"text": "x"',
    "Not a JSON object": b"[1]",
    'no "text"': b'{"text": " "}',
    '"text" is a list': b'{"text": ["x"]}',
    "Unknown kind 'memo'": b'{"text": "x", "kind": "memo"}',
    "Unknown scope 'bob'": b'{"text": "x", "scope": "bob"}',
    "Unknown privacy": b'{"text": "x", "privacy": "open"}',
    "from 0 to 1": b'{"text": "x", "importance": 8}',
    "ambiguous": b'{"text": "x", "at": "01/02/2024"}',
    "has no year": b'{"text": "x", "due": "Friday"}',
    "list of strings": b'{"text": "x", "tags": [{}]}',
    "nested too deeply": b'{"text": "x", "a": ' + b"[" * 200_000,
    "longer than": b'{"text": "' + b"x" * 2_000_000 + b'"}',
    "not valid UTF-8": b'{"text": "\xff"}',
}


@pytest.mark.parametrize("cause", BAD_LINES)
def test_a_bad_line_is_reported_and_the_rest_is_read(read, cause):
    first, problem, last = read(b"\n".join([LINES[0].encode(), b"", BAD_LINES[cause], LINES[1].encode()]))
    assert [first, last] == DRAFTS
    assert problem.line == 3
    assert cause in problem.message


def test_problems_in_an_array_name_their_lines(read):
    results = read('[\n{"text": "a"},\n{"id": 1},\n{"text": "b"},\n{"text": }\n]')
    assert [result.line if isinstance(result, Problem) else result.text for result in results] == ["a", 3, "b", 5]


def test_an_array_that_was_cut_short_is_reported(read):
    assert "no closing ]" in read('[{"text": "a"},')[1].message


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(LongMemoError, match=r"gone\.jsonl cannot be read"):
        list(read_lines(str(tmp_path / "gone.jsonl"), NOW))


VALUES = st.recursive(st.none() | st.booleans() | st.integers() | st.floats() | st.text(), st.lists, max_leaves=3)
OBJECTS = st.dictionaries(st.sampled_from([*Draft._fields, "id"]), VALUES, max_size=3).map(lambda d: {"text": "x"} | d)


@settings(derandomize=True, deadline=None)
@given(st.lists(OBJECTS, max_size=4))
@pytest.mark.thorough
def test_each_entry_gives_one_result_in_either_layout(read, entries):
    def outcomes(content):
        return [result.message if isinstance(result, Problem) else result for result in read(content)]

    as_lines = outcomes("\n".join(map(json.dumps, entries)))
    assert len(as_lines) == len(entries)
    assert as_lines == outcomes(json.dumps(entries))
