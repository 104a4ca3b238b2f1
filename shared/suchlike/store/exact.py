"""Exact distances to rows that are already chosen, such as a lookup's candidates."""

from collections.abc import Callable

import numpy as np

from suchlike.store import Space, summed_entries
from suchlike.vectors import Array

NUMBERS_AT_ONCE = 1 << 18
"""Few enough to stay in the processor's cache."""
SIEVE = 1 << 18


def widened(rows: Array) -> Array:
    """A copy as float32, of finite numbers. NumPy converts float16 at a quarter of this speed."""
    if rows.dtype != np.float16:
        return rows.astype(np.float32)
    bits = rows.view(np.int16).astype(np.int32)
    bits <<= 13
    bits &= ~0x7000_0000  # What the sign spread into the exponent.
    floats = bits.view(np.float32)
    floats *= 2.0**112  # The difference between the exponents' biases.
    return floats


def normalised(space: Space, rows: Array) -> Array:
    """As float32, and at length 1 if only their direction counts."""
    floats = widened(rows)
    if space.distance == "cosine":
        floats /= np.sqrt(np.einsum("ij,ij->i", floats, floats)).clip(1e-12)[:, None]
    return floats


def distances(space: Space, queries: Array, read: Callable[[Array], Array], places: Array) -> Array:
    """Queries x places. A sparse row that shares nothing with a query is infinitely far."""
    step = max(NUMBERS_AT_ONCE // space.size, 1)
    found = np.empty((len(queries), len(places)), np.float32)
    measure = _sparse if space.distance == "sparse" else _dense
    for start in range(0, len(places), step):
        found[:, start : start + step] = measure(space, queries, read(places[start : start + step]))
    return found


def least(found: Array, limit: int) -> tuple[Array, Array]:
    """The row and the column of each row's `limit` least finite entries."""
    if limit < found.shape[1]:
        columns = np.argpartition(found, limit - 1, axis=1)[:, :limit]
    else:
        columns = np.broadcast_to(np.arange(found.shape[1]), found.shape)
    rows, kept = np.nonzero(np.isfinite(np.take_along_axis(found, columns, axis=1)))
    return rows, columns[rows, kept]


def _dense(space: Space, queries: Array, rows: Array) -> Array:
    asked, held = normalised(space, queries), widened(rows)
    if space.distance == "cosine":
        return np.asarray(1 - asked @ held.T)
    if space.distance == "manhattan":
        return np.array([np.abs(held - query) @ np.ones(space.size, np.float32) for query in asked])
    # Around the queries, or rounding would swamp the distance between near twins.
    middle = asked.mean(axis=0)
    asked -= middle
    held -= middle
    squares = np.einsum("ij,ij->i", held, held) - 2 * asked @ held.T
    squares += np.einsum("ij,ij->i", asked, asked)[:, None]
    return np.asarray(np.sqrt(squares.clip(0)))


def _sparse(space: Space, queries: Array, rows: Array) -> Array:
    indices, weights = rows[..., 0].astype(np.int32).ravel(), rows.reshape(-1, 2)[:, 1]
    products = []
    for query in queries:
        asked, shares = summed_entries(query)
        # Few entries are shared, and a sieve finds those far sooner than a search of all.
        sieve = np.zeros(SIEVE, bool)
        sieve[asked % SIEVE] = True
        likely = np.flatnonzero(sieve.take(indices & (SIEVE - 1)))
        partners = np.searchsorted(asked, indices[likely]).clip(max=len(asked) - 1)
        shared = weights[likely] * shares[partners] * (asked[partners] == indices[likely])
        products.append(np.bincount(likely // space.size, shared, len(rows)))
    return np.where(np.array(products) != 0, 1 - np.array(products), np.inf)
