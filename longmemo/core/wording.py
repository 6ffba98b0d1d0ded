"""When two texts are the same words, so that the second is only a repetition."""

import re

_SIZE = r"(?i)\d ?[kmgt]i?b(?:it|ps)?\b"
_CODE = r"`[^`]*`|[!-~]+"
_NOT_PROSE = r"^[`/~-]|^\.\.?/|\\|/.*[./]"  # "CI/CD" is no path.


def literals(text: str) -> list[str]:
    """What has capitals where they matter: in code, flags, paths and sizes. `-D` is not `-d`, nor 5 MB 5 Mb."""
    if text.islower():
        return []
    runs = re.findall(_CODE, text) if any(sign in text for sign in "`-/\\") else ()
    code = [run for run in (each.rstrip(".,;:!") for each in runs) if re.search(_NOT_PROSE, run)]
    sizes = re.findall(_SIZE, text) if any(digit in text for digit in "0123456789") else []
    return [each for each in (*code, *sizes) if each != each.lower()]


def wording(text: str) -> str:
    """Equal for texts that differ only in spacing, a closing stop, or the case of ordinary words."""
    line = " ".join(text.split())
    bare = line if line.endswith((" .", " ..", "/.", "/..")) else line.rstrip(".!。！ ")  # "git add ." and "cd .."
    return " ".join([bare.casefold(), *literals(line)])
