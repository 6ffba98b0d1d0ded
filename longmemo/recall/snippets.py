"""Show a long record by its title, its decision, and the passage that best matches the query."""

from longmemo.core.memory import Memory
from longmemo.recall.topics import Topic
from longmemo.text.sizes import is_long, passages, size

_PASSAGE_BYTES = 280
_READ_CHARACTERS = 100_000
_DECISION_HEADINGS = ("decision outcome", "decision", "decisions", "proposal", "决策", "决定", "结论", "決策")


def snippet(memory: Memory, topics: list[tuple[Topic, float]]) -> str:
    """The whole text, unless it is long. `topics` are the query's, with their weights in this store."""
    if not is_long(memory.text) and not (memory.title and size(memory.text) > 2 * _PASSAGE_BYTES):
        return memory.text
    text = memory.text[:_READ_CHARACTERS]
    decision = _decision_section(text)
    lead = passages(decision[: 4 * _PASSAGE_BYTES], _PASSAGE_BYTES)[:1]
    best = _best_passage(text, topics)
    # The two may be the same passage cut differently.
    if lead and (best[:30] in lead[0] or lead[0][:30] in best or not _weight(best, topics)):
        best = ""
    body = " … ".join(filter(None, [*lead, best]))
    return f"{memory.title[:200]}: {body}" if memory.title and memory.title not in body else body


def _decision_section(text: str) -> str:
    offset = 0
    for line in text.splitlines(keepends=True):
        offset += len(line)
        if line.startswith("#") and line.strip("#:：.、 0123456789\r\n").lower() in _DECISION_HEADINGS:
            return text[offset:].partition("\n" + line[: len(line) - len(line.lstrip("#"))] + " ")[0]
    return ""


def _best_passage(text: str, topics: list[tuple[Topic, float]]) -> str:
    """Blocks are weighed before any is cut up, which is the slow part."""
    blocks = [block for block in text.split("\n\n") if block.strip() and not _is_heading(block)] or [text]
    block = max(blocks, key=lambda block: _weight(block, topics))
    return max(passages(block, _PASSAGE_BYTES), key=lambda passage: _weight(passage, topics), default="")


def _is_heading(block: str) -> bool:
    return block.lstrip().startswith("#") and "\n" not in block.strip()


def _weight(text: str, topics: list[tuple[Topic, float]]) -> float:
    lowered = text.lower()
    return sum(weight for topic, weight in topics if _mentions(lowered, topic))


def _mentions(lowered: str, topic: Topic) -> bool:
    if topic.word in lowered:
        return True
    for spelling in topic.spellings():
        term = spelling[-1]
        if term.removesuffix("i") in lowered and (len(term) > 2 or not term.isascii()):
            return True
    return False
