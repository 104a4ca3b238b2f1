"""k-means, for visual words and for the cells of an index."""

import numpy as np

from suchlike.vectors import Array


def squared_distances(rows: Array, others: Array) -> Array:
    squares = (rows**2).sum(axis=1)[:, None] + (others**2).sum(axis=1)
    return np.asarray(squares - 2 * rows @ others.T).clip(0)


def closeness(rows: Array, centres: Array) -> Array:
    """Rows x centres. For any one row, the nearer a centre, the greater."""
    products: Array = rows @ centres.T
    products -= np.einsum("ij,ij->i", centres, centres) / 2
    return products


def nearest_centres(rows: Array, centres: Array) -> Array:
    return np.asarray(closeness(rows, centres).argmax(axis=1))


def k_means(rows: Array, count: int, rounds: int = 20) -> Array:
    """The same centres each time. SciPy's and OpenCV's take many times as long."""
    centres = np.random.default_rng(0).choice(rows, count, replace=False)
    columns = np.ascontiguousarray(rows.T, float)
    for _ in range(rounds):
        nearest = nearest_centres(rows, centres)
        sums = np.stack([np.bincount(nearest, column, count) for column in columns], axis=1)
        members = np.bincount(nearest, minlength=count)[:, None]
        centres = np.where(members > 0, sums / members.clip(1), centres).astype(np.float32)
    return centres
