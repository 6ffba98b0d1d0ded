"""Decide from its cues whether a sentence clearly holds something durable, and of which kind."""

from longmemo.capture.cues import clause_spans, cues_of

# "detail" marks a sentence that follows a request to build something, and so probably only specifies it.
# A rule holds when the sentence has one cue of each group and none marked "-". The first that holds gives the kind.
_RULES = (
    ("deadline", "date due -past -trouble -opens_task"),
    ("deadline", "date by must -past -trouble -opens_task -pointing"),
    ("lesson", "lesson -opens_task"),
    ("lesson", "standing cause trouble -opens_task"),
    ("lesson", "root_cause"),
    ("lesson", "last_time forgot -opens_task -pointing"),
    ("profile", "identity -idiom"),
    ("profile", "i_am role"),
    ("preference", "liking -pointing"),
    ("preference", "fond -deictic -trouble"),
    ("preference", "taste tool -pointing -trouble"),
    ("decision", "decided -pointing"),
    ("decision", "verdict tool -pointing -trouble -opens_task"),
    ("decision", "we_use tool|name|project|contrast -trouble -pointing"),
    ("decision", "we_use_one -deictic -trouble -pointing"),
    ("decision", "choosing tool|layer|project|standing|name -pointing -trouble"),
    ("decision", "use project|layer tool|name|purpose|contrast -pointing -trouble -opens_task"),
    ("decision", "use tool purpose|contrast|terse|change -means -pointing -trouble -opens_task -detail"),
    ("decision", "uniform -pointing -trouble -opens_task -detail"),
    ("constraint", "binding -detail -pointing -trouble -opens_task -idiom"),
    ("constraint", "every must -denial -detail -pointing -trouble -opens_task -idiom -task"),
    ("constraint", "standing|habit must every|ours -idiom -trouble"),
    ("constraint", "use project -detail -pointing -trouble -opens_task"),
    ("constraint", "never -me -detail -idiom -trouble -pointing"),
    ("preference", "standing -idiom -trouble"),
    ("preference", "habit -detail -idiom -trouble -pointing"),
)
_DOUBTS = frozenset({"unsure", "momentary", "foreign"})
_LASTING = frozenset({"standing", "habit", "liking", "decided", "binding", "lesson", "we_use", "identity", "aside"})


def clear_kind(cues: frozenset[str]) -> str | None:
    return None if in_doubt(cues) or "reported" in cues else likely_kind(cues)


def likely_kind(cues: frozenset[str]) -> str | None:
    return next((kind for kind, rule in _RULES if all(_holds(term, cues) for term in rule.split())), None)


def in_doubt(cues: frozenset[str]) -> bool:
    """Whether the sentence asks, supposes, or speaks of this moment only."""
    if "question" in cues and not {"request", "standing"} <= cues:  # "could you always ..." is a polite rule
        return True
    if "standing" in cues:  # it outweighs "this time" and "today"
        cues -= {"momentary"}
    return bool(cues & _DOUBTS) or ("supposes" in cues and not cues & {"standing", "habit", "general", "lesson"})


def _holds(term: str, cues: frozenset[str]) -> bool:
    return term[1:] not in cues if term[0] == "-" else not cues.isdisjoint(term.split("|"))


def without_task(sentence: str) -> str:
    """The sentence less a request that merely stands before or after what it states."""
    spans = clause_spans(sentence)
    if not 2 <= len(spans) <= 12:
        return sentence
    cues = [cues_of(sentence[start:end]) for start, end in spans]
    lasting = [at for at, found in enumerate(cues) if found & _LASTING]
    first, last = 0, len(spans) - 1
    if lasting and cues[0] & {"task", "asks"} and not sentence.startswith(":", spans[max(lasting[0] - 1, 0)][1]):
        # In "show me the plan first, that goes for future work too" the command is the rule.
        first = 0 if "refers_back" in cues[lasting[0]] else lasting[0]
    # After "from now on," or "before you commit," a command is the rule itself.
    ruling = any(found & {"standing", "lesson", "habit", "condition", "cause"} for found in cues[first:])
    requests = {"asks", "errand"} if ruling else {"asks", "errand", "task"}
    for at in range(max([first, *lasting]) + 1, len(spans)):
        enough = spans[at - 1][1] - spans[first][0] >= (18 if sentence.isascii() else 8)
        if enough and cues[at] & requests and ("asks" in cues[at] or "general" not in cues[at]):
            last = at - 1
            break
    return sentence[spans[first][0] : spans[last][1]].strip()
