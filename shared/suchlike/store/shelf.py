"""Which sealed shards each collection has, and the thread that has them merged and indexed.

Every change of which shards there are is one rename, so a crash leaves each row in just one.
"""

import logging
import shutil
import subprocess
import threading
import uuid
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import numpy as np

from suchlike.blobs import sync
from suchlike.errors import Unavailable
from suchlike.store import Space, merging, shards
from suchlike.store.exact import normalised
from suchlike.store.sealed import About, SealedShard, make_durable, write_points
from suchlike.vectors import Array, Points, taken

SEALED, UNFINISHED = ".sealed", ".unfinished"

log = logging.getLogger(__name__)


class Shelf:
    """Callers hold `lock`. The thread takes it to choose a merge and to adopt its result."""

    def __init__(self, folder: Path, lock: threading.RLock) -> None:
        shutil.rmtree(folder / UNFINISHED, ignore_errors=True)
        self._folder, self._lock = folder, lock
        self._sealed: dict[str, list[SealedShard]] = {}
        self._merger: threading.Thread | None = None
        self._merge: subprocess.Popen[bytes] | None = None
        self._removed: list[tuple[str, Collection[int]]] = []
        """Since the present merge began."""
        self._failed: set[Path] = set()

    def folders(self) -> list[Path]:
        """One for each collection."""
        return list((self._folder / SEALED).glob("*"))

    def remove(self, collection: str, objects: Collection[int]) -> None:
        for shard in self.of(collection):
            shard.remove(objects)
        if self._merge:
            self._removed.append((collection, objects))

    def drop(self, collection: str) -> None:
        for shard in self._sealed.pop(collection, ()):
            shard.close()
        self.delete(self._folder / SEALED / collection)

    def unsettled(self) -> int:
        for folder in self.folders():
            with suppress(Unavailable):
                self.of(folder.name)
        self.start_merging()
        return sum(shard.count for collection in self._sealed for shard in self._due(collection))

    def close(self) -> None:
        """Without the lock, which the thread needs in order to end."""
        with self._lock:
            for shard in (shard for held in self._sealed.values() for shard in held):
                shard.close()
            self._sealed.clear()
            if self._merge:
                self._merge.kill()
            merger = self._merger
        if merger:
            merger.join()

    def of(self, collection: str) -> list[SealedShard]:
        if collection not in self._sealed:
            with shards.loading(collection):
                held = list(
                    map(SealedShard, sorted((self._folder / SEALED / collection).glob("*")))
                )
            replaced = {name for shard in held for name in shard.about.replaces}
            for name in replaced:
                self.delete(self._folder / SEALED / collection / name)
            self._sealed[collection] = [each for each in held if each.folder.name not in replaced]
        return self._sealed[collection]

    def seal(
        self, collection: str, folder: Path, space: Space, points: Points, values: Array
    ) -> None:
        """`folder` is new, or the writable shard's own, which thus goes as its rows arrive."""
        order = np.lexsort((points.rows, points.segments))
        rows = normalised(space, values) if space.distance == "cosine" else values
        write_points(folder, About(space), taken(points, order))[:] = rows[order]
        self._adopt(collection, folder)

    def _adopt(self, collection: str, folder: Path) -> None:
        held, home = self.of(collection), self._folder / SEALED / collection
        home.mkdir(parents=True, exist_ok=True)
        make_durable(folder)
        held.append(SealedShard(folder.rename(home / uuid.uuid4().hex)))
        for parent in (home, home.parent, self._folder):
            sync(parent)

    def unfinished(self) -> Path:
        (self._folder / UNFINISHED).mkdir(exist_ok=True)
        return self._folder / UNFINISHED / uuid.uuid4().hex

    def delete(self, folder: Path) -> None:
        if folder.exists():
            shutil.rmtree(folder.rename(self.unfinished()))

    def _due(self, collection: str) -> list[SealedShard]:
        return merging.due([s for s in self._sealed[collection] if s.folder not in self._failed])

    def start_merging(self) -> None:
        if not self._merger and any(map(self._due, self._sealed)):
            self._merger = threading.Thread(target=self._merge_all, daemon=True)
            self._merger.start()

    def _merge_all(self) -> None:
        while True:
            with self._lock:
                if not (collection := next(filter(self._due, self._sealed), None)):
                    self._merger = None
                    return
                sources, target = self._due(collection), self.unfinished()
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
                self.delete(shard.folder)
