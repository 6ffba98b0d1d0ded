"""The second pass: find, with the local embedding model, the durable sentences that the rules passed over."""

import hashlib
import math
import os
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from longmemo.capture import examples, kernel
from longmemo.capture.cues import clear_kind, cues_of, has_chinese, outline
from longmemo.capture.examples import NOTHING, Example
from longmemo.capture.prompt import Statement, passed_over, statement
from longmemo.capture.prose import Sentence
from longmemo.providers.cache import cache_dir
from longmemo.providers.embedder import Embedder

_KINDS = ("preference", "decision", "constraint", "deadline", "fact", "profile", "lesson")
# Scores run from about -1 (passing) to 1 (durable).
_THRESHOLD = 0.15
# Every sentence is one more chance of a false alarm, so the bar rises each time their number doubles.
_STEP = 0.05
_NEIGHBOUR_THRESHOLD = -0.5  # for a sentence next to a durable one, which it often completes
_MOST_STATEMENTS = 5
_LONGEST_PAIR = 30  # words or characters
_CUE_WEIGHT = 0.22
_LONGEST_FEATURE = 32


@dataclass(frozen=True)
class Classifier:
    embedder: Embedder
    model: kernel.Model

    @classmethod
    def for_model(cls, embedder: Embedder) -> "Classifier":
        """Fitted on the shipped examples, once for each embedding model."""
        path = _cache_file(embedder.name)
        if model := _cached(path):
            return cls(embedder, model)
        fitted = cls.fit(embedder, examples.shipped())
        with suppress(OSError):
            _cache(fitted.model, path)
        return fitted

    @classmethod
    def fit(cls, embedder: Embedder, labelled: Sequence[Example]) -> "Classifier":
        texts = [example.text for example in labelled]
        targets = [[1 if e.kind != NOTHING else -1, *(e.kind == kind for kind in _KINDS)] for e in labelled]
        vectors = embedder.embed_documents(texts)
        return cls(embedder, kernel.fit(vectors, [_wording(text) for text in texts], np.array(targets, np.float32)))

    def statements(self, text: str, today: date) -> tuple[Statement, ...]:
        """What is durable in a whole prompt, beyond what `read_prompt` finds in it."""
        candidates = passed_over(text, today)
        if not candidates:
            return ()
        spans = _spans(candidates)
        texts = [_joined(candidates, span) for span in spans]
        scores = kernel.predict(self.model, self.embedder.embed_documents(texts), [_wording(text) for text in texts])
        durable = scores[:, 0]
        bar = _THRESHOLD + _STEP * math.log2(len(spans))
        passing = [at for at in np.argsort(-durable) if durable[at] > bar and _says_enough(texts[at])]
        # A neighbour that clears the bar itself stays a statement of its own, so that it can be replaced alone.
        passing.sort(key=lambda at: len(spans[at]))
        completing = {
            at
            for at, candidate in enumerate(candidates)
            if at not in passing and durable[at] > _NEIGHBOUR_THRESHOLD and "opens_task" not in cues_of(candidate.text)
        }
        free = set(range(len(candidates)))
        found: dict[int, Statement] = {}
        for best in passing:
            if free.issuperset(spans[best]) and len(found) < _MOST_STATEMENTS:
                span = _widened(candidates, spans[best], completing & free)
                free -= set(span)
                words = _joined(candidates, span)
                found[span.start] = statement(words, _kind(words, scores[best, 1:]), today)
        return tuple(dict.fromkeys(found[at] for at in sorted(found)))


def _spans(candidates: list[Sentence]) -> list[range]:
    """Each sentence, then each adjacent pair of short ones: "MIT licence. Final answer." is durable only as a whole."""
    pairs = [
        range(at, at + 2)
        for at, (one, two) in enumerate(pairwise(candidates))
        if two.adjacent
        and len(outline(one.text)) + len(outline(two.text)) <= _LONGEST_PAIR
        and "opens_task" not in cues_of(one.text) | cues_of(two.text)
    ]
    return [range(at, at + 1) for at in range(len(candidates))] + pairs


def _widened(candidates: list[Sentence], span: range, completing: set[int]) -> range:
    before = span.start - 1 in completing and candidates[span.start].adjacent
    after = span.stop in completing and candidates[span.stop].adjacent
    return range(span.start - before, span.stop + after)


def _joined(candidates: list[Sentence], span: range) -> str:
    return candidates[span.start].text + "".join(candidates[at].joint + candidates[at].text for at in span[1:])


def _says_enough(text: str) -> bool:
    return len(text) >= 6 if has_chinese(text) else len(text.split()) >= 3


def _kind(text: str, scores: kernel.Matrix) -> str:
    ranked = (_KINDS[at] for at in np.argsort(-scores))
    return next(kind for kind in ranked if kind != "deadline" or "date" in cues_of(text))


def _wording(text: str) -> kernel.Wording:
    units = outline(text)
    grams = {gram[:_LONGEST_FEATURE] for gram in (*units, *map(" ".join, pairwise(units)))}
    cues = cues_of(text)
    marks = {f"#{cue}" for cue in (*cues, "clear" if clear_kind(cues) else "unclear")}
    return dict.fromkeys(grams, len(grams) ** -0.5) | dict.fromkeys(marks, _CUE_WEIGHT)


def _cache_file(model_name: str) -> Path:
    # The cues are features too, so the code counts as well as the examples.
    key = hashlib.sha256(model_name.encode())
    package = Path(__file__).parent
    for path in sorted([*package.glob("*.py"), *package.glob("examples/*.*")]):
        key.update(path.read_bytes())
    return Path(cache_dir(), "capture", f"{key.hexdigest()[:24]}.npz")


def _cached(path: Path) -> kernel.Model | None:
    try:
        with path.open("rb") as file, np.load(file) as arrays:
            return kernel.Model(*(arrays[name] for name in kernel.Model._fields))
    except (OSError, ValueError, KeyError, EOFError, BadZipFile):
        return None


def _cache(model: kernel.Model, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        np.savez(draft, **model._asdict())
        os.replace(draft, path)
