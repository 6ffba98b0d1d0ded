import io
import re
import subprocess
import sys
import unicodedata
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from hypothesis import given
from hypothesis import strategies as st
from screen import on_screen

from longmemo.cli import terminal
from longmemo.core import times

CHINESE = "数据库用 PostgreSQL，开发环境用 SQLite，因为部署简单而且团队里所有人都熟悉它；不要再引入别的文档数据库。"
MARKUP = "Ship 🚀 only [bold red]when[/] CI is green :smile: and the [/changelog] is written"


def columns(text):
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in text)


def plain(shown):
    return re.sub(r"\x1b\[[\d;]*m", "", shown)


def shown(repo, *arguments, **settings):
    return on_screen([repo.script, *arguments], repo.root, **settings)


def test_a_terminal_gets_a_fitted_table_with_relative_times(repo):
    repo.memory.remember(CHINESE, "decision", at=datetime.now(UTC) - timedelta(days=3))
    repo.memory.remember(MARKUP, "preference", at="2020-01-02")
    coloured = shown(repo, "list", columns=70)
    heading, *rows = plain(coloured).splitlines()
    margin = heading.index("MEMORY")

    assert "\x1b[" in coloured
    assert len(rows) > 3
    assert max(map(columns, rows)) <= 70
    assert [row[heading.index("WHEN") : margin].strip() for row in rows if row[0] != " "] == [
        "3 days ago",
        "2020-01-02",
    ]
    assert "".join(row[margin:] for row in rows).replace(" ", "") == (CHINESE + MARKUP).replace(" ", "")


def test_a_pipe_gets_each_memory_whole_on_one_plain_line(repo):
    text = " ".join([MARKUP, *(f"step{number}" for number in range(100))])
    saved = repo.memory.remember(text, "procedure", at="2020-01-02")
    assert repo.longmemo("list").stdout == f"{saved.id[:8]}  procedure  2020-01-02  {text}\n"


@pytest.mark.parametrize("arguments", [("list",), ("--help",), ("show", "ffff")])
@pytest.mark.thorough
def test_colour_can_be_turned_off(repo, arguments):
    repo.memory.remember(MARKUP, at="2020-01-02")
    coloured = shown(repo, *arguments)
    assert coloured != plain(coloured)
    assert shown(repo, *arguments, NO_COLOR="1") == shown(repo, *arguments, TERM="dumb") == plain(coloured)


@pytest.mark.parametrize("arguments", [("remember", CHINESE), ("recall", "数据库"), ("recall", "--help"), ("recal",)])
def test_a_pipe_loads_neither_rich_nor_other_commands(repo, arguments):
    repo.memory.remember(CHINESE)
    script = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules)); from longmemo.__main__ import main; main()"
    )
    done = subprocess.run([sys.executable, "-c", script, *arguments], cwd=repo.root, capture_output=True)
    loaded = set(done.stdout.decode().splitlines()[-1].split())
    assert "longmemo.cli.app" in loaded
    assert not loaded & {"rich", "longmemo.cli.sessions", "longmemo.cli.demo"}


def test_columns_line_up_after_wide_characters():
    rows = [("名字", "a"), ("👨‍👩‍👧", "b"), ("name!", "c")]
    assert terminal.table(rows, io.StringIO(), None) == ["名字   a", "👨‍👩‍👧     b", "name!  c"]


def test_a_cell_cannot_move_the_cursor_or_begin_a_row():
    assert terminal.table([("a\x1b[2J", "b\nc\x1b]0;title\x07\td")], io.StringIO(), 80) == ["a  b c d"]


@given(st.text("ab1 /`,汉字，。🚀", max_size=200), st.integers(12, 90))
def test_a_table_fits_any_width_and_loses_nothing(text, width):
    lines = terminal.table([("id", "名", text)], io.StringIO(), width)
    assert max(map(columns, lines)) <= width
    assert "".join(lines).replace(" ", "") == f"id名{text}".replace(" ", "")


def test_a_message_wraps_around_a_command():
    lines = terminal.wrap("There is none. Run `longmemo index --rebuild` now.", 20, chop=False)
    assert lines == ["There is none. Run", "`longmemo index --rebuild`", "now."]


@pytest.mark.parametrize(
    ("seconds", "words"),
    [
        (5, "just now"),
        (-5, "just now"),
        (300, "5 min ago"),
        (3590, "1 hour ago"),
        (7200, "2 hours ago"),
        (86000, "1 day ago"),
        (-3 * 86400, "in 3 days"),
        (59 * 86400, "59 days ago"),
    ],
)
def test_relative_times(seconds, words):
    now = datetime(2026, 6, 1, 12, tzinfo=UTC)
    with time_machine.travel(now, tick=False):
        assert terminal.relative(times.stamp(now - timedelta(seconds=seconds))) == words
