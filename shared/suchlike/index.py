"""What a feature searches: its own collection under the query's filter, and its feature files."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from typing import Any

from suchlike.blobs import Blobs, object_key
from suchlike.errors import NotFound
from suchlike.feature_files import VERSION_NOTE, FeatureFile, StoredFeature
from suchlike.store import Selection, Space, Store
from suchlike.vectors import Array, Neighbours, Points

ROWS_WITHIN = 100_000
FITTING_ROWS = 2048
FILES_KEPT = 512
REFIT_AFTER_CHANGE = 0.1


def collection_name(feature: str, version: str) -> str:
    return f"{feature}-v{version}"


@dataclass(frozen=True)
class Index:
    store: Store
    blobs: Blobs
    feature: str
    version: str
    space: Space
    allowed: Selection = field(default_factory=Selection)
    fits: dict[str, tuple[int, Any]] = field(default_factory=dict)

    @property
    def collection(self) -> str:
        return collection_name(self.feature, self.version)

    def count(self) -> int:
        """Rows in the whole collection."""
        return self.store.count(self.collection)

    def nearest(
        self, queries: Array, limit: int, without: Collection[int] = (), effort: float = 1
    ) -> Neighbours:
        """The `limit` nearest rows to each query row, in one batch, leaving out some objects.

        In a large collection some are missed. More `effort` misses fewer, and takes longer.
        """
        among = replace(self.allowed, without_objects=(*self.allowed.without_objects, *without))
        return self.store.nearest(self.collection, self.space, queries, limit, among, effort)

    def within(self, queries: Array, segments: Array) -> Neighbours:
        """The exact distance from each query row to every row of the segments."""
        return self.store.nearest(self.collection, self.space, queries, *self._all_of(segments))

    def closest(self, queries: Array, segments: Array) -> Neighbours:
        """As `within`, but quicker: in no order, and a row may have only its nearest query row."""
        return self.store.closest(self.collection, self.space, queries, *self._all_of(segments))

    def _all_of(self, segments: Array) -> tuple[int, Selection]:
        return min(ROWS_WITHIN, self.count()), Selection(segments=segments.tolist())

    def vectors(self, segments: Array) -> tuple[Points, Array]:
        """The dense rows of the segments, in order of segment and time."""
        among = Selection(segments=segments.tolist())
        return self.store.vectors(self.collection, self.space, among)

    def stored(self, number: int) -> StoredFeature | None:
        """An object's rows and evidence. None if it has none, or was forgotten just now."""
        return self._stored(int(number))

    def expect(self, numbers: Iterable[int]) -> None:
        """Says for which objects `stored` will be called next, so that they are read together."""
        for number in set(numbers):
            self.blobs.expect(object_key("features", number), [(0, self.blobs.cheap_bytes)])

    @cached_property
    def _stored(self) -> Callable[[int], StoredFeature | None]:
        # Not a bound method: in a cycle, the files would be kept until the next collection.
        return lru_cache(FILES_KEPT)(partial(_open, self.blobs, self.feature, self.version))

    def fitted[T](self, fit: Callable[[Array], T]) -> T:
        """`fit` of a sample of the library's rows, kept until the collection has changed much."""
        count, key = self.count(), f"{self.collection}/{fit.__qualname__}"
        if key not in self.fits or abs(count - self.fits[key][0]) > REFIT_AFTER_CHANGE * count:
            _, sample = self.store.vectors(self.collection, self.space, Selection(), FITTING_ROWS)
            self.fits[key] = count, fit(sample)
        result: T = self.fits[key][1]
        return result


def _open(blobs: Blobs, feature: str, version: str, number: int) -> StoredFeature | None:
    try:
        file = FeatureFile(blobs, number)
    except NotFound:
        return None
    current = file.arrays.notes.get(VERSION_NOTE + feature) == version
    return file.feature(feature) if current else None
