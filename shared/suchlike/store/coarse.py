"""The rough form in which Qdrant searches a sealed shard: short rows, sorted into cells.

A lookup scans only the cells nearest to the query (an inverted file: Sivic and Zisserman, 2003).
Cells take a fortieth of the time to build that an HNSW graph does, and as they are ranges of ids,
any filter can be applied to them beforehand.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from suchlike.clusters import closeness, k_means
from suchlike.store import Space
from suchlike.store.exact import normalised
from suchlike.vectors import Array

WIDEST_WHOLE, WIDEST_SHORT = 128, 256
"""Rows of floats that are wider than the first are shortened, to bytes."""
SPARSE_INDICES, BUCKETS = 1 << 24, 1_048_573
"""Sparse indices are folded onto the second, since Qdrant loads a table of all that occur."""
FITTING_ROWS = 8192
CELL_ROWS, EXAMPLES_EACH, ROUNDS = 192, 48, 8
REGIONS_TRIED = 3
ROWS_AT_ONCE = 4096


def coarse_space(space: Space) -> Space:
    """The same space, if Qdrant holds the rows as they are."""
    if space.distance == "sparse":
        return Space(space.size, "sparse", "float32")
    if space.size <= WIDEST_WHOLE or space.dtype == "uint8" or space.distance == "manhattan":
        return space
    return Space(min(space.size // 64 * 32, WIDEST_SHORT), "euclid", "uint8")


def folded(rows: Array) -> Array:
    return np.stack([rows[..., 0] % BUCKETS, rows[..., 1]], axis=-1)


@dataclass(frozen=True)
class Vocabulary:
    """The indices that sparse rows use. A query's others would only meet what folding added."""

    bits: Array

    @classmethod
    def fit(cls, rows: Array) -> Vocabulary:
        used = np.zeros(SPARSE_INDICES, bool)
        for batch in _batches(rows):
            used[batch[..., 0].astype(np.int32)] = True
        return cls(np.packbits(used, bitorder="little"))

    def __call__(self, rows: Array) -> Array:
        """With a weight of 0 for all other indices."""
        indices = rows[..., 0].astype(np.int32)
        used = self.bits[indices >> 3] >> (indices & 7) & 1
        return np.stack([rows[..., 0], rows[..., 1] * used], axis=-1)


@dataclass(frozen=True)
class Shortening:
    """Keeps a row's principal components, and the length of the rest as one more.

    A query has 0 there, so that its distance to a row errs only by the product of their rests.
    """

    mean: Array
    axes: Array
    turn: Array
    """A random rotation, scaled to bytes. It gives each byte a like share of the variance."""

    @classmethod
    def fit(cls, rows: Array, size: int) -> Shortening:
        sample = _sample(rows, FITTING_ROWS)
        centred = sample - (mean := sample.mean(axis=0))
        axes = np.linalg.eigh(centred.T @ centred)[1][:, 1 - size :]
        rotation = np.linalg.qr(np.random.default_rng(0).standard_normal((size, size)))[0]
        spread = math.sqrt((centred**2).sum() / len(centred) / size) or 1.0
        # Six standard deviations fit.
        return cls(mean, axes, (rotation * (128 / 6 / spread)).astype(np.float32))

    def __call__(self, rows: Array, stored: bool) -> Array:
        centred = rows.astype(np.float32) - self.mean
        along = centred @ self.axes
        rest = np.sqrt(((centred**2).sum(axis=1) - (along**2).sum(axis=1)).clip(0)) * stored
        short: Array = np.column_stack([along, rest]) @ self.turn + 128.5
        return short.clip(0, 255).astype(np.uint8)


@dataclass(frozen=True)
class Cells:
    centres: Array
    starts: Array
    """Cell `i` holds the ids from `starts[i]` up to `starts[i + 1]`."""

    @classmethod
    def fit(cls, rows: Array) -> tuple[Cells, Array]:
        """The cells, and the rows' places in order of cell.

        Regions are found first and then divided, which costs the root of what one k-means would.
        """
        count = math.ceil(math.sqrt(len(rows) / CELL_ROWS))
        regions = k_means(_sample(rows, 4 * EXAMPLES_EACH * count), count, ROUNDS)
        ranks = (np.argsort(-closeness(part, regions)) for part in _parts(rows))
        near = np.concatenate([ranked[:, :REGIONS_TRIED].astype(np.int32) for ranked in ranks])
        cells, best, first = np.zeros(len(rows), int), np.full(len(rows), -np.inf, np.float32), 0
        for region in np.unique(near[:, 0]):
            own = np.flatnonzero(near[:, 0] == region)
            count = math.ceil(len(own) / CELL_ROWS)
            examples = rows[_spread(own, EXAMPLES_EACH * count)].astype(np.float32)
            centres = k_means(examples, count, ROUNDS)
            # A row near a border may belong in a cell of the region next door.
            for places in _batches(np.flatnonzero((near == region).any(axis=1))):
                close = closeness(rows[places].astype(np.float32), centres)
                nearer = close.max(axis=1) > best[places]
                best[places[nearer]] = close[nearer].max(axis=1)
                cells[places[nearer]] = first + close[nearer].argmax(axis=1)
            first += count
        order = np.argsort(cells, kind="stable")
        starts = np.append(np.unique(cells[order], return_index=True)[1], len(rows))
        means = [
            rows[part].mean(axis=0, dtype=np.float32) for part in np.split(order, starts[1:-1])
        ]
        return cls(np.array(means), starts), order

    def nearest(self, queries: Array, sizes: Array, reach: int) -> list[Array]:
        """For each query, its nearest cells, until their `sizes` add up to `reach`."""
        held = np.count_nonzero(sizes)
        most = min(2 * reach * held // sizes.sum() + 8, held)
        close = closeness(queries.astype(np.float32), self.centres)
        close[:, sizes == 0] = -np.inf
        cells = np.argpartition(close, -most, axis=1)[:, -most:]
        cells = np.take_along_axis(cells, np.argsort(-np.take_along_axis(close, cells, 1)), 1)
        counts = (sizes[cells].cumsum(axis=1) < reach).sum(axis=1) + 1
        return [row[:count] for row, count in zip(cells, counts, strict=True)]


def coarse_rows(space: Space, shortening: Shortening | None, rows: Array, stored: bool) -> Array:
    if space.distance == "sparse":
        return folded(rows)
    if shortening:
        return np.concatenate(
            [shortening(normalised(space, part), stored) for part in _batches(rows)]
        )
    return rows if stored or space.dtype == "uint8" else normalised(space, rows)


def _spread(items: Array, count: int) -> Array:
    kept = np.random.default_rng(0).choice(len(items), min(count, len(items)), replace=False)
    return np.asarray(items[np.sort(kept)])


def _sample(rows: Array, count: int) -> Array:
    return _spread(rows, count).astype(np.float32)


def _batches(items: Array) -> Iterator[Array]:
    return (items[start : start + ROWS_AT_ONCE] for start in range(0, len(items), ROWS_AT_ONCE))


def _parts(rows: Array) -> Iterator[Array]:
    return (batch.astype(np.float32) for batch in _batches(rows))
