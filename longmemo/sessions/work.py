"""Folding a session's log into where its work stands."""

import json
import re
from collections.abc import Iterable

from longmemo.capture.conclusions import conclusion_of, split_next
from longmemo.capture.fixes import only_looks
from longmemo.store.sessions import ASIDE, MORE, SAID, Operation
from longmemo.text.labels import one_line

AUTOMATIC = "automatic"  # Marks a summary that says nothing which the log does not.

_LINE = 300
_ALL_DONE = r"(?i)\W*(?:all done|done|the task is (?:done|complete)|(?:任务)?(?:已经?|全部)+完成了?|搞定了)[.!。！]"


class Work:
    """Feed it operations, oldest first. Its dictionaries are ordered sets."""

    def __init__(self, operations: Iterable[Operation] = ()) -> None:
        self.milestones: dict[str, None] = {}
        self.reports: dict[str, None] = {}
        self.files: dict[str, None] = {}
        self.commands: dict[str, None] = {}
        self.decisions: dict[str, str | None] = {}  # Each with the id of its memory.
        self.problems: dict[str, str] = {}
        self.next: list[str] = []
        self.summary: Operation | None = None
        self.finished = False
        self.began = False  # There was more than small talk.
        self._aside = False
        self._moved_on = False  # Files have changed since the next step was named.
        for operation in operations:
            self.add(operation)

    @property
    def complete(self) -> bool:
        return self.finished and not (self.problems or self.next)

    def add(self, operation: Operation) -> None:
        _, _, type, text, detail, *_ = operation
        if self.summary and self.summary.detail == AUTOMATIC and type in ("milestone", "next", "file_write"):
            self.summary = None  # It is out of date.
        if type == "turn":
            self._aside = detail == ASIDE
            if detail is None:
                self._go_on()
        elif type == "reply":
            self._reply(text)
        elif type == "milestone":
            did, self.next = (text, []) if detail in (SAID, MORE) else split_next(text)
            self.milestones[one_line(did or text, _LINE)] = None
            self.problems, self.began, self.finished, self._moved_on = {}, True, detail != MORE, False
        elif type == "next":
            self.next, self.began, self._moved_on = [one_line(text, _LINE)], True, False
        elif type == "summary":
            self.summary, self.began = operation, self.began or detail != AUTOMATIC
        elif type == "digest":
            self._take_digest(detail or "{}")
        elif type in ("error", "bash_exec"):
            self._command(type == "error", text, detail)
        elif type in ("file_write", "decision", "user_instruction", "reasoning"):
            self._go_on()
            if type == "file_write":
                self.files[text], self._moved_on = None, True
            elif type == "decision":
                self.decisions[one_line(text, _LINE)] = detail

    def digest(self) -> str:
        """What `add` needs in place of the rows that compaction removes. It starts the next day's lists afresh."""
        kept = {
            "reports": [*self.reports][-12:],
            "files": [*self.files][-30:],
            "commands": [*self.commands][-10:],
            "problems": dict([*self.problems.items()][-5:]),
            "next": self.next,
            "finished": self.finished,
        }
        self.reports, self.files, self.commands = {}, {}, {}
        return json.dumps(kept, ensure_ascii=False)

    def _take_digest(self, stored: str) -> None:
        kept = json.loads(stored)
        for name, own in (("reports", self.reports), ("files", self.files), ("commands", self.commands)):
            own.update(dict.fromkeys(kept[name]))
        self.problems, self.next, self.finished, self.began = kept["problems"], kept["next"], kept["finished"], True

    def _go_on(self) -> None:
        self.began, self.finished = True, False

    def _reply(self, text: str) -> None:
        if self._aside or self.complete:
            return
        did, steps = split_next(text)
        if report := conclusion_of(did):
            self.reports[one_line(report, _LINE)] = None
        self.finished = self.finished or re.match(_ALL_DONE, text) is not None
        if steps or self._moved_on or self.finished:
            self.next, self._moved_on = steps, False
        self.began = self.began or bool(steps)

    def _command(self, failed: bool, text: str, error: str | None) -> None:
        if only_looks(text) and (error is not None or not failed):  # A hook gives what a failed command printed.
            return
        self.began, command = True, one_line(text, 200)
        job = command.split()[:2]
        if error is not None or not failed:
            self.problems = {known: told for known, told in self.problems.items() if known.split()[:2] != job}
        if failed:
            self.problems[command] = f"`{command}`: {one_line(error, 200)}" if error else command
        else:
            self.commands[command] = None
