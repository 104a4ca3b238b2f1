"""`match`: a component's vectors to candidates that every feature has scored."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from pyroaring import BitMap

from suchlike import messages
from suchlike.feature import Feature
from suchlike.index import Index
from suchlike.runtime.context import Context
from suchlike.store import Selection
from suchlike.tracing import spending
from suchlike.vectors import Array, Matches, absent

MIN_CANDIDATES = 100
FULL_SAY = 0.25
"""A feature with a smaller share of the leading one's weight finds that many fewer candidates."""
LEAST_SAY = 0.2
"""One that would find less than this share of them finds none."""


def match(context: Context, request: messages.Match) -> messages.Matched:
    allowed = Selection(
        objects=None if request.only is None else BitMap.deserialize(request.only).to_array(),
        without_objects=BitMap.deserialize(request.without).to_array() if request.without else (),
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
    found = [dict(_find(term, features, indexes, depth)) for term in request.terms]
    candidates = _by_promise(
        [
            (matches, term.weights.get(name, 1))
            for term, results in zip(request.terms, found, strict=True)
            for name, matches in results.items()
        ]
    )
    also = np.array(request.also, np.int64)
    candidates = np.concatenate([candidates, also[absent(also, candidates)]])
    for term, results in zip(request.terms, found, strict=True):
        for name, query in term.features.items():
            context.alive()
            if len(missed := candidates[absent(candidates, results[name].segments)]):
                with spending(name):
                    scored = features[name].score(query, indexes[name], missed)
                results[name] = Matches.merge(results[name], scored)
    return messages.Matched(found)


def _find(
    term: messages.MatchTerm,
    features: Mapping[str, Feature[Any]],
    indexes: Mapping[str, Index],
    depth: int,
) -> Iterator[tuple[str, Matches]]:
    """Heaviest first. Every candidate is scored by all, so light ones need to propose few."""
    leading, leading_rows = 0.0, 0
    for name in sorted(term.features, key=lambda name: -term.weights.get(name, 1)):
        feature, index, weight = features[name], indexes[name], term.weights.get(name, 1)
        adds = feature.only_adds or feature.verifies_only
        share = min(weight / leading / FULL_SAY, 1) if leading and not adds else 1
        # While a neural feature lags in indexing, only the others know of the newest objects.
        if not term.positive or (share < LEAST_SAY and index.count() <= 2 * leading_rows):
            yield name, Matches.merge()
            continue
        with spending(name):
            limit = int(max(share, LEAST_SAY) * depth)
            matches = feature.find(term.features[name], index, limit)
        if not leading and not adds and len(matches.segments) >= depth:
            leading, leading_rows = weight, index.count()
        yield name, matches


def _by_promise(found: Sequence[tuple[Matches, float]]) -> Array:
    """All segments found, by weighted reciprocal rank fusion."""
    if not found:
        return np.empty(0, np.int64)
    keys, inverse = np.unique(
        np.concatenate([part.segments for part, _ in found]), return_inverse=True
    )
    votes = np.concatenate([say / np.arange(1, len(part.segments) + 1) for part, say in found])
    return keys[np.argsort(-np.bincount(inverse, votes), kind="stable")]
