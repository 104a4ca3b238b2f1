"""The embedded store: one Qdrant Edge shard per collection, owned by one process."""

import shutil
from collections.abc import Collection
from pathlib import Path
from typing import Any, cast
from uuid import UUID

import filelock
import qdrant_edge as edge

from suchlike.errors import Unavailable
from suchlike.store import Selection, Space, Store, payloads, point_ids, sparse_entries
from suchlike.vectors import Array, Points

VECTOR = "v"
UNFINISHED = ".unfinished"
HANDOVER_SECONDS = 5
POINTS_PER_WRITE = 2048
ALL_POINTS = 1_000_000


class EdgeStore(Store):
    def __init__(self, folder: Path, wait: float = HANDOVER_SECONDS) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._lock = filelock.FileLock(folder / "owner.lock")
        try:
            self._lock.acquire(timeout=wait)
        except filelock.Timeout:
            raise Unavailable(
                f"Another process owns the collections in {folder}. "
                "Start further copies of a service with --worker."
            ) from None
        shutil.rmtree(folder / UNFINISHED, ignore_errors=True)
        self._shards: dict[str, edge.EdgeShard] = {}
        self._unflushed: set[str] = set()

    def collections(self) -> list[str]:
        return sorted(path.name for path in self._folder.iterdir() if path.is_dir())

    def add(self, collection: str, space: Space, points: Points, values: Array) -> None:
        if not (self._folder / collection).exists():
            self._create(collection, space)
        entries = list(zip(point_ids(points), values, payloads(points), strict=True))
        for start in range(0, len(entries), POINTS_PER_WRITE):
            batch = [
                edge.Point(point, {VECTOR: _vector(space, row)}, payload)
                for point, row, payload in entries[start : start + POINTS_PER_WRITE]
            ]
            self._update(collection, edge.UpdateOperation.upsert_points(batch))

    def remove(self, collection: str, objects: Collection[int]) -> None:
        theirs = _filter(Selection(objects=objects))
        if self.count(collection) and self._shard(collection).count(
            edge.CountRequest(True, theirs)
        ):
            self._update(collection, edge.UpdateOperation.delete_points_by_filter(theirs))

    def drop(self, collection: str) -> None:
        self._unflushed.discard(collection)
        if shard := self._shards.pop(collection, None):
            shard.close()
        if (self._folder / collection).exists():
            shutil.rmtree((self._folder / collection).rename(self._folder / UNFINISHED))

    def flush(self) -> None:
        for collection in self._unflushed:
            self._shards[collection].flush()
        self._unflushed.clear()

    def count(self, collection: str) -> int:
        if collection not in self._shards and not (self._folder / collection).exists():
            return 0
        return self._shard(collection).info().points_count

    def close(self) -> None:
        self.flush()
        while self._shards:
            self._shards.popitem()[1].close()
        self._lock.release()

    def _search(
        self, collection: str, space: Space, queries: Array, limit: int, among: Selection
    ) -> list[list[tuple[UUID, float]]]:
        allowed = _filter(among) if among != Selection() else None
        params = edge.SearchParams(exact=among.segments is not None)
        requests = [
            edge.QueryRequest(
                limit,
                query=edge.Query.Nearest(_vector(space, row), using=VECTOR),
                filter=allowed,
                params=params,
            )
            for row in queries
        ]
        batches = self._shard(collection).query_batch(edge.QueryBatchRequest(requests))
        return [[(cast(UUID, point.id), point.score) for point in batch] for batch in batches]

    def _fetch(
        self, collection: str, among: Selection, sample: int | None
    ) -> list[tuple[UUID, object]]:
        request = edge.QueryRequest(
            sample or min(ALL_POINTS, self.count(collection)),
            query=edge.Sample.Random if sample else None,
            filter=_filter(among),
            with_vector=True,
        )
        points: list[Any] = self._shard(collection).query(request)
        return [(point.id, point.vector[VECTOR]) for point in points]

    def _shard(self, collection: str) -> edge.EdgeShard:
        if collection not in self._shards:
            self._shards[collection] = edge.EdgeShard.load(str(self._folder / collection))
        return self._shards[collection]

    def _update(self, collection: str, operation: edge.UpdateOperation) -> None:
        self._shard(collection).update(operation)
        self._unflushed.add(collection)

    def _create(self, collection: str, space: Space) -> None:
        """Made aside and renamed, so that a crash leaves no half-made shard."""
        folder = self._folder / UNFINISHED
        folder.mkdir(exist_ok=True)
        shard = edge.EdgeShard.create(str(folder), _config(space))
        for field in ("object", "segment"):
            schema = edge.IntegerIndexParams(lookup=True, range=False)
            shard.update(edge.UpdateOperation.create_field_index(field, schema))
        shard.flush()
        shard.close()
        folder.rename(self._folder / collection)


def _config(space: Space) -> edge.EdgeConfig:
    dense, sparse = {}, {}
    if space.distance == "sparse":
        sparse[VECTOR] = edge.EdgeSparseVectorParams()
    else:
        dense[VECTOR] = edge.EdgeVectorParams(
            space.size,
            getattr(edge.Distance, space.distance.title()),
            on_disk=True,
            datatype=getattr(edge.VectorStorageDatatype, space.dtype.title()),
        )
    # Feature files are the log: whatever was not flushed is stored from them again.
    return edge.EdgeConfig(dense, sparse, max_search_threads=1, wal_enabled=False)


def _vector(space: Space, row: Array) -> Any:
    return edge.SparseVector(*sparse_entries(row)) if space.distance == "sparse" else row.tolist()


def _filter(among: Selection) -> edge.Filter:
    def any_of(field: str, values: Collection[int]) -> Any:
        return edge.FieldCondition(field, match=edge.MatchAny(list(values)))

    required = {"object": among.objects, "segment": among.segments}
    return edge.Filter(
        must=[any_of(field, values) for field, values in required.items() if values is not None],
        must_not=[any_of("object", among.without_objects)] if among.without_objects else None,
    )
