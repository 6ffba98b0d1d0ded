"""What moves a memory up or down among those that match: who, when, how important, how current."""

import math
from datetime import datetime, timedelta

from longmemo.core import times
from longmemo.recall.candidates import Candidate
from longmemo.recall.reading import Reading

_SPEAKER = 1.8
_PERIOD = 2.5
_AFTER_PERIOD = 1.8  # People tell of a thing in the days after it.
_TELLING = timedelta(days=7)
_SAYS_WHEN = 1.6
_CONCRETE = 1.15
_OPENS = 1.25
_ASKS = 0.85
_PACKAGE = 1.25
_OUTDATED = 0.6
_SHELVED = {"demoted": 0.95, "archived": 0.85}
_OLDEST_EPISODE = 0.7
_HALF_FADED_DAYS = 30


class Boosts:
    def __init__(self, reading: Reading, package: str | None, now: datetime) -> None:
        self._reading, self._package, self._now = reading, package, now
        self._uses: dict[str, int] = {}
        speakers = set(reading.speakers)
        self._speaker = speakers.pop() if len(speakers) == 1 else None
        self._told_by = times.stamp(datetime.fromisoformat(reading.period[1]) + _TELLING) if reading.period else ""

    def note_uses(self, uses: dict[str, int]) -> None:
        self._uses = uses

    def factor(self, memory: Candidate) -> float:
        return math.prod(self.of(memory).values())

    def currency(self, memory: Candidate) -> float:
        """Below 1 for a memory that may no longer hold."""
        return _OUTDATED if memory.stale or memory.status in ("rejected", "deprecated") else 1.0

    def of(self, memory: Candidate) -> dict[str, float]:
        """Factors by name; none is 1."""
        found = {}
        if memory.importance != 0.5:
            found["importance"] = 0.85 + 0.3 * memory.importance
        if used := memory.repeats + self._uses.get(memory.id, 0) / 4:  # Being injected is less than being said again.
            found["use"] = 1 + min(0.05 * math.log1p(used), 0.15)
        if memory.package and memory.package == self._package:
            found["package"] = _PACKAGE
        if (currency := self.currency(memory)) < 1:
            found["stale" if memory.stale else str(memory.status)] = currency
        if memory.tier in _SHELVED:
            found[memory.tier] = _SHELVED[memory.tier]
        if memory.speaker:
            found |= self._of_turn(memory)
        return found | self._of_time(memory)

    def _of_turn(self, memory: Candidate) -> dict[str, float]:
        """In a conversation, most of what is worth finding is told by its subject, early, with a name or a time."""
        found = {"speaker": _SPEAKER} if memory.speaker == self._speaker else {}
        if concrete := bool(memory.names) + memory.says_when:
            found["concrete"] = _CONCRETE**concrete
        if memory.opens:
            found["opening"] = _OPENS
        if memory.asks:
            found["question"] = _ASKS
        return found

    def _of_time(self, memory: Candidate) -> dict[str, float]:
        found = {}
        if self._reading.asks_when and (memory.says_when or memory.kind == "deadline"):
            found["when"] = _SAYS_WHEN
        if period := self._reading.period:
            if period[0] <= memory.at < self._told_by:
                found["period"] = _PERIOD if memory.at < period[1] else _AFTER_PERIOD
        elif memory.kind == "episode":
            days = max((self._now - datetime.fromisoformat(memory.at)).days, 0)
            found["age"] = _OLDEST_EPISODE + (1 - _OLDEST_EPISODE) / (1 + days / _HALF_FADED_DAYS)
        return found
