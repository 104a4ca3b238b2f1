"""A sealed shard's index: its coarse rows in a Qdrant shard, with ids in order of cell."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import qdrant_edge as edge

from suchlike import heap
from suchlike.store import Space, as_distances, shards
from suchlike.store.coarse import Cells, Shortening, Vocabulary, coarse_rows, coarse_space
from suchlike.vectors import Array, ranges

CELL = "cell"
SCAN_ADVANTAGE = 3
"""Qdrant scans a whole shard this many times faster, row for row, than some of its cells."""
SEGMENT_ROWS, SEGMENT_BYTES = 600_000, 320 << 20
"""Qdrant builds a segment in about 800 bytes a row and up to seven times the rows' own size.
Each further segment slows a lookup by a twentieth, but one of sparse rows costs a whole lookup."""


def build_index(folder: Path, space: Space, values: Array) -> None:
    coarse, sparse = coarse_space(space), space.distance == "sparse"
    shortening = None if sparse or coarse == space else Shortening.fit(values, coarse.size)
    fitted = vars(shortening) if shortening else {}
    if sparse:
        rows, order, numbers = values, np.arange(len(values)), None
        fitted = vars(Vocabulary.fit(values))
    else:
        rows = coarse_rows(space, shortening, values, stored=True)
        cells, order = Cells.fit(rows)
        fitted = fitted | vars(cells)
        numbers = np.repeat(np.arange(len(cells.centres)), np.diff(cells.starts))

    fields = () if sparse else (CELL,)
    shard = shards.create(folder / "qdrant", coarse, fields, sealed=True, rough=bool(shortening))
    count = math.ceil(max(len(rows) / SEGMENT_ROWS, rows.nbytes / SEGMENT_BYTES))
    for segment in np.array_split(np.arange(len(order)), count):
        for ids in np.array_split(segment, len(segment) // shards.POINTS_PER_WRITE + 1):
            batch = coarse_rows(space, None, rows[order[ids]], stored=True)
            points = [
                edge.Point(
                    point,
                    {shards.VECTOR: shards.vector(coarse, row)},
                    None if numbers is None else {CELL: int(numbers[point])},
                )
                for point, row in zip(ids.tolist(), batch, strict=True)
            ]
            shard.update(edge.UpdateOperation.upsert_points(points))
        shard.optimize()
        shard.flush()
        shard.close()  # Only then does it let go of what it built.
        heap.trim()
        shard = edge.EdgeShard.load(str(folder / "qdrant"))
    shard.close()
    np.savez(folder / "fitted.npz", **fitted)
    np.save(folder / "places.npy", order.astype(np.uint32))
    np.save(folder / "ids.npy", np.argsort(order).astype(np.uint32))


class CellIndex:
    """It speaks of rows by their places in the sealed shard."""

    def __init__(self, folder: Path, space: Space) -> None:
        self._space, self._coarse = space, coarse_space(space)
        self.is_exact = self._coarse is space
        """Its distances are the true ones."""
        with shards.loading(folder.parent.parent.name), np.load(folder / "fitted.npz") as fitted:
            self._cells = _restored(Cells, fitted)
            self._shortening = _restored(Shortening, fitted)
            self._vocabulary = _restored(Vocabulary, fitted)
            self._places, self._ids = (
                np.asarray(np.load(folder / f"{name}.npy", "r")) for name in ("places", "ids")
            )
            self._shard = edge.EdgeShard.load(str(folder / "qdrant"))
        shards.start_caching(folder / "qdrant")

    def close(self) -> None:
        self._shard.close()

    def remove(self, places: Array) -> None:
        self._shard.update(edge.UpdateOperation.delete_points(self._ids[places].tolist()))
        self._shard.flush()

    def mask(self, places: Array, allowed: bool) -> Array:
        """For `nearest`: only those rows, or all but those."""
        mask = np.full(len(self._ids), not allowed)
        mask[self._ids[places]] = allowed
        return mask

    def nearest(
        self, queries: Array, limit: int, mask: Array | None, reach: int
    ) -> tuple[Array, Array, Array]:
        """The query row, the place and the distance of each neighbour."""
        queries = self._vocabulary(queries) if self._vocabulary else queries
        rows = coarse_rows(self._space, self._shortening, queries, stored=False)
        requests = [
            shards.request(self._coarse, row, limit, allowed)
            for row, allowed in zip(rows, self._filters(rows, mask, reach), strict=True)
        ]
        batches: list[list[Any]] = self._shard.query_batch(edge.QueryBatchRequest(requests))
        ids = np.array([point.id for batch in batches for point in batch], int)
        scores = [point.score for batch in batches for point in batch]
        asked = np.repeat(np.arange(len(batches)), [len(batch) for batch in batches])
        return asked, self._places[ids].astype(int), as_distances(self._coarse, scores)

    def _filters(self, rows: Array, mask: Array | None, reach: int) -> list[edge.Filter | None]:
        total = len(self._ids) if mask is None else np.count_nonzero(mask)
        if not self._cells or total <= SCAN_ADVANTAGE * reach:
            return [None if mask is None else _filter(np.arange(len(mask)), mask, None)] * len(rows)
        starts = self._cells.starts
        whole = np.diff(starts)
        sizes = whole if mask is None else np.add.reduceat(mask, starts[:-1], dtype=np.int32)
        filters: list[edge.Filter | None] = []
        for cells in self._cells.nearest(rows, sizes, reach):
            # Qdrant is a quarter slower with one `MatchAny`.
            inside: list[Any] = [
                edge.FieldCondition(CELL, match=edge.MatchValue(cell)) for cell in cells.tolist()
            ]
            if mask is None or np.array_equal(sizes[cells], whole[cells]):
                filters.append(edge.Filter(should=inside))
            else:
                ids = ranges(starts[cells], starts[cells + 1])
                filters.append(_filter(ids, mask[ids], inside))
        return filters


def _restored[T](part: type[T], fitted: Mapping[str, Array]) -> T | None:
    names = part.__annotations__
    return part(*(fitted[name] for name in names)) if names.keys() <= fitted.keys() else None


def _filter(ids: Array, allowed: Array, inside: list[Any] | None) -> edge.Filter:
    """Those that are allowed of the ids, which are all that `inside` admits."""
    if allowed.all():
        return edge.Filter(should=inside)
    if allowed.mean() < 0.6:
        return edge.Filter(must=[edge.HasIdCondition(set(ids[allowed].tolist()))])
    return edge.Filter(should=inside, must_not=[edge.HasIdCondition(set(ids[~allowed].tolist()))])
