"""Finding what went wrong in a command's output."""

import re

from longmemo.text.labels import one_line

_LINES_READ = 200
# From the most telling kind of line to the least.
_SIGNS = (
    r"^(?:E\s+)?[\w.]*(?:Error|Exception)\b(?::|$)",
    r"(?i)command not found|: not found|no such file or directory|permission denied|cannot find module"
    r"|is not recognized|address already in use|connection refused|no space left|(?-i:\bE[A-Z]{5,}\b(?<!ERRORS))",
    r"(?i)^\W*(?:npm )?(?:err!|error|fatal|panic)\b|\b(?:error|fatal)(?: ?\[?[A-Z]+\d+\]?)?:|\*\*\*",
    r"(?i)\bfail(?:ed|ure)?\b|\bcannot\b|\bunable to\b|错误|失败|找不到",
)
_NOISE = r"(?i)exit code:? -?\d+|process group pgid: \d+"


def error_line(output: str) -> str:
    """The line by which this error will be known when it comes again."""
    lines = [line for line in _ends(output) if line and not re.fullmatch(_NOISE, line)]
    for rank, sign in enumerate(_SIGNS):
        if found := [line for line in lines if re.search(sign, line)]:
            return one_line(found[0 if rank else -1], 200)  # Of chained exceptions, the last is the one raised.
    return one_line(lines[-1], 200) if lines else ""


def looks_failed(output: str) -> bool:
    """A guess, for when the agent gives no exit code."""
    signs = (*_SIGNS[:3], r"^FAIL(?:ED)?\b|\b[1-9]\d* failed\b")
    return any(re.search(sign, line) for line in _ends(output)[-15:] for sign in signs)


def _ends(output: str) -> list[str]:
    lines = output.strip().split("\n")
    kept = lines if len(lines) <= 2 * _LINES_READ else lines[:_LINES_READ] + lines[-_LINES_READ:]
    return [line.strip()[:400] for line in kept]
