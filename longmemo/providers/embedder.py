"""What recall needs from any embedding model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Embedder(Protocol):
    """Turns text into float32 vectors of unit length. Safe to share between threads."""

    @property
    def name(self) -> str:
        """Stamps stored vectors: it differs whenever the vectors would."""

    @property
    def dimensions(self) -> int: ...

    @property
    def unrelated(self) -> float:
        """The typical cosine between a query and a passage about something else."""

    @property
    def related(self) -> float:
        """The typical cosine between a query and the passage that answers it."""

    def embed_documents(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One row for each text, in the order given."""

    def embed_query(self, text: str) -> NDArray[np.float32]: ...
