"""What the recent log shows of how the user works. It is counted when asked for, and never stored."""

import os
import re
from collections import Counter

from longmemo.capture.fixes import only_looks
from longmemo.core import times
from longmemo.store import sessions
from longmemo.store.store import Store
from longmemo.text.labels import is_chinese, phrase
from longmemo.text.terms import GROUP_OF

_ROWS, _PROMPTS = 5000, 200
_ENOUGH = 3  # Fewer is no pattern.
_ENOUGH_TURNS = 10
_HOURS = 4
_ENDINGS = {
    "Python": "py ipynb",
    "TypeScript": "ts tsx mts",
    "JavaScript": "js jsx mjs cjs",
    "Go": "go",
    "Rust": "rs",
    "Java": "java",
    "Kotlin": "kt kts",
    "Swift": "swift",
    "Ruby": "rb",
    "PHP": "php",
    "C#": "cs",
    "C": "c",
    "C++": "cc cpp hpp",
    "Vue": "vue",
    "Svelte": "svelte",
    "Scala": "scala",
    "Dart": "dart",
    "Elixir": "ex exs",
    "SQL": "sql",
    "Shell": "sh",
    "Terraform": "tf",
}
_LANGUAGE_OF = {f".{ending}": name for name, endings in _ENDINGS.items() for ending in endings.split()}
_MORE_TOOLS = ("cargo", "make", "mvn", "kubectl", "mypy", "eslint", "dotnet")
_TESTS = r"\b(?:pytest|unittest|jest|vitest|mocha|rspec|phpunit|ctest|tox)\b|\w test\b"


def observe(store: Store, scope: str, language: str) -> dict[str, str]:
    """By name. `stack`, `language` and `style` stand in for those fields of the profile."""
    db = store.local.db
    rows = [(row.session, row.time, row.type, row.text) for row in sessions.operations(db, -_ROWS, scope=scope)]
    prompts = [prompt.text[:600] for prompt in sessions.prompts(db, -_PROMPTS, scope=scope)]
    edits = [(session, text) for session, _, type, text in rows if type == "file_write"]
    runs = [(session, text) for session, _, type, text in rows if type == "bash_exec" and not only_looks(text)]
    turns = Counter(times.local(time).hour for _, time, type, _ in rows if type == "turn")

    coded = _commonest([_LANGUAGE_OF.get(os.path.splitext(path)[1].lower(), "") for _, path in edits], 4)
    tools = _commonest([word for _, run in runs for word in _program(run, 3) if _is_tool(word)], 5)
    found = {"stack": ", ".join(coded + tools)}
    if len(prompts) >= _ENOUGH:
        found["language"] = _spoken(prompts)
    if len(prompts) >= _ENOUGH_TURNS:
        median = sorted(len(text.encode()) for text in prompts)[len(prompts) // 2]
        if not 80 <= median <= 300:
            found["style"] = phrase("short prompts" if median < 80 else "long prompts", language)
    if commands := _commonest([" ".join(_program(run, 2)) for _, run in runs], 5):
        found["commands"] = phrase("runs most", language, ", ".join(commands))
    if folders := _commonest(["/".join(path.split("/")[:-1][:2]) for _, path in edits if not os.path.isabs(path)], 3):
        found["folders"] = phrase("edits most", language, ", ".join(folders))
    if len(editing := {session for session, _ in edits}) >= _ENOUGH:
        tested = {s for s, _, type, text in rows if type in ("bash_exec", "error") and re.search(_TESTS, text)}
        found["testing"] = phrase("tests ran", language, len(editing & tested), len(editing))
    if turns.total() >= _ENOUGH_TURNS:
        first = max(turns, key=lambda hour: sum(turns[(hour + later) % 24] for later in range(_HOURS)))
        found["hours"] = phrase("most active", language, first, (first + _HOURS) % 24)
    return {name: text for name, text in found.items() if text}


def _spoken(prompts: list[str]) -> str:
    """Only these two can be told apart here. Of any other language nothing is claimed."""
    english = r"(?i)\b(?:the|and|to|is|it|for|with|this|that|please|add|fix|why|what|how)\b"
    votes = Counter("中文" if is_chinese(text) else "English" if re.search(english, text) else "" for text in prompts)
    return ", ".join(name for name, count in votes.most_common() if name and 4 * count >= len(prompts))


def _program(command: str, words: int) -> list[str]:
    """How a command begins, past any `cd` and variables, and up to its first option or path."""
    begun = re.match(
        r"(?:cd \S+ *(?:&&|;) *|\w+=\S* +|sudo +)*(?:\S*/)?((?:(?:-m )?[a-zA-Z][\w:-]*(?: +|$))*)", command
    )
    return (begun[1] if begun else "").replace("-m ", "").split()[:words]


def _is_tool(word: str) -> bool:
    return word in _MORE_TOOLS or GROUP_OF.get(word) not in (None, "language", "shell", "editor", "system")


def _commonest(values: list[str], most: int) -> list[str]:
    return [value for value, count in Counter(filter(None, values)).most_common(most) if count >= _ENOUGH]
