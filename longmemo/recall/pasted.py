"""Find what a long prompt asks, among the logs and code that were pasted into it."""

_SHORT = 400  # characters
_PART = 500
_END = 20_000  # Of a huge prompt only the two ends are read.
_ERROR_LINES = 3
_ERROR_WORDS = ("error", "exception", "fatal", "fail", "panic", "denied", "refused", "cannot", "错误", "异常", "失败")
_NO_SYMBOLS = str.maketrans("", "", '0123456789{}[]()<>=/\\|_:;$#*"')
_NO_DIGITS = str.maketrans("", "", "0123456789")


def parts(text: str) -> list[str]:
    """The parts that may each carry the subject: the opening words, the closing words, and the errors quoted."""
    if len(text) > 2 * _END:
        text = f"{text[:_END]}\n{text[-_END:]}"
    text = text.strip()
    if len(text) <= _SHORT and text.count("\n") < 3:
        return [text]
    prose, pasted = _sort_lines(text)
    said = "\n".join(prose)
    found = [said] if len(said) <= 2 * _PART else [said[:_PART], said[-_PART:]]
    if pasted and len(prose) > 1:
        found += [prose[0][:_PART], prose[-1][-_PART:]]
    errors = [line for line in pasted if any(word in line.lower() for word in _ERROR_WORDS)]
    quoted = errors or pasted
    found += [line[:_SHORT] for line in quoted[: _ERROR_LINES - 1] + quoted[-1:]]
    return list(dict.fromkeys(filter(None, found))) or [text[:_PART]]


def _sort_lines(text: str) -> tuple[list[str], list[str]]:
    """What was typed and what was pasted. Lines that differ only in their numbers count once, as pasted."""
    shapes: dict[str, tuple[str, bool]] = {}
    fenced = False
    for line in _lines(text):
        if line.lstrip().startswith("```"):
            fenced = not fenced
        elif line.strip():
            shape = line.translate(_NO_DIGITS)
            first = shapes.get(shape)
            shapes[shape] = (first[0], False) if first else (line.strip(), not fenced and _is_prose(line))
    return [line for line, prose in shapes.values() if prose], [line for line, prose in shapes.values() if not prose]


def _lines(text: str) -> list[str]:
    """A line of great length, such as a request with a log run into it, stands for its two ends."""
    lines = []
    for line in text.splitlines():
        lines += [line] if len(line) <= 2 * _PART else [line[:120], line[120:_PART], line[-_PART:-120], line[-120:]]
    return lines


def _is_prose(line: str) -> bool:
    return not line.startswith(("    ", "\t")) and len(line.translate(_NO_SYMBOLS)) > 0.88 * len(line)
