"""The embedded store, on Qdrant Edge, owned by one process.

A collection is one writable shard, `NAME/`, and the sealed ones in `.sealed/NAME/`.
"""

import threading
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from uuid import UUID

import filelock
import numpy as np

from suchlike.errors import Unavailable
from suchlike.store import Selection, Space, Store
from suchlike.store.exact import widened
from suchlike.store.shelf import Shelf
from suchlike.store.writable import WritableShard, create_writable
from suchlike.vectors import Array, Neighbours, Points, joined, objects_of, taken

HANDOVER_SECONDS = 5
SEAL_ROWS = 8192
"""Scanning this many costs as much as a lookup in any number does."""
ROWS_PER_NEIGHBOUR, ROWS_PER_BATCH = 300, 300_000
"""How many rows a lookup compares, with the most for all lookups of a batch together."""


class EdgeStore(Store):
    def __init__(self, folder: Path, wait: float = HANDOVER_SECONDS) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._owner = filelock.FileLock(folder / "owner.lock")
        try:
            self._owner.acquire(timeout=wait)
        except filelock.Timeout:
            raise Unavailable(
                f"Another process owns the collections in {folder}. "
                "Start further copies of a service with --worker."
            ) from None
        self._writable: dict[str, WritableShard | None] = {}
        self._written: dict[str, Space] = {}
        self._lock = threading.RLock()
        self._shelf = Shelf(folder, self._lock)

    def collections(self) -> list[str]:
        paths = (*self._folder.iterdir(), *self._shelf.folders())
        return sorted({path.name for path in paths if path.is_dir() and path.name[0] != "."})

    def add(self, collection: str, space: Space, points: Points, values: Array) -> None:
        with self._lock:
            self._written[collection] = space
            if len(values) >= SEAL_ROWS:
                return self._shelf.seal(collection, self._shelf.unfinished(), space, points, values)
            if not (shard := self._writable_of(collection)):
                create_writable(aside := self._shelf.unfinished(), space)
                shard = WritableShard(aside.rename(self._folder / collection))
            self._writable[collection] = shard
            return shard.add(space, points, values)

    def remove(self, collection: str, objects: Collection[int]) -> None:
        with self._lock:
            if writable := self._writable_of(collection):
                writable.remove(objects)
            self._shelf.remove(collection, objects)

    def drop(self, collection: str) -> None:
        with self._lock:
            self._written.pop(collection, None)
            if writable := self._writable.pop(collection, None):
                writable.close()
            self._shelf.drop(collection)
            self._shelf.delete(self._folder / collection)

    def flush(self) -> None:
        with self._lock:
            for shard in filter(None, self._writable.values()):
                shard.flush()
            for collection, space in self._written.items():
                if (full := self._writable.get(collection)) and full.count >= SEAL_ROWS:
                    contents = full.contents(space)
                    del self._writable[collection]
                    full.close()
                    self._shelf.seal(collection, self._folder / collection, space, *contents)
            self._written.clear()
            self._shelf.start_merging()

    def unsettled(self) -> int:
        with self._lock:
            return self._shelf.unsettled()

    def count(self, collection: str) -> int:
        with self._lock:
            held = (self._writable_of(collection), *self._shelf.of(collection))
            return sum(shard.count for shard in held if shard)

    def census(self, collection: str, among: Selection) -> dict[int, int]:
        with self._lock:
            writable = self._writable_of(collection)
            counts = Counter(writable.census(among) if writable and among.can_match else {})
            for shard in self._shelf.of(collection):
                if shard.indexed:
                    _ = shard.index  # So that a damaged one is reported.
                numbers = objects_of(shard.segments[shard.places(among)])
                held, rows = np.unique(numbers, return_counts=True)
                counts.update(dict(zip(held.tolist(), rows.tolist(), strict=True)))
            return dict(counts)

    def close(self) -> None:
        with self._lock:
            for writable in filter(None, self._writable.values()):
                writable.flush()
                writable.close()
            self._writable.clear()
        self._shelf.close()
        self._owner.release()

    def nearest(
        self,
        collection: str,
        space: Space,
        queries: Array,
        limit: int,
        among: Selection,
        effort: float = 1,
    ) -> Neighbours:
        with self._lock:
            found = super().nearest(collection, space, queries, limit, among)
            if not (sealed := self._shelf.of(collection)) or not (len(queries) and limit):
                return found
            if not all(shard.indexed for shard in sealed):
                self._shelf.start_merging()
            reach = effort * min(ROWS_PER_NEIGHBOUR * limit, ROWS_PER_BATCH / len(queries))
            # The cells of a small shard are wider, so it needs more than its share.
            roots = np.sqrt([shard.count + 1 for shard in sealed])
            reaches = zip(sealed, (reach * roots / roots.sum()).tolist(), strict=True)
            parts = [shard.nearest(queries, limit, among, int(own)) for shard, own in reaches]
        found = joined([found, *parts])
        order = np.lexsort((found.distances, found.query_rows))
        asked = found.query_rows[order]
        return taken(found, order[np.arange(len(asked)) - np.searchsorted(asked, asked) < limit])

    def closest(
        self, collection: str, space: Space, queries: Array, limit: int, among: Selection
    ) -> Neighbours:
        with self._lock:
            parts = [shard.closest(queries, among) for shard in self._shelf.of(collection)]
            if not parts or self._writable_of(collection):
                parts.append(super().nearest(collection, space, queries, limit, among))
        return joined(parts)

    def vectors(
        self, collection: str, space: Space, among: Selection, sample: int | None = None
    ) -> tuple[Points, Array]:
        with self._lock:
            if not (sealed := self._shelf.of(collection)):
                return super().vectors(collection, space, among, sample)
            held = [shard.places(among) for shard in sealed]
            if sample:
                share = min(sample / max(self.count(collection), 1), 1)
                rng = np.random.default_rng(0)
                held = [rng.choice(own, int(share * len(own)), replace=False) for own in held]
                sample -= sum(map(len, held))
            parts = [
                (shard.points(own), widened(shard.rows(own)))
                for shard, own in zip(sealed, held, strict=True)
            ]
            if sample != 0:
                parts.append(super().vectors(collection, space, among, sample))
        points = joined([points for points, _ in parts])
        order = np.lexsort((points.rows, points.times, points.segments))
        return taken(points, order), np.concatenate([values for _, values in parts])[order]

    def _search(
        self, collection: str, space: Space, queries: Array, limit: int, among: Selection
    ) -> list[list[tuple[UUID, float]]]:
        shard = self._writable_of(collection)
        return shard.search(space, queries, limit, among) if shard and shard.count else []

    def _fetch(
        self, collection: str, among: Selection, sample: int | None
    ) -> list[tuple[UUID, object]]:
        shard = self._writable_of(collection)
        return shard.fetch(among, sample) if shard else []

    def _writable_of(self, collection: str) -> WritableShard | None:
        if collection not in self._writable:
            folder = self._folder / collection
            self._writable[collection] = WritableShard(folder) if folder.exists() else None
        return self._writable[collection]
