"""The arrays that pass between features, the store and the gateway.

An object is known by its number, and a segment by its *key*: the number and the segment's
position in one integer. Every row has a time in seconds, which decides its segment.
"""

from collections.abc import Sequence
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

SEGMENT_BITS = 24


def segment_keys(objects: ArrayLike, positions: ArrayLike) -> Array:
    keys: Array = np.asarray(objects, np.int64) << SEGMENT_BITS | np.asarray(positions, np.int64)
    return keys


def objects_of(keys: Array) -> Array:
    return keys >> SEGMENT_BITS


def positions_of(keys: Array) -> Array:
    return keys & ((1 << SEGMENT_BITS) - 1)


def positions_at(starts: Array, times: ArrayLike) -> Array:
    """The segment that holds each time. The first and last also take what lies beyond them."""
    return np.maximum(np.searchsorted(starts, np.asarray(times), side="right") - 1, 0)


def ranges(starts: Array, stops: Array) -> Array:
    """The integers from each start up to its stop, one range after another."""
    lengths = stops - starts
    return np.asarray(np.arange(lengths.sum()) + np.repeat(stops - lengths.cumsum(), lengths))


def ascending(numbers: Array) -> Array:
    """Each once. `np.unique` hashes them, which takes ten times as long."""
    ordered = np.sort(numbers)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


def absent(numbers: Array, others: Array) -> Array:
    """Whether each of the numbers is none of the others."""
    ordered = np.sort(others)
    return np.asarray(ordered.searchsorted(numbers) == ordered.searchsorted(numbers, "right"))


class Rows(msgspec.Struct):
    """`values[i]`, of any shape, belongs to the moment `times[i]`."""

    values: Array
    times: Array

    @classmethod
    def at(cls, times: ArrayLike, values: ArrayLike) -> Self:
        """`times` is one time for all rows, or one for each."""
        rows = np.asarray(values)
        return cls(rows, np.broadcast_to(np.asarray(times, np.float64), len(rows)))


class Vectors(Rows):
    """What a feature makes of some media. The rows go into Qdrant.

    `evidence` is what verification or re-ranking needs. It stays in the feature file.
    """

    evidence: dict[str, Rows] = {}


class Description(Vectors, kw_only=True):
    """A query term as one feature sees it."""

    term: str


def join(parts: Sequence[Vectors]) -> Vectors:
    """The parts as one, in order of time."""
    names = dict.fromkeys(name for part in parts for name in part.evidence)
    evidence = {
        name: _join_rows([part.evidence[name] for part in parts if name in part.evidence])
        for name in names
    }
    rows = _join_rows(parts)
    return Vectors(rows.values, rows.times, evidence)


def _join_rows(parts: Sequence[Rows]) -> Rows:
    values = np.concatenate([part.values for part in parts])
    times = np.concatenate([part.times for part in parts], dtype=np.float64)
    if np.all(times[:-1] <= times[1:]):
        return Rows(values, times)
    order = np.argsort(times, kind="stable")
    return Rows(values[order], times[order])


class Points(msgspec.Struct):
    """Stored rows: the key of each one's segment, its time, and its row in the feature file."""

    segments: Array
    times: Array
    rows: Array

    @property
    def objects(self) -> Array:
        return objects_of(self.segments)


class Neighbours(Points):
    """What a lookup found: for each query row in turn, nearest first."""

    query_rows: Array
    distances: Array


def joined[P: Points](parts: Sequence[P]) -> P:
    columns = zip(*map(msgspec.structs.astuple, parts), strict=True)
    return type(parts[0])(*map(np.concatenate, columns))


def taken[P: Points](points: P, which: Array) -> P:
    return type(points)(*(column[which] for column in msgspec.structs.astuple(points)))


class Matches(msgspec.Struct):
    """Scored segments. `at` is where in the object the query begins."""

    segments: Array
    scores: Array
    at: Array
    verified: Array

    @classmethod
    def of(
        cls, segments: ArrayLike, scores: ArrayLike, at: ArrayLike = 0, verified: ArrayLike = False
    ) -> Self:
        """Keeps each segment's best entry, verified before unverified, and sorts best first."""
        keys = np.asarray(segments, np.int64)
        score, start, sure = (
            np.full(keys.shape, np.asarray(column), dtype)
            for column, dtype in ((scores, np.float32), (at, np.float64), (verified, np.bool_))
        )
        order = np.lexsort((keys, -score, ~sure))
        best = order[np.sort(np.unique(keys[order], return_index=True)[1])]
        return cls(keys[best], score[best].clip(0, 1), start[best].clip(0), sure[best])

    def of_best_objects(self, count: int) -> Self:
        _, firsts, owners = np.unique(objects_of(self.segments), True, True)
        if len(firsts) <= count:
            return self
        kept = firsts[owners] < np.sort(firsts)[count]
        return type(self)(*(column[kept] for column in msgspec.structs.astuple(self)))

    @classmethod
    def merge(cls, *parts: Matches) -> Self:
        if not parts:
            return cls(*(np.empty(0, kind) for kind in (np.int64, np.float32, float, bool)))
        columns = zip(*map(msgspec.structs.astuple, parts), strict=True)
        return cls.of(*map(np.concatenate, columns))
