"""A sealed shard: rows that no longer change, though they can be removed.

Its folder holds the exact rows in order of segment, as arrays that stay on the disk, and soon
after sealing an index too: a Qdrant shard of their coarse form. Until then it is scanned.
"""

import os
from array import array
from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from suchlike.blobs import sync
from suchlike.read_ahead import announce
from suchlike.store import Selection, Space, exact
from suchlike.store.cell_index import CellIndex
from suchlike.vectors import (
    SEGMENT_BITS,
    Array,
    Neighbours,
    Points,
    absent,
    ascending,
    objects_of,
    ranges,
)

ABOUT, INDEX = "about.json", "index"
EXACT_ROWS = 4096
"""When a filter leaves no more than this, all are compared."""
MOST_MAPPED_BYTES = 12 << 20
"""More rows are read instead: touching a mapped one brings megabytes around it into the process."""
DISTANCES_AT_ONCE = 1 << 22
OVERSAMPLING, SPARE_CANDIDATES = 2, 32
"""Of candidates that are then rescored."""


class About(msgspec.Struct):
    space: Space
    replaces: list[str] = []
    """The shards that it was merged from. A crash may have left them behind."""


def write_points(folder: Path, about: About, points: Points) -> Array:
    """Starts a shard, and returns the array to fill with the rows. Points must be in order."""
    space, count = about.space, len(points.rows)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / ABOUT).write_bytes(msgspec.json.encode(about))
    milliseconds = np.round(points.times.clip(0) * 1000)
    np.save(folder / "segments.npy", points.segments.astype(np.int64))
    np.save(folder / "places.npy", np.column_stack([milliseconds, points.rows]).astype(np.uint32))
    np.save(folder / "alive.npy", np.ones(count, bool))
    sparse = space.distance == "sparse"
    shape = (count, space.size, 2) if sparse else (count, space.size)
    values: Array = np.lib.format.open_memmap(
        folder / "values.npy", "w+", "float32" if sparse else space.dtype, shape
    )
    return values


def make_durable(folder: Path) -> None:
    for path in (*folder.rglob("*"), folder):
        sync(path)


class SealedShard:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.about = msgspec.json.decode((folder / ABOUT).read_bytes(), type=About)
        self.space = self.about.space
        self.segments, self._places, self.alive, self.values = (
            np.asarray(self._mapped(name, "r"))
            for name in ("segments", "places", "alive", "values")
        )
        self.count = int(np.count_nonzero(self.alive))
        self.indexed = (folder / INDEX).exists()

    @cached_property
    def index(self) -> CellIndex:
        return CellIndex(self.folder / INDEX, self.space)

    def close(self) -> None:
        if "index" in vars(self):
            self.index.close()

    def points(self, places: Array) -> Points:
        milliseconds, rows = self._places[places].T
        return Points(self.segments[places], milliseconds / 1000, rows.astype(np.int64))

    def rows(self, places: Array) -> Array:
        """Quickest if the places are in order."""
        if self.values.nbytes <= MOST_MAPPED_BYTES or not len(places):
            return np.asarray(self.values[places])
        rows = np.empty((len(places), *self.values.shape[1:]), self.values.dtype)
        width, content = rows.strides[0], rows.view(np.uint8).ravel().data
        runs = np.flatnonzero(np.diff(places, prepend=-2) != 1)
        edges, path = np.append(runs * width, len(content)), self.folder / "values.npy"
        with open(path, "rb", buffering=0) as file:
            header = file.seek(0, os.SEEK_END) - self.values.nbytes
            sources = (header + places[runs].astype(np.int64) * width).tolist()
            announce(path, zip(sources, np.diff(edges).tolist(), strict=True))
            for source, (start, stop) in zip(sources, pairwise(edges.tolist()), strict=True):
                file.seek(source)
                file.readinto(content[start:stop])
        return rows

    def places(self, among: Selection) -> Array:
        """Of the rows that count, in order."""
        if among.segments is not None:
            keys = ascending(_array(among.segments))
            places = self._between(keys, keys + 1)
            if among.objects is not None:
                places = places[~absent(objects_of(self.segments[places]), _array(among.objects))]
        elif among.objects is not None:
            places = self._held_by(among.objects)
        else:
            places = np.arange(len(self.alive))
        if among.without_objects:
            places = places[absent(places, self._held_by(among.without_objects))]
        return np.asarray(places[self.alive[places]])

    def remove(self, objects: Collection[int]) -> None:
        """Lasts at once. Each step can be repeated, and only the last hides the need to."""
        if not len(places := self.places(Selection(objects))):
            return
        if self.indexed:
            self.index.remove(places)
        for name in ("values", "alive"):
            mapped = self._mapped(name, "r+")
            mapped[places] = 0
            mapped.flush()
        self.count -= len(places)

    def nearest(self, queries: Array, limit: int, among: Selection, reach: int) -> Neighbours:
        """In no order. An index looks at about `reach` rows for each query."""
        listed = among.objects is not None or among.segments is not None
        if not self.indexed or among.segments is not None or self.count <= EXACT_ROWS:
            return self._scan(queries, limit, self.places(among))
        # A list of all but a few rows would cost more than the lookup.
        places = self.places(among) if listed else self._held_by(among.without_objects)
        if listed and len(places) <= max(EXACT_ROWS, limit):
            return self._scan(queries, limit, places)
        wanted = limit if self.index.is_exact else OVERSAMPLING * limit + SPARE_CANDIDATES
        # A few unwanted rows are dropped afterwards, since any filter slows Qdrant by a third.
        filtered = listed or len(places) > SPARE_CANDIDATES
        allowed = self.index.mask(places, listed) if filtered else None
        wanted += 0 if filtered else len(places)
        rows, found, distances = self.index.nearest(queries, wanted, allowed, max(reach, wanted))
        kept = self.alive[found] & (filtered or absent(found, places))
        if self.index.is_exact:
            return self._neighbours(rows[kept], found[kept], distances[kept])
        return self._scan(queries, limit, ascending(found[kept]))

    def closest(self, queries: Array, among: Selection) -> Neighbours:
        """Each row with the query that is nearest to it."""
        places = self.places(among)
        distances = exact.distances(self.space, queries, self.rows, places)
        least = distances.min(axis=0)
        kept = np.isfinite(least)
        return self._neighbours(distances.argmin(axis=0)[kept], places[kept], least[kept])

    def _scan(self, queries: Array, limit: int, places: Array) -> Neighbours:
        step = max(DISTANCES_AT_ONCE // len(queries), 1)
        found = []
        for start in range(0, max(len(places), 1), step):
            part = places[start : start + step]
            distances = exact.distances(self.space, queries, self.rows, part)
            rows, columns = exact.least(distances, limit)
            found.append((rows, part[columns], distances[rows, columns]))
        return self._neighbours(*map(np.concatenate, zip(*found, strict=True)))

    def _neighbours(self, rows: Array, places: Array, distances: Array) -> Neighbours:
        points = self.points(places)
        return Neighbours(points.segments, points.times, points.rows, rows, distances)

    def _held_by(self, objects: Collection[int]) -> Array:
        numbers = ascending(_array(objects))
        return self._between(numbers << SEGMENT_BITS, numbers + 1 << SEGMENT_BITS)

    def _between(self, first_keys: Array, stop_keys: Array) -> Array:
        return ranges(*(np.searchsorted(self.segments, keys) for keys in (first_keys, stop_keys)))

    def _mapped(self, name: str, mode: Literal["r", "r+"]) -> np.memmap:
        mapped: np.memmap = np.load(self.folder / f"{name}.npy", mode)
        return mapped


def _array(numbers: Iterable[int]) -> Array:
    """A filter's `array` is read at once, not number by number."""
    return np.array(numbers if isinstance(numbers, array) else list(numbers), np.int64)
