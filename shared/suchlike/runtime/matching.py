"""`match`: a component's vectors to candidates that every feature has scored."""

from collections.abc import Sequence

import numpy as np
from pyroaring import BitMap

from suchlike import messages
from suchlike.index import Index
from suchlike.runtime.context import Context
from suchlike.store import Selection
from suchlike.vectors import Array, Matches

MIN_CANDIDATES = 100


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
    candidates = _by_promise([matches for term in found for matches in term.values()])
    for term, results in zip(request.terms, found, strict=True):
        for name, query in term.features.items():
            context.alive()
            if len(missed := candidates[~np.isin(candidates, results[name].segments)]):
                scored = features[name].score(query, indexes[name], missed)
                results[name] = Matches.merge(results[name], scored)
    return messages.Matched(found)


def _by_promise(found: Sequence[Matches]) -> Array:
    """All segments found, by reciprocal rank fusion."""
    if not found:
        return np.empty(0, np.int64)
    keys, inverse = np.unique(
        np.concatenate([part.segments for part in found]), return_inverse=True
    )
    ranks = np.concatenate([np.arange(1, len(part.segments) + 1) for part in found])
    return keys[np.argsort(-np.bincount(inverse, 1 / ranks), kind="stable")]
