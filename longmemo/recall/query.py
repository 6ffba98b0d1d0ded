"""What recall is asked, and what it answers."""

from typing import Any, NamedTuple

from longmemo.core.config import CHANNELS, DEFAULT_MIN_SCORE
from longmemo.core.memory import Memory
from longmemo.store.memories import Selection


class Query(NamedTuple):
    text: str
    selection: Selection = Selection()
    limit: int = 10
    min_score: float = DEFAULT_MIN_SCORE  # 0 lets everything through
    channels: tuple[str, ...] = CHANNELS
    fusion: str = "weighted"
    package: str | None = None  # the part of a monorepo that is being worked in
    most_archived: int | None = None  # With a number, so many archived memories may follow all the others.


class Hit(NamedTuple):
    memory: Memory
    score: float  # relevance from 0 to 1, on the same scale for every query
    text: str  # the memory's, or of a long record a snippet
    explain: dict[str, Any]

    @property
    def id(self) -> str:
        return self.memory.id

    @property
    def kind(self) -> str:
        return self.memory.kind

    @property
    def source(self) -> str | None:
        return self.memory.source

    def to_json(self, explain: bool = False) -> dict[str, Any]:
        fields = self.memory.to_json() | {"text": self.text, "score": self.score}
        return fields | {"explain": self.explain} if explain else fields
