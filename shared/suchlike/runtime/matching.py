"""`match`: a component's vectors to candidates that every feature has scored."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pyroaring import BitMap

from suchlike import messages
from suchlike.feature import Feature
from suchlike.index import Index
from suchlike.runtime.context import Context
from suchlike.store import Selection
from suchlike.vectors import Array, Matches

MIN_CANDIDATES = 100
LEAST_SAY = 0.01


def match(context: Context, request: messages.Match) -> messages.Matched:
    allowed = Selection(
        objects=None if request.only is None else list(BitMap.deserialize(request.only)),
        without_objects=list(BitMap.deserialize(request.without)) if request.without else (),
    )
    features = {name: context.feature(name, version) for name, version in request.versions.items()}
    indexes = {
        name: Index(
            context.store, context.blobs, name, version, features[name].space, allowed, context.fits
        )
        for name, version in request.versions.items()
    }
    # The best mean need not be near the top of any one feature, so each looks further than asked.
    depth = max(MIN_CANDIDATES, 2 * request.limit)
    found = [
        {
            name: features[name].find(query, indexes[name], depth)
            if term.positive
            else Matches.merge()
            for name, query in term.features.items()
        }
        for term in request.terms
    ]
    candidates = _by_promise(
        [
            (matches, _say(context, features[name], term.features[name].term))
            for term, results in zip(request.terms, found, strict=True)
            for name, matches in results.items()
        ]
    )
    also = np.array(request.also, np.int64)
    candidates = np.concatenate([candidates, also[~np.isin(also, candidates)]])
    for term, results in zip(request.terms, found, strict=True):
        for name, query in term.features.items():
            context.alive()
            if len(missed := candidates[~np.isin(candidates, results[name].segments)]):
                scored = features[name].score(query, indexes[name], missed)
                results[name] = Matches.merge(results[name], scored)
    return messages.Matched(found)


def _say(context: Context, feature: Feature[Any], term: str) -> float:
    """Its weight in the default mix, so that many weak features do not outvote a strong one."""
    weights = (
        category.mix.get(term, 0) * weight / sum(category.features.values())
        for category in context.service.categories
        for member, weight in category.features.items()
        if member.name == feature.name
    )
    return max(LEAST_SAY, *weights)


def _by_promise(found: Sequence[tuple[Matches, float]]) -> Array:
    """All segments found, by weighted reciprocal rank fusion."""
    if not found:
        return np.empty(0, np.int64)
    keys, inverse = np.unique(
        np.concatenate([part.segments for part, _ in found]), return_inverse=True
    )
    votes = np.concatenate([say / np.arange(1, len(part.segments) + 1) for part, say in found])
    return keys[np.argsort(-np.bincount(inverse, votes), kind="stable")]
