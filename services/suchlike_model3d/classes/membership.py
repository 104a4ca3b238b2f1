"""Which models clearly belong to a class: those whose weighted score passes a bar.

The bar depends on the class and on the features at hand, never on the library. A built-in class
must also fit better than the plain shapes of `lookalikes.py` do.
"""

from collections.abc import Mapping

import numpy as np

from suchlike.classes import Arrays
from suchlike.vectors import Array
from suchlike_model3d.features import CATEGORIES
from suchlike_model3d.features.density import Density

MIX = {"shape": 1.0, "semantic": 0.7, "hid": 0.4}
"""The bars are set for these weights. A search leans more on `semantic`, and so on the pose."""
WEIGHTS = {
    feature: MIX[category.name] * share / sum(category.features.values())
    for category in CATEGORIES
    if category.name in MIX
    for feature, share in category.features.items()
    if isinstance(feature, Density)
}
BAR, BAR_WITH_FEWER_FEATURES, HIGHEST_BAR = 0.58, 0.64, 0.72
SHARE_OF_COHESION = 0.84
"""A narrow class has close neighbours, as a sedan has the pickup, so its bar is higher."""
COHESION_SAMPLES = 5
LOOKALIKE = "lookalike/"
"""Before a collection's name, marks the rows of things that are not in the class."""


def judge(samples: Arrays, rows: Arrays) -> Array:
    weights = {f: w for f, w in WEIGHTS.items() if f.collection in samples.keys() & rows.keys()}
    scores = np.zeros(len(next(iter(rows.values()))))
    if all(feature.neural for feature in weights):
        return scores
    weights = {feature: weight / sum(weights.values()) for feature, weight in weights.items()}
    least, attainable = bar(samples, weights), 1.0
    # The networks' vectors are the cheapest to compare, and rule most models out.
    for feature in sorted(weights, key=lambda feature: not feature.neural):
        if len(hopeful := np.flatnonzero(scores + attainable >= least)):
            theirs, known = rows[feature.collection][hopeful], samples[feature.collection]
            scores[hopeful] += weights[feature] * feature.scores(theirs, known)
        attainable -= weights[feature]
    scores[scores < least] = 0
    if len(passed := np.flatnonzero(scores)):
        rivals = sum(
            weight * feature.scores(rows[feature.collection][passed], samples[name])
            for feature, weight in weights.items()
            if (name := LOOKALIKE + feature.collection) in samples
        )
        scores[passed[scores[passed] <= rivals]] = 0
    return scores


def bar(samples: Arrays, weights: Mapping[Density, float]) -> float:
    cohesion = sum(
        weight * _cohesion(feature, samples[feature.collection])
        for feature, weight in weights.items()
    )
    usual = BAR if len(weights) == len(WEIGHTS) else BAR_WITH_FEWER_FEATURES
    return min(max(usual, SHARE_OF_COHESION * cohesion), HIGHEST_BAR)


def _cohesion(feature: Density, samples: Array) -> float:
    """How the samples score against a single one of them."""
    return float(
        np.mean([feature.scores(samples, one[None]) for one in samples[:COHESION_SAMPLES]])
    )
