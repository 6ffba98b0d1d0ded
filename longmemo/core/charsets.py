"""Turn bytes, however they were saved, and strings, wherever they came from, into text that is safe to store."""

import re
from contextlib import suppress

from longmemo.core.errors import LongMemoError

# chardet scores a short text low even when it is right, so what counts is how far a reading leads the others.
_LEAST_CONFIDENCE, _LEAD = 0.005, 2
_LONG_ASCII = rb"([\t-~]{3})[\t-~]+([\t-~]{3})"  # It says nothing of the encoding, and drowns out what does.
_CONTROLS = r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ufeff]+"
_ESCAPES = (
    r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]"  # colours and cursor moves
    r"|[\]PX^_][^\x07\x1b\n]*+(?:\x07|\x1b\\)"  # titles, links and other strings
    r"|[ -/]*+[0-~])"
)


def decode(data: bytes, name: str) -> str:
    """The text of the file called `name`, with LF line ends."""
    return _with_newlines(_decoded(data, name)).lstrip("\ufeff").replace("\0", "")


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


def _decoded(data: bytes, name: str) -> str:
    has_nuls = b"\0" in (data.rstrip(b"\0") or data)  # A crash can leave a file padded with them.
    with suppress(UnicodeDecodeError):
        if not has_nuls:
            return data.decode()
    import chardet

    guesses = chardet.detect_all(
        data if has_nuls else re.sub(_LONG_ASCII, rb"\1\2", data),
        ignore_threshold=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
        compat_names=False,
    )
    if not guesses[0]["encoding"]:
        raise LongMemoError(f"{name} is a binary file, or mixes encodings. Save or export it as UTF-8 text.")
    best = guesses[0]["confidence"]
    try:
        readings = {data.decode(each["encoding"] or "") for each in guesses if each["confidence"] * _LEAD >= best}
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(error.encoding, "replace").count("\n") + 1
        raise LongMemoError(
            f"{name} is damaged or mixes encodings, at line {line}. Mend that line and save the file as UTF-8."
        ) from None
    if best < _LEAST_CONFIDENCE or len(readings) > 1 or _is_mixed(data, has_nuls):
        raise LongMemoError(f"{name} is not all UTF-8, and its encoding cannot be told for sure. Save it as UTF-8.")
    return readings.pop()


def _is_mixed(data: bytes, has_nuls: bool) -> bool:
    """On Windows, `>>` adds UTF-16 or GBK to a file of UTF-8. Any one reading of that garbles a part."""
    if has_nuls:
        return re.search(rb"\n[\n#-]", data) is not None  # In UTF-16, a NUL would stand between these.
    whole = ["\ufffd" not in line for line in data.decode(errors="replace").split("\n") if not line.isascii()]
    return 4 * sum(whole) > len(whole)  # A short line of GBK may be valid UTF-8 by chance.
