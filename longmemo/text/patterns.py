"""Trying a redaction pattern that nobody has approved. A match cannot be interrupted, so that takes a process."""

import json
import os
import re
import sys

_SECONDS, _ATTEMPTS = 1.5, 3
_AROUND = (
    ("We have chosen to work with ", " for the orders, since it is quick."),
    ("我们这次决定选用 ", " 来保存所有的订单。"),
)


def harmless(patterns: list[str]) -> list[str]:
    """Those that spare ordinary text, and do so quickly."""
    import subprocess

    passed: list[str] = []
    for _ in range(_ATTEMPTS):
        if not patterns:
            break
        command, given = [sys.executable, "-I", "-S", __file__], json.dumps(patterns).encode()
        try:
            verdicts = subprocess.run(command, input=given, capture_output=True, timeout=_SECONDS).stdout.split()
        except subprocess.TimeoutExpired as late:
            verdicts = (late.stdout or b"").split()
        passed += [pattern for pattern, verdict in zip(patterns, verdicts[1:], strict=False) if verdict == b"True"]
        patterns = patterns[len(verdicts) :]  # Past the one that it was stuck on, unless it never started.
    return passed


def _spares(pattern: str, ordinary: str) -> bool:
    compiled = re.compile(pattern)
    # Long runs that end in a mismatch are what a pattern backtracks on.
    for start in {"", re.split(r"[^\w-]", pattern)[0]}:
        for run in {*pattern, *"aA0 中", "a ", "a."}:
            compiled.search(f"{start}{run * 100}\0")
    # One that waits for a word of its own, as `.*MongoDB.*` does, must spare the sentence around that word.
    for word in re.findall(r"\w{2,}", re.sub(r"\\.", " ", pattern)):
        for start, end in _AROUND:
            for match in compiled.finditer(f"{start}{word}{end}"):
                if match[0] and (match.start() < len(start) // 2 or match.end() > len(start + word) + len(end) // 2):
                    return False
    texts = (ordinary, *ordinary.splitlines())
    return not any(match[0] for text in texts for match in compiled.finditer(text))


if __name__ == "__main__":
    with open(os.path.join(os.path.dirname(__file__), "ordinary.txt"), encoding="utf-8") as file:
        sample = file.read()
    print("started", flush=True)
    for each in json.load(sys.stdin):
        print(_spares(each, sample), flush=True)
