"""A service's Qdrant collections, embedded or on a server, behind one interface."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal
from uuid import UUID

import numpy as np

from suchlike.settings import Settings
from suchlike.vectors import Array, Neighbours, Points


@dataclass(frozen=True)
class Space:
    """How vectors are stored and compared.

    `cosine` gives one minus the cosine. `sparse` gives one minus the dot product, and its rows
    have the shape (size, 2): float32 pairs of an index below 2**24 and a weight. Pairs of weight
    0 pad a row, and the weights of a repeated index add up.
    """

    size: int
    distance: Literal["cosine", "euclid", "manhattan", "sparse"]
    dtype: Literal["float32", "float16", "uint8"] = "float16"

    def conform(self, values: Array) -> Array:
        """The rows as they are kept. Qdrant Edge accepts faults that a server would refuse."""
        sparse = self.distance == "sparse"
        if values.shape[1:] != ((self.size, 2) if sparse else (self.size,)):
            raise ValueError(f"rows of shape {values.shape[1:]} do not fit {self}")
        if self.dtype == "uint8" and not sparse and values.dtype != np.uint8:
            raise ValueError(f"rows of type {values.dtype} do not fit {self}")
        kept = values.astype("float32" if sparse else self.dtype, copy=False)
        if not np.isfinite(kept).all():
            raise ValueError("a vector is not finite")
        return kept


@dataclass(frozen=True)
class Selection:
    """Which points count. None means no restriction."""

    objects: Collection[int] | None = None
    segments: Collection[int] | None = None
    without_objects: Collection[int] = ()

    @property
    def can_match(self) -> bool:
        return all(allowed is None or len(allowed) for allowed in (self.objects, self.segments))


class Store(ABC):
    """A collection that does not exist reads as an empty one. Writes last once flushed."""

    @abstractmethod
    def collections(self) -> list[str]: ...

    @abstractmethod
    def add(self, collection: str, space: Space, points: Points, values: Array) -> None:
        """What was flushed of the same objects must have been removed."""

    @abstractmethod
    def remove(self, collection: str, objects: Collection[int]) -> None: ...

    @abstractmethod
    def drop(self, collection: str) -> None: ...

    @abstractmethod
    def flush(self) -> None: ...

    @abstractmethod
    def count(self, collection: str) -> int: ...

    @abstractmethod
    def census(self, collection: str, among: Selection) -> dict[int, int]:
        """The exact number of points of each object that has any."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _search(
        self, collection: str, space: Space, queries: Array, limit: int, among: Selection
    ) -> list[list[tuple[UUID, float]]]:
        """Each query's points with Qdrant's score, in one batch. Exact among given segments."""

    @abstractmethod
    def _fetch(
        self, collection: str, among: Selection, sample: int | None
    ) -> list[tuple[UUID, object]]: ...

    def unsettled(self) -> int:
        """Rows that are searchable, but wait for an index which only a running store builds."""
        return 0

    def nearest(
        self,
        collection: str,
        space: Space,
        queries: Array,
        limit: int,
        among: Selection,
        effort: float = 1,
    ) -> Neighbours:
        """In a large collection some may be missed: the fewer, the greater the `effort`."""
        answerable = len(queries) and self.count(collection) and among.can_match
        batches = self._search(collection, space, queries, limit, among) if answerable else []
        points = points_of([point for batch in batches for point, _ in batch])
        scores = [score for batch in batches for _, score in batch]
        return Neighbours(
            points.segments,
            points.times,
            points.rows,
            query_rows=np.repeat(np.arange(len(batches)), [len(batch) for batch in batches]),
            distances=as_distances(space, scores),
        )

    def closest(
        self, collection: str, space: Space, queries: Array, limit: int, among: Selection
    ) -> Neighbours:
        """As `nearest` among segments, but in no order, and a row may have only its best query."""
        return self.nearest(collection, space, queries, limit, among)

    def vectors(
        self, collection: str, space: Space, among: Selection, sample: int | None = None
    ) -> tuple[Points, Array]:
        """Dense rows in order of segment and time: all, or at most `sample` at random."""
        answerable = self.count(collection) and among.can_match
        fetched = self._fetch(collection, among, sample) if answerable else []
        fetched.sort(key=lambda entry: entry[0].int)
        values = np.array([vector for _, vector in fetched], np.float32).reshape(-1, space.size)
        return points_of([point for point, _ in fetched]), values


def open_store(settings: Settings, service: str) -> Store:
    if settings.qdrant_url:
        from suchlike.store.server import ServerStore

        return ServerStore.connect(settings, service)
    from suchlike.store.edge import EdgeStore

    return EdgeStore(settings.library / "collections" / service)


# An id says all that a search needs of a point: reading payloads costs ten times the lookup.
_ID_LAYOUT = np.dtype([("segment", ">u8"), ("milliseconds", ">u4"), ("row", ">u4")])


def point_ids(points: Points) -> list[UUID]:
    ids = np.empty(len(points.rows), _ID_LAYOUT)
    ids["segment"], ids["row"] = points.segments, points.rows
    ids["milliseconds"] = np.round(points.times.clip(0) * 1000)
    return [UUID(bytes=packed) for packed in ids.view("V16").tolist()]


def payloads(points: Points) -> list[dict[str, int]]:
    """What filters work on."""
    pairs = zip(points.objects.tolist(), points.segments.tolist(), strict=True)
    return [{"object": number, "segment": key} for number, key in pairs]


def summed_entries(row: Array) -> tuple[Array, Array]:
    """A sparse row's indices in order, and their weights."""
    used = row[row[:, 1] != 0]
    indices, inverse = np.unique(used[:, 0].astype(np.int64), return_inverse=True)
    return indices, np.bincount(inverse, used[:, 1])


def sparse_entries(row: Array) -> tuple[list[int], list[float]]:
    indices, weights = summed_entries(row)
    return indices.tolist(), weights.tolist()


def points_of(ids: Sequence[UUID]) -> Points:
    fields = np.frombuffer(b"".join([point.bytes for point in ids]), _ID_LAYOUT)
    segments, rows = fields["segment"].astype(np.int64), fields["row"].astype(np.int64)
    return Points(segments, fields["milliseconds"] / 1000, rows)


def as_distances(space: Space, scores: Sequence[float]) -> Array:
    """Qdrant's scores, some of which grow with likeness."""
    given = np.array(scores, np.float32)
    return 1 - given if space.distance in ("cosine", "sparse") else given
