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

from longmemo.capture.language import examples, kernel
from longmemo.capture.language.cues import cues_of, outline
from longmemo.capture.language.examples import NOTHING, Example
from longmemo.capture.language.prompt import Statement, passed_over, statement
from longmemo.capture.language.rules import clear_kind
from longmemo.providers.cache import cache_dir
from longmemo.providers.embedder import Embedder

_KINDS = ("preference", "decision", "constraint", "deadline", "fact", "profile", "lesson")
# Scores run from about -1 (passing) to 1 (durable).
_THRESHOLD = 0.05
# Every sentence is one more chance of a false alarm, so the bar rises each time their number doubles.
_STEP = 0.05
_NEIGHBOUR_THRESHOLD = -0.15  # for a sentence next to a durable one, which it often completes
_MOST_STATEMENTS = 5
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
        texts = [candidate.text for candidate in candidates]
        scores = kernel.predict(self.model, self.embedder.embed_documents(texts), [_wording(text) for text in texts])
        durable = scores[:, 0]
        bar = _THRESHOLD + _STEP * math.log2(len(candidates))
        free = set(range(len(candidates)))
        found: dict[int, Statement] = {}
        for best in map(int, np.argsort(-durable)):
            if best not in free or durable[best] <= bar or len(found) == _MOST_STATEMENTS:
                continue
            # A neighbour that clears the bar itself stays a statement of its own, so that it can be replaced alone.
            near = [
                at
                for at in (best - 1, best + 1)
                if at in free and candidates[max(at, best)].adjacent and _NEIGHBOUR_THRESHOLD < durable[at] <= bar
            ]
            first, *rest = sorted([best, *near])
            free -= {first, *rest}
            joined = texts[first] + "".join(candidates[at].joint + texts[at] for at in rest)
            found[first] = statement(joined, _kind(joined, scores[best, 1:]), today)
        return tuple(dict.fromkeys(found[at] for at in sorted(found)))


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
