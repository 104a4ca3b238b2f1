"""Lookups for features that compare whole models, not single rows."""

import numpy as np

from suchlike.index import Index
from suchlike.vectors import Array, Matches


def candidates(index: Index, queries: Array, limit: int, at_least: int = 0) -> Array:
    """The `limit` segments that come nearest to any of the query's rows, or `at_least` so many."""
    found = index.nearest(queries, limit)
    return Matches.of(found.segments, 1 / (1 + found.distances)).segments[: max(limit, at_least)]


def row_sets(index: Index, segments: Array) -> tuple[Array, Array]:
    """The segments that have rows, and (segments, rows, size). A short set repeats its rows."""
    points, values = index.vectors(segments)
    segments, first, counts = np.unique(points.segments, return_index=True, return_counts=True)
    places = first[:, None] + np.arange(counts.max(initial=1)) % counts[:, None]
    return segments, np.take(values, places.astype(int), axis=0)
