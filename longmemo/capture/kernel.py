"""Kernel ridge regression over a sentence's embedding and its wording.

On the shipped examples this separates durable sentences clearly better than a linear model on the embedding, which
knows a sentence's topic better than its mood. It also has a closed form, so fitting is one solve and is repeatable.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]
Wording = Mapping[str, float]  # sparse features

_SHARPNESS = 2.0
_MEANING_WEIGHT = 2.0
_RIDGE = 0.4
_COMMON = 100  # For features of this many examples, one matrix product is faster than scattered additions.


class Model(NamedTuple):
    centre: Matrix  # Some embedding models put all sentences in one narrow cone; centring evens that out.
    anchors: Matrix  # the examples' centred embeddings
    anchor_weights: Matrix
    features: NDArray[np.str_]  # sorted
    feature_weights: Matrix


def fit(vectors: Matrix, wordings: Sequence[Wording], targets: Matrix) -> Model:
    """`targets` has one column for each thing to predict."""
    centre = vectors.mean(axis=0)
    anchors = _centred(vectors, centre)
    gram = _likeness(anchors, anchors) + _RIDGE * np.eye(len(anchors), dtype=np.float32)
    rows: defaultdict[str, list[int]] = defaultdict(list)
    for row, wording in enumerate(wordings):
        for feature in wording:
            rows[feature].append(row)
    features = sorted(rows)
    values = [np.array([wordings[row][feature] for row in rows[feature]], np.float32) for feature in features]
    common: list[Matrix] = []
    for feature, value in zip(features, values, strict=True):
        if len(value) < _COMMON:
            gram[np.ix_(rows[feature], rows[feature])] += np.outer(value, value)
        else:
            common.append(np.zeros(len(anchors), np.float32))
            common[-1][rows[feature]] = value
    dense = np.array(common, np.float32).reshape(-1, len(anchors))
    gram += dense.T @ dense
    weights = np.linalg.solve(gram, targets).astype(np.float32)
    feature_weights = [value @ weights[rows[feature]] for feature, value in zip(features, values, strict=True)]
    return Model(centre, anchors, weights, np.array(features), np.array(feature_weights))


def predict(model: Model, vectors: Matrix, wordings: Sequence[Wording]) -> Matrix:
    scores = _likeness(_centred(vectors, model.centre), model.anchors) @ model.anchor_weights
    for row, wording in enumerate(wordings):
        features = np.array(list(wording))
        places = np.searchsorted(model.features, features).clip(max=len(model.features) - 1)
        values = np.array(list(wording.values()), np.float32) * (model.features[places] == features)
        scores[row] += values @ model.feature_weights[places]
    return scores


def _centred(vectors: Matrix, centre: Matrix) -> Matrix:
    moved = vectors - centre
    return np.asarray(moved / np.maximum(np.linalg.norm(moved, axis=1, keepdims=True), 1e-9), np.float32)


def _likeness(vectors: Matrix, anchors: Matrix) -> Matrix:
    # The added 1 is the intercept.
    return np.asarray(_MEANING_WEIGHT * np.exp(_SHARPNESS * (vectors @ anchors.T - 1)) + 1, np.float32)
