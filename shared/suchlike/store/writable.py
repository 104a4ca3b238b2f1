"""The shard that takes a collection's new rows. Qdrant scans it exactly."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, cast
from uuid import UUID

import numpy as np
import qdrant_edge as edge

from suchlike.errors import Unavailable
from suchlike.store import Selection, Space, payloads, point_ids, points_of, shards
from suchlike.store.shards import POINTS_PER_WRITE, VECTOR
from suchlike.vectors import Array, Points

MOST_LOST_OPERATIONS = 50_000


def create_writable(folder: Path, space: Space) -> None:
    shard = shards.create(folder, space, ("object", "segment"), sealed=False)
    shard.flush()
    shard.close()


class WritableShard:
    def __init__(self, folder: Path) -> None:
        with shards.loading(folder.name):
            self._shard = edge.EdgeShard.load(str(folder))
        self._changed = False

    @property
    def count(self) -> int:
        return self._shard.info().points_count

    def add(self, space: Space, points: Points, values: Array) -> None:
        entries = list(zip(point_ids(points), values, payloads(points), strict=True))
        for start in range(0, len(entries), POINTS_PER_WRITE):
            batch = [
                edge.Point(point, {VECTOR: shards.vector(space, row)}, payload)
                for point, row, payload in entries[start : start + POINTS_PER_WRITE]
            ]
            self._update(edge.UpdateOperation.upsert_points(batch))

    def remove(self, objects: Collection[int]) -> None:
        theirs = _filter(Selection(objects=objects))
        # Edge skips a write to a point that a later operation wrote, and a kill in mid-flush sets
        # its count of operations back. Each try advances that count.
        for _ in range(MOST_LOST_OPERATIONS):
            if not theirs or not self._shard.count(edge.CountRequest(True, theirs)):
                return
            self._update(edge.UpdateOperation.delete_points_by_filter(theirs))
        raise Unavailable("A collection takes no deletions. Run `suchlike rebuild`.")

    def flush(self) -> None:
        if self._changed:
            self._shard.flush()
        self._changed = False

    def close(self) -> None:
        self._shard.close()

    def census(self, among: Selection) -> dict[int, int]:
        request = edge.FacetRequest("object", max(self.count, 1), True, _filter(among))
        return {cast(int, hit.value): hit.count for hit in self._shard.facet(request) if hit.count}

    def search(
        self, space: Space, queries: Array, limit: int, among: Selection
    ) -> list[list[tuple[UUID, float]]]:
        allowed = _filter(among)
        requests = [shards.request(space, row, limit, allowed) for row in queries]
        batches = self._shard.query_batch(edge.QueryBatchRequest(requests))
        return [[(cast(UUID, point.id), point.score) for point in batch] for batch in batches]

    def fetch(self, among: Selection, sample: int | None) -> list[tuple[UUID, object]]:
        request = edge.QueryRequest(
            sample or max(self.count, 1),
            query=edge.Sample.Random if sample else None,
            filter=_filter(among),
            with_vector=True,
        )
        points: list[Any] = self._shard.query(request)
        return [(point.id, point.vector[VECTOR]) for point in points]

    def contents(self, space: Space) -> tuple[Points, Array]:
        ids, parts, offset = [], [], None
        while True:
            request = edge.ScrollRequest(offset, POINTS_PER_WRITE, None, False, True)
            records, offset = self._shard.scroll(request)
            ids += [cast(UUID, record.id) for record in records]
            parts.append(_rows(space, [cast(Any, record.vector)[VECTOR] for record in records]))
            if offset is None:
                return points_of(ids), np.concatenate(parts)

    def _update(self, operation: edge.UpdateOperation) -> None:
        self._shard.update(operation)
        self._changed = True


def _rows(space: Space, vectors: list[Any]) -> Array:
    if space.distance != "sparse":
        return np.array(vectors, space.dtype)
    rows = np.zeros((len(vectors), space.size, 2), np.float32)
    for row, vector in zip(rows, vectors, strict=True):
        indices = vector.indices
        row[: len(indices)].T[:] = indices, vector.values
    return rows


def _filter(among: Selection) -> edge.Filter | None:
    def any_of(field: str, values: Collection[int]) -> Any:
        return edge.FieldCondition(field, match=edge.MatchAny(list(values)))

    required = {"object": among.objects, "segment": among.segments}
    must = [any_of(field, values) for field, values in required.items() if values is not None]
    must_not = [any_of("object", among.without_objects)] if among.without_objects else None
    return edge.Filter(must=must, must_not=must_not) if must or must_not else None
