"""Turn bytes, however they were saved, and strings, wherever they came from, into text that is safe to store."""

import codecs
import re
from itertools import islice

from longmemo.core.errors import LongMemoError

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (b"\x84\x31\x95\x33", "gb18030"),
)
_SAMPLE = 65536
_BINARY = r"[\x00-\x06\x0e-\x19\x1c-\x1f]"  # bell, backspace, form feed and escape do turn up in text
_CHINESE_PROSE = r"[\t-~\u2010-\u2027\u3000-\u303f\u4e00-\u9fff\uff01-\uff5e]"
_SURELY_UTF8 = r"[\u2010-\u2027]|[\u3000-\u9fff]{2}| \xb7 |[a-z][\xe0-\xff]"  # A short line of GBK may be valid too.
_CONTROLS = r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ufeff]+"
_ESCAPES = (
    r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]"  # colours and cursor moves
    r"|[\]PX^_][^\x07\x1b\n]*+(?:\x07|\x1b\\)"  # titles, links and other strings
    r"|[ -/]*+[0-~])"
)


def decode(data: bytes, name: str) -> str:
    """The text of the file called `name`, with LF line ends."""
    text = _decoded(data, name)
    if _is_binary(text):
        raise LongMemoError(f"{name} is a binary file, not text. Save or export it as UTF-8 text.")
    return _with_newlines(text).lstrip("\ufeff").replace("\0", "")


def clean(text: str) -> str:
    """Without lone surrogates, terminal escapes, or control characters other than newline and tab."""
    if text.replace("\n", "").replace("\t", "").isprintable():
        return text
    try:
        text.encode()
    except UnicodeEncodeError:
        text = re.sub(r"[\udc80-\udcff]+", _unescaped, text)
        text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    if "\x1b" in text:
        text = re.sub(_ESCAPES, "", text)
    return re.sub(_CONTROLS, "", _with_newlines(text).replace("\v", "\n").replace("\f", "\n"))


def _unescaped(run: re.Match[str]) -> str:
    """Under LANG=C, Python hands over each byte of a UTF-8 argument as a surrogate."""
    return run[0].encode("utf-8", "surrogateescape").decode("utf-8", "replace")


def _with_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _is_binary(text: str) -> bool:
    sample = (text.rstrip("\0") or text)[:_SAMPLE]  # a crash can leave a file padded with NULs
    return len(re.findall(_BINARY, sample)) > max(2, len(sample) // 100)


def _attempt(data: bytes, encoding: str) -> str | None:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        return None


def _decoded(data: bytes, name: str) -> str:
    mark, encoding = next(((mark, codec) for mark, codec in _MARKS if data.startswith(mark)), (b"", "utf-8"))
    if encoding == "utf-8" and (parts := _appended_wide(data[len(mark) :])):
        return "".join(parts)
    if not mark and b"\0" in data and (wide := _wide(data)):
        return wide
    try:
        return data[len(mark) :].decode(encoding)
    except UnicodeDecodeError as error:
        if not mark and _is_binary(raw := data.decode("latin-1")):
            return raw
        if encoding == "utf-8" and (mixed := _with_gbk_lines(data[len(mark) :])):
            return mixed
        if mark or _is_damaged_utf8(data):
            line = error.object[: error.start].decode(encoding, "replace").count("\n") + 1
            raise LongMemoError(
                f"{name} is damaged or mixes encodings: line {line} is not valid {encoding.upper()}. "
                "Mend that line and save the file as UTF-8."
            ) from None
    text = _legacy(data)
    if text is None:
        raise LongMemoError(f"{name} is not text in UTF-8, UTF-16, UTF-32, GBK or Windows-1252. Save it as UTF-8.")
    return text


def _appended_wide(data: bytes) -> tuple[str, str] | None:
    """Windows PowerShell's `>>` adds lines of UTF-16 to a file of UTF-8."""
    if not data.endswith(b"\r\0\n\0"):
        return None
    start = data.index(b"\0")
    # The line feed before them is not the first byte of a character such as 上, which would leave an odd number.
    while (start := data.rfind(b"\n", 0, start)) >= 0:
        if (len(data) - start) % 2:
            head, tail = _attempt(data[: start + 1], "utf-8"), _attempt(data[start + 1 :], "utf-16-le")
            return (head, tail.replace("\ufeff", "")) if head and tail else None
    return None


def _with_gbk_lines(data: bytes) -> str | None:
    """On Chinese Windows, `>>` and many scripts add lines of GBK to a file of UTF-8."""
    lines = [(line, _attempt(line, "utf-8")) for line in data.split(b"\n")]
    if not any(text and re.search(_SURELY_UTF8, text) for _, text in lines):
        return None
    others = [line for line, text in lines if text is None]
    chinese = _attempt(b"\n".join(others), "gb18030")
    if not (chinese and _looks_chinese(chinese)) or any(map(_is_damaged_utf8, others)):
        return None
    return "\n".join(line.decode("gb18030") if text is None else text for line, text in lines)


def _wide(data: bytes) -> str | None:
    """UTF-16 or UTF-32 with no mark: the right reading is the one that reveals ASCII."""
    readings = [_attempt(data, encoding) for encoding in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")]
    best = max((text for text in readings if text and "\0" not in text), key=_ascii_share, default=None)
    if not best or _ascii_share(best) >= 0.5:
        return best
    # UTF-8 with a stray NUL also reads as Chinese, two letters to a character.
    return best if _share(best, _CHINESE_PROSE) > 0.95 and _attempt(data, "utf-8") is None else None


def _share(text: str, characters: str) -> float:
    sample = text[:_SAMPLE]
    return len(re.findall(characters, sample)) / len(sample)


def _ascii_share(text: str) -> float:
    return _share(text, r"[\t\n\r -~]")


def _is_damaged_utf8(data: bytes) -> bool:
    """Other encodings seldom form UTF-8 by chance, and reading UTF-8 as one of them would garble it silently."""
    text = data.decode("utf-8", "replace")
    broken = text.count("\ufffd")
    whole = len(text) - len(text.encode("ascii", "ignore")) - broken
    return whole > 2 * broken


def _legacy(data: bytes) -> str | None:
    """Many Western files are also valid GBK, so each reading is judged by whether it looks like its language."""
    chinese, western = _attempt(data, "gb18030"), _attempt(data, "cp1252")
    if chinese and _looks_chinese(chinese):
        return chinese
    if (japanese := _attempt(data, "cp932")) and _looks_japanese(japanese):
        return japanese
    if western and _looks_western(western):
        return western
    # Traditional characters are the uncommon ones of GBK. Big5 read as GBK gives kana and private-use characters too.
    return chinese if chinese and not re.search(r"[\u3040-\u30ff\ue000-\uf8ff]", chinese) else None


def _looks_chinese(text: str) -> bool:
    """An accented letter swallows the ASCII letter after it, giving a rare character in the middle of a word."""
    likely = unlikely = 0
    for run in _runs(text):
        inside_word = len(run[0]) == 1 and re.match(r"[A-Za-z].[a-z]", text[max(0, run.start() - 1) : run.end() + 1])
        common = 0 if inside_word else len(run[0].encode("gb2312", "ignore")) // 2
        likely += common
        unlikely += len(run[0]) - common
    return likely > unlikely


def _looks_japanese(text: str) -> bool:
    wide = "".join(run[0] for run in _runs(text))
    return len(re.findall(r"[\u3041-\u30fc]", wide)) >= max(3, len(wide) / 4)


def _looks_western(text: str) -> bool:
    """Accents and curly quotes come singly or in pairs; another alphabet gives whole words of them."""
    lengths = [len(run[0]) for run in _runs(text)]
    return sum(length for length in lengths if length > 3) * 2 <= sum(lengths)


def _runs(text: str) -> list[re.Match[str]]:
    return list(islice(re.finditer(r"[^\x00-\x7f]{1,100}", text), 2000))
