"""The vector channel: the memories nearest in meaning, on a scale that is the same for every model."""

from typing import TYPE_CHECKING, NamedTuple, Protocol

from longmemo.recall.candidates import Candidate, Candidates

if TYPE_CHECKING:
    pass

ALWAYS_EMBEDDED = 0.3  # A memory of less importance may have no vector.


class Nearest(NamedTuple):
    """Closeness is 0 for a typical unrelated text, and 1 for a typical one that answers the query."""

    cosines: dict[int, float]
    closeness: dict[int, float]
    crowd: list[float]  # the closeness of all that came back, current or not, nearest first
    farthest: float  # no other memory is nearer than this
    self_contained: float  # the closeness of prompts that need no memory
    embedded_before: int  # a journal offset
    exempt: frozenset[int] = frozenset()  # candidates that may have no vector, whatever their importance

    def covers(self, memory: Candidate) -> bool:
        """False if the memory may be missing only for want of a vector."""
        is_embedded = memory.offset < self.embedded_before and memory.importance >= ALWAYS_EMBEDDED
        return (is_embedded and memory.seq not in self.exempt) or memory.seq in self.closeness


NOTHING_NEAR = Nearest({}, {}, [], 0.0, 0.0, 0)


class Vectors(Protocol):
    def nearest(self, text: str, candidates: Candidates, limit: int, *, cut_from: str = "") -> Nearest: ...
