"""Turning a failed command and what mended it into a lesson."""

import os
import re
from datetime import timedelta

from longmemo.core import times
from longmemo.core.memory import Draft
from longmemo.store.sessions import Operation, Session
from longmemo.store.store import Store
from longmemo.text.labels import one_line, phrase

_LOOK_BACK = 25
_MINUTES = 30

# Commands that change nothing: their failure is an answer, and they mend nothing.
_LOOKING = (
    r"(?:ls|cat|head|tail|less|grep|rg|ag|find|fd|which|where|type|test|\[|diff|echo|pwd|stat|file|wc|tree|ps|lsof|env"
    r"|sleep|cd|sed -n|command -v|longmemo|git (?:status|diff|log|show|grep|blame|branch|ls-files|add|commit)"
    r"|\S+ (?:list|ls|show|ps|info|logs|--version|--help|-V$|-h$))(?:\s|$)"
)
# Commands whose job is to find fault with code that is being written.
_CHECKING = (
    r"\b(?:pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|playwright|cypress|test|tests|check|lint|assert"
    r"|mypy|pyright|ruff|flake8|pylint|eslint|tsc|clippy|vet|typecheck)\b|\btest_|_test\b|\.(?:test|spec)\."
)
_WRAPPER = r"\w+=|(?:sudo|env|bash|sh|npx|uvx?|poetry|pnpm|bundle|run|exec|python3?|-m)$"
_WRONG_RESULT = r"(?i)assert|expect|\b\d+ (?:tests? )?fail|^\W*FAIL"
_SLIP = r"SyntaxError|IndentationError|NameError|error\[E\d+\]|error TS\d+|:\d+(?::\d+)?: error"
_SOURCE = (
    r"\.(?:py|[cm]?[jt]sx?|go|rs|java|kt|swift|rb|php|cs|c|cc|cpp|h|hpp|vue|svelte|scala|dart|ex|md|txt|css|html)$"
)
_HOLDS_SECRETS = r"(?i)\.env|\.(?:pem|key|npmrc|netrc|pgpass|pypirc|tfvars)$|secret|credential|passw|token"
_PLAINLY_CODE = r"[\w.]+\(\)?|(?:[a-z/_-]+[:@=]+)?[v^~]?\d{1,5}(?:\.\d{1,4})*|true|false"
_SETTINGS = r"(?:^|[/._-])(?:config|conftest|settings|setup|requirements[\w-]*)\."


def learn_from_success(store: Store, session: Session, command: str) -> bool:
    """If `command` does what a recent one failed to, store how. True if that made a lesson."""
    if only_looks(command):
        return False
    since = times.ago(timedelta(minutes=_MINUTES))
    recent = [done for done in session.operations(_LOOK_BACK, "error", "bash_exec", "file_write") if done.time >= since]
    for at, failure in enumerate(recent):
        if failure.type == "error" and failure.detail and _same_job(failure, command):
            between = recent[:at][::-1]
            mended = any(done.type == "bash_exec" and _same_job(failure, done.text) for done in between)
            return not mended and _store(store, session, failure, between, command)
    return False


def is_quotable(paths: tuple[str, ...], change: tuple[str, str]) -> bool:
    """An edit may replace a password and nothing else, so that no word around it tells redaction what it is."""
    bare = any(len(side.split()) == 1 and not re.fullmatch(_PLAINLY_CODE, side.strip()) for side in change)
    return not bare and not any(re.search(_HOLDS_SECRETS, path) for path in paths)


def _store(store: Store, session: Session, failure: Operation, between: list[Operation], command: str) -> bool:
    error = failure.detail or ""
    commands = [done.text for done in between if done.type == "bash_exec" and not only_looks(done.text)]
    commands = [text for text in commands if not re.search(_CHECKING, text) or "install" in text]
    edits = {done.text: done.detail for done in between if done.type == "file_write"}
    settings = {
        path: change for path, change in edits.items() if re.search(_SETTINGS, path) or not re.search(_SOURCE, path)
    }
    reworded = _words(command) != _words(failure.text)
    about_setup = bool(commands or settings or (reworded and not edits))
    red_to_green = re.search(_CHECKING, failure.text) or re.search(_SLIP, error)
    if re.search(_WRONG_RESULT, error) or not (about_setup or (edits and not red_to_green)):
        return False

    from longmemo.write.remember import remember

    language, edited = (store.language(session.scope), dict(list((settings if about_setup else edits).items())[-3:]))
    steps = [phrase("run", language, one_line(text, 150)) for text in dict.fromkeys(commands[-3:])]
    steps += [phrase("edit", language, path) + (f" ({change})" if change else "") for path, change in edited.items()]
    if reworded:
        steps.append(phrase("run instead", language, one_line(command, 150)))
    text = phrase("fix", language, one_line(failure.text, 150), error, "; ".join(steps))
    importance = 0.7 if about_setup else 0.5
    if importance < store.config.min_importance:
        return False
    files = tuple(path for path in edited if not os.path.isabs(path))
    draft = Draft(text, "lesson", importance, files=files, scope=session.scope, session=session.id, source="tool")
    remember(store, draft._replace(captured=True))
    return True


def only_looks(command: str) -> bool:
    parts = [part.strip() for part in re.split(r"&&|\|\||[;|\n]", command) if part.strip()]
    return all(re.match(_LOOKING, part) for part in parts) and not re.search(
        r"(?<!\d)>\s*(?!/dev/null)[\w./~]", command
    )


def _words(command: str) -> list[str]:
    """Less the plumbing that agents add and drop at will."""
    return re.sub(r"\s2>&1|\s\|\s*(?:head|tail|cat)\b[^|;&]*", "", command).split()


def _same_job(failure: Operation, command: str) -> bool:
    before, after = _words(failure.text), _words(command)
    if only_looks(failure.text) or only_looks(command) or not before or not after:
        return False
    if set(before) <= set(after):  # The same, or with a flag, a variable or a wrapper added.
        return len(before) > 1 or next((word for word in after if not re.match(_WRAPPER, word)), None) == before[0]
    if before[1:] == after[1:] and len(before) > 1:  # Another program, in place of one that the error blames.
        return before[0] in (failure.detail or "")
    shared = len(set(before) & set(after))
    plain = [[word for word in words if not word.startswith("-")] for words in (before, after)]
    return before[:2] == after[:2] and (plain[0] == plain[1] or shared >= max(3, 0.7 * len(before)))
