"""Any run of edits, stale buffers, encodings and other writes leaves the memories that a person would expect."""

import os
import shutil
import textwrap
from itertools import count

import pytest
from editor import events, kinds, line_with, under, without
from hypothesis import given, settings
from hypothesis import strategies as st
from repos import Repo

from longmemo.edits.line_text import spliced, unescape
from longmemo.text.labels import one_line
from longmemo.views.lines import escape

HEADINGS = {"decision": "## Decisions", "lesson": "## Lessons", "preference": "## Preferences"}
WORDS = ("the cart - total", "1. <b> and ](x)", "价格以分为单位保存，避免误差", "# a_b * c", "[ ] 2) go")
SAVES = (
    str.encode,
    lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    lambda text: text.encode("gb18030"),
    lambda text: "\n".join(textwrap.fill(line, 30, subsequent_indent="  ") for line in text.split("\n")).encode(),
)
steps = st.tuples(
    st.sampled_from(["add", "change", "remove", "move", "remember", "remember", "save", "save", "save twice", "lose"]),
    st.sampled_from([*HEADINGS]),
    st.integers(0, 19),
)


@settings(max_examples=20)
@given(st.lists(steps, min_size=4, max_size=12), st.sampled_from(["MEMORY.md", "SESSION-STATE.md"]))
@pytest.mark.thorough
def test_memory_follows_any_run_of_edits(tmp_path_factory, run, name):
    repo = Repo.create(tmp_path_factory.mktemp("edits") / "project")
    repo.configure({"language": "en"})
    numbers, stored = count(), {}

    def remember(kind, n):
        text = f"k{next(numbers)}k {WORDS[n % len(WORDS)]}"
        stored[text] = repo.memory.remember(text, kind).kind

    for n, kind in enumerate(HEADINGS):
        remember(kind, n)
    buffer, opened = repo.read(name), dict(stored)
    meant = dict(opened)
    for action, kind, n in [*run, ("save", "", 0)]:
        chosen = sorted(meant)[n % len(meant)] if meant else None
        key = chosen and chosen.split()[0]
        if action == "remember":
            remember(kind, n)
        elif action == "lose":
            (repo.root / name).unlink()
            assert kinds(repo) == stored
        elif action == "add":
            text = f"k{next(numbers)}k typed {n}"
            buffer, meant[text] = under(buffer + "\n", HEADINGS[kind], f"- {text}\n"), kind
        elif action.startswith("save"):
            stored = {text: kind for text, kind in stored.items() if text not in opened} | meant
            (repo.root / name).write_bytes(SAVES[n % len(SAVES)](buffer))
            first = events(repo)
            if action == "save twice":
                (repo.root / name).write_bytes(buffer.encode())
                assert events(repo) == first
            assert kinds(repo) == stored
            buffer = repo.read(name)
            opened = {text: kind for text, kind in stored.items() if text.split()[0] in buffer}
            meant = dict(opened)
        elif chosen and action == "change":
            buffer, meant[chosen.replace(key, f"{key} anew")] = buffer.replace(key, f"{key} anew"), meant.pop(chosen)
        elif chosen and action == "move":
            buffer, meant[chosen] = under(without(buffer, key), HEADINGS[kind], line_with(buffer, key)), kind
        elif chosen:
            buffer = without(buffer, key)
            del meant[chosen]
    repo.close()
    shutil.rmtree(repo.root, ignore_errors=True)


@given(st.text(alphabet="ab\\<>](#`~[ x!/", min_size=1).map(lambda text: " ".join(text.split())))
def test_escaping_can_be_undone(text):
    assert unescape(escape(text)) == text


@given(st.lists(st.sampled_from(["one", "two", "三个字", "…", " ", "\n", "\n\n  "]), max_size=40), st.integers(8, 40))
def test_a_change_at_the_start_of_a_shortened_line_keeps_all_the_rest(pieces, most):
    whole = ("old " + "".join(pieces)).strip()
    assert spliced(whole, one_line(whole, most).replace("old", "new"), most) == whole.replace("old", "new")


PIECES = "- |1. |# |## Decisions|### To-dos|[x] |```|\n|\n|\n\n|  |---|=======|<<<<<<< a|<!--|-->|"
PIECES += "(why: |(due 2031-13-45)|)|…| · |a|中|\\"


@pytest.mark.thorough
def test_no_jumble_fails_a_command_or_is_taken_in_twice(repo):
    repo.memory.remember("Charge through Stripe", "decision", why="fees")

    @settings(max_examples=15)
    @given(st.lists(st.sampled_from(PIECES.split("|")), max_size=25).map("".join), st.integers(0, 600))
    def jumble(typed, at):
        view = repo.read("SESSION-STATE.md")
        repo.write({"SESSION-STATE.md": view[:at] + typed + view[at:], "memory/notes.md": typed})
        first = events(repo)
        os.utime(repo.root / "memory/notes.md")
        assert events(repo) == first

    jumble()
