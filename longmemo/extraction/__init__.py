"""Optional: a language model reads logged turns for facts, finds contradictions and writes summaries."""

from longmemo.core.progress import Progress, silent
from longmemo.store.store import Store


def extract(store: Store, progress: Progress = silent, *, at_once: bool = False) -> bool:
    """True if it wrote anything. `at_once` waits neither for a batch to fill nor after a failure."""
    if store.config.extraction_provider == "off":
        return False
    from longmemo.extraction.rounds import read_turns

    return read_turns(store, progress, at_once)
