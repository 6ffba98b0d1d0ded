import gzip
import subprocess
import sys
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from longmemo.core.errors import LongMemoError
from longmemo.core.files import clean, decode

CHINESE = ["# 决策\n数据库用 PostgreSQL，不用 MySQL。\n", "用 Redis\n", "狀態：已接受，資料庫採用關聯式設計\n"]
WESTERN = ["don’t use “smart” quotes – ever\n", "The server — plain and simple\n"]
SHORT = ["Café crème\n", "naïve résumés\n", "Größe ändern\n", "informações\n"]
ENGLISH = "# Notes\n\n- We chose PostgreSQL for production, because the team knows it.\n" * 20
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("texts", "encoding"),
    [
        *((CHINESE + WESTERN + SHORT, name) for name in UNICODE),
        ([*CHINESE, ENGLISH + "- 上线前先备份\n"], "gbk"),
        (["狀態：已接受，我們決定使用關聯式資料庫。\n"], "big5"),
        (["배포는 금요일\n", ENGLISH + "- 데이터베이스는 매일 백업한다\n"], "euc-kr"),
        (["デプロイは金曜日に行う。\n", "サーバーをデプロイ\n"], "cp932"),
        (["上线 🚀\n"], "gb18030"),
        (WESTERN, "cp1252"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(texts, encoding, newline):
    assert [decode(text.replace("\n", newline).encode(encoding), "a.md") for text in texts] == texts


@pytest.mark.parametrize(
    "data",
    [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0", gzip.compress(b"text" * 99, mtime=0), bytes(64)],
)
def test_binary_data_is_refused_by_name(data):
    with pytest.raises(LongMemoError, match=r"a\.md is a binary file.*UTF-8"):
        decode(data, "a.md")


@pytest.mark.parametrize("data", [b"one stray byte.\0", b"one stray byte." + bytes(500)])
def test_trailing_nuls_do_not_cost_a_file(data):
    assert decode(data, "a.md") == "one stray byte."


def test_a_text_that_two_encodings_fit_is_refused_rather_than_garbled():
    with pytest.raises(LongMemoError, match=r"a\.md .*cannot be told.*Save it as UTF-8"):
        decode("naïve résumés\n".encode("cp1252"), "a.md")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_file_cut_inside_a_character_is_not_read_as_another_encoding(encoding):
    with pytest.raises(LongMemoError, match=r"a\.md is damaged.*line 2"):
        decode("第一行文字\n第二行文字".encode(encoding)[:-1], "a.md")


@pytest.mark.parametrize(
    ("dirty", "cleaned"),
    [
        ("中文 👩‍💻\tok\n", "中文 👩‍💻\tok\n"),
        ("中文".encode().decode("ascii", "surrogateescape"), "中文"),
        ("a\ud83db \ud83d\ude00", "a\ufffdb 😀"),
        ("\x1b[1;31mred\x1b[0m \x1b]0;title\x07\x1b(Bplain", "red plain"),
        ("\ufeffa\0b\x7f\r\nc\rd", "ab\nc\nd"),
    ],
    ids=range(5),
)
def test_cleaning_keeps_the_words(dirty, cleaned):
    assert clean(dirty) == cleaned


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(exclude_categories=()) | st.sampled_from("\x1b[]m\r\n\udce4\udcc2\udc9b\ud800")))
def test_any_string_becomes_storable(text):
    cleaned = clean(text)
    assert not [char for char in cleaned if unicodedata.category(char) in ("Cc", "Cs") and char not in "\n\t"]
    assert clean(cleaned) == cleaned


@settings(derandomize=True, deadline=None)
@given(st.sampled_from([b"", b"\xff\xfe", b"\xef\xbb\xbf"]), st.binary())
def test_any_bytes_give_text_or_an_error_that_names_the_file(mark, data):
    try:
        outcome = "text" if not {"\r", "\0"} & set(decode(mark + data, "a.md")) else "dirty"
    except LongMemoError as error:
        outcome = str(error).split()[0]
    assert outcome in ("text", "a.md")


@pytest.mark.parametrize("start", ["# Log\n\n- 09:30 Fact · one\n", "# 项目记忆\n\n- 用 Redis\n", ENGLISH + "- café\n"])
@pytest.mark.parametrize("added", ["- 上线前先备份\r\n", "上上周的记录\r\n- 第二行 ok\r\n"])
@pytest.mark.parametrize("encoding", ["utf-16-le", "gbk"])
def test_a_file_that_a_windows_shell_added_to_is_refused_rather_than_garbled(start, added, encoding):
    with pytest.raises(LongMemoError, match=r"a\.md .*UTF-8"):
        decode(start.encode() + added.encode(encoding), "a.md")


def test_a_line_of_gbk_that_is_valid_utf8_by_chance_stays_chinese():
    text = "# 目录\n\n缓存要预热\n上线前先备份\n日志保留三十天\n"
    assert decode(text.encode("gbk"), "a.md") == text


def test_utf8_loads_no_detector():
    script = "import sys, longmemo.core.files as d; d.decode(b'\\xc3\\xa9', 'a'); sys.exit('chardet' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
