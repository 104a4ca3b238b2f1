"""The embedded store, on Qdrant Edge, owned by one process.

A collection is one writable shard, `NAME/`, and the sealed ones in `.sealed/NAME/`. Every change of
which shards there are is one rename, so a crash at any moment leaves each row in just one.
"""

import logging
import shutil
import subprocess
import threading
import uuid
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from uuid import UUID

import filelock
import numpy as np

from suchlike.blobs import sync
from suchlike.errors import Unavailable
from suchlike.store import Selection, Space, Store, merging, shards
from suchlike.store.exact import normalised, widened
from suchlike.store.sealed import About, SealedShard, make_durable, write_points
from suchlike.store.writable import WritableShard, create_writable
from suchlike.vectors import Array, Neighbours, Points, joined, objects_of, taken

SEALED, UNFINISHED = ".sealed", ".unfinished"
HANDOVER_SECONDS = 5
SEAL_ROWS = 8192
"""Scanning this many costs as much as a lookup in any number does."""
ROWS_PER_NEIGHBOUR, ROWS_PER_BATCH = 300, 300_000
"""How many rows a lookup compares, with the most for all lookups of a batch together."""

log = logging.getLogger(__name__)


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
        shutil.rmtree(folder / UNFINISHED, ignore_errors=True)
        self._writable: dict[str, WritableShard | None] = {}
        self._sealed: dict[str, list[SealedShard]] = {}
        self._written: dict[str, Space] = {}
        # One thread waits for merges. It takes this lock to choose one and to adopt its result.
        self._lock = threading.RLock()
        self._merger: threading.Thread | None = None
        self._merge: subprocess.Popen[bytes] | None = None
        self._removed: list[tuple[str, Collection[int]]] = []
        """Since the present merge began."""
        self._failed: set[Path] = set()

    def collections(self) -> list[str]:
        paths = (*self._folder.iterdir(), *(self._folder / SEALED).glob("*"))
        return sorted({path.name for path in paths if path.is_dir() and path.name[0] != "."})

    def add(self, collection: str, space: Space, points: Points, values: Array) -> None:
        with self._lock:
            self._written[collection] = space
            if len(values) >= SEAL_ROWS:
                return self._seal(collection, self._unfinished(), space, points, values)
            if not (shard := self._writable_of(collection)):
                create_writable(aside := self._unfinished(), space)
                shard = WritableShard(aside.rename(self._folder / collection))
            self._writable[collection] = shard
            return shard.add(space, points, values)

    def remove(self, collection: str, objects: Collection[int]) -> None:
        with self._lock:
            if writable := self._writable_of(collection):
                writable.remove(objects)
            for shard in self._sealed_of(collection):
                shard.remove(objects)
            if self._merge:
                self._removed.append((collection, objects))

    def drop(self, collection: str) -> None:
        with self._lock:
            self._written.pop(collection, None)
            for shard in (self._writable.pop(collection, None), *self._sealed.pop(collection, ())):
                if shard:
                    shard.close()
            self._delete(self._folder / SEALED / collection)
            self._delete(self._folder / collection)

    def flush(self) -> None:
        with self._lock:
            for shard in filter(None, self._writable.values()):
                shard.flush()
            for collection, space in self._written.items():
                if (full := self._writable.get(collection)) and full.count >= SEAL_ROWS:
                    contents = full.contents(space)
                    del self._writable[collection]
                    full.close()
                    self._seal(collection, self._folder / collection, space, *contents)
            self._written.clear()
            self._start_merging()

    def unsettled(self) -> int:
        with self._lock:
            for collection in self.collections():
                with suppress(Unavailable):
                    self._sealed_of(collection)
            self._start_merging()
            return sum(
                shard.count for collection in self._sealed for shard in self._due(collection)
            )

    def count(self, collection: str) -> int:
        with self._lock:
            held = (self._writable_of(collection), *self._sealed_of(collection))
            return sum(shard.count for shard in held if shard)

    def census(self, collection: str, among: Selection) -> dict[int, int]:
        with self._lock:
            writable = self._writable_of(collection)
            counts = Counter(writable.census(among) if writable and among.can_match else {})
            for shard in self._sealed_of(collection):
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
            for shard in (shard for held in self._sealed.values() for shard in held):
                shard.close()
            self._writable.clear()
            self._sealed.clear()
            if self._merge:
                self._merge.kill()
            merger = self._merger
        if merger:
            merger.join()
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
            if not (sealed := self._sealed_of(collection)) or not (len(queries) and limit):
                return found
            if not all(shard.indexed for shard in sealed):
                self._start_merging()
            reach = effort * min(ROWS_PER_NEIGHBOUR * limit, ROWS_PER_BATCH / len(queries))
            # The cells of a small shard are wider, so it needs more than its share.
            roots = np.sqrt([shard.count + 1 for shard in sealed])
            reaches = zip(sealed, (reach * roots / roots.sum()).tolist(), strict=True)
            parts = [shard.nearest(queries, limit, among, int(own)) for shard, own in reaches]
        found = joined([found, *parts])
        order = np.lexsort((found.distances, found.query_rows))
        asked = found.query_rows[order]
        return taken(found, order[np.arange(len(asked)) - np.searchsorted(asked, asked) < limit])

    def vectors(
        self, collection: str, space: Space, among: Selection, sample: int | None = None
    ) -> tuple[Points, Array]:
        with self._lock:
            if not (sealed := self._sealed_of(collection)):
                return super().vectors(collection, space, among, sample)
            held = [shard.places(among) for shard in sealed]
            if sample:
                share, rng = (
                    min(sample / max(self.count(collection), 1), 1),
                    np.random.default_rng(0),
                )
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
        return shard.search(space, queries, limit, among) if shard else []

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

    def _sealed_of(self, collection: str) -> list[SealedShard]:
        if collection not in self._sealed:
            with shards.loading(collection):
                held = list(
                    map(SealedShard, sorted((self._folder / SEALED / collection).glob("*")))
                )
            replaced = {name for shard in held for name in shard.about.replaces}
            for name in replaced:
                self._delete(self._folder / SEALED / collection / name)
            self._sealed[collection] = [each for each in held if each.folder.name not in replaced]
        return self._sealed[collection]

    def _seal(
        self, collection: str, folder: Path, space: Space, points: Points, values: Array
    ) -> None:
        """`folder` is new, or the writable shard's own, which thus goes as its rows arrive."""
        order = np.lexsort((points.rows, points.segments))
        rows = normalised(space, values) if space.distance == "cosine" else values
        write_points(folder, About(space), taken(points, order))[:] = rows[order]
        self._adopt(collection, folder)

    def _adopt(self, collection: str, folder: Path) -> None:
        held, home = self._sealed_of(collection), self._folder / SEALED / collection
        home.mkdir(parents=True, exist_ok=True)
        make_durable(folder)
        held.append(SealedShard(folder.rename(home / uuid.uuid4().hex)))
        for parent in (home, home.parent, self._folder):
            sync(parent)

    def _unfinished(self) -> Path:
        (self._folder / UNFINISHED).mkdir(exist_ok=True)
        return self._folder / UNFINISHED / uuid.uuid4().hex

    def _delete(self, folder: Path) -> None:
        if folder.exists():
            shutil.rmtree(folder.rename(self._unfinished()))

    def _due(self, collection: str) -> list[SealedShard]:
        return merging.due([s for s in self._sealed[collection] if s.folder not in self._failed])

    def _start_merging(self) -> None:
        if not self._merger and any(map(self._due, self._sealed)):
            self._merger = threading.Thread(target=self._merge_all, daemon=True)
            self._merger.start()

    def _merge_all(self) -> None:
        while True:
            with self._lock:
                if not (collection := next(filter(self._due, self._sealed), None)):
                    self._merger = None
                    return
                sources, target = self._due(collection), self._unfinished()
            try:
                self._merge_one(collection, sources, target)
            except (OSError, Unavailable) as error:
                log.warning("Could not index %s, so it stays slow to search: %s", collection, error)
                with self._lock:
                    self._failed |= {source.folder for source in sources}
            finally:
                self._merge = None
                shutil.rmtree(target, ignore_errors=True)

    def _merge_one(self, collection: str, sources: list[SealedShard], target: Path) -> None:
        def is_wanted() -> bool:
            return sources[0] in self._sealed.get(collection, ())

        with self._lock:
            if not is_wanted():
                return
            self._merge, self._removed = (child := merging.start(target, sources)), []
        with child:
            assert child.stderr
            complaint = child.stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
            child.wait()
        with self._lock:
            if not is_wanted():
                return
            if child.returncode:
                raise Unavailable(complaint or f"status {child.returncode}")
            merged = SealedShard(target)
            merged.remove([n for name, gone in self._removed if name == collection for n in gone])
            merged.close()
            self._adopt(collection, target)
            # The sources go first: until then, it is the merged shard that says they are stale.
            for shard in (*sources, *self._sealed[collection][-1:] * (not merged.count)):
                self._sealed[collection].remove(shard)
                shard.close()
                self._delete(shard.folder)
