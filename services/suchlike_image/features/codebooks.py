"""Visual words by k-means, and the trained arrays that ship."""

from functools import cache
from pathlib import Path

import numpy as np

from suchlike.vectors import Array

SHIPPED = Path(__file__).with_name("trained")
ROUNDS = 20


@cache
def shipped(name: str) -> dict[str, Array]:
    """Written by `python -m suchlike_image.training`."""
    with np.load(SHIPPED / f"{name}.npz") as arrays:
        return {part: values.astype(np.float32) for part, values in arrays.items()}


def squared_distances(rows: Array, others: Array) -> Array:
    squares = (rows**2).sum(axis=1)[:, None] + (others**2).sum(axis=1)
    return np.asarray(squares - 2 * rows @ others.T).clip(0)


def nearest_words(rows: Array, words: Array) -> Array:
    closeness = rows @ words.T
    closeness -= (words**2).sum(axis=1) / 2
    return np.asarray(closeness.argmax(axis=1))


def k_means(rows: Array, count: int) -> Array:
    """The same words each time. SciPy's and OpenCV's take many times as long."""
    words = np.random.default_rng(0).choice(rows, count, replace=False)
    for _ in range(ROUNDS):
        nearest = nearest_words(rows, words)
        sums = np.stack([np.bincount(nearest, column, count) for column in rows.T], axis=1)
        members = np.bincount(nearest, minlength=count)[:, None]
        words = np.where(members > 0, sums / members.clip(1), words).astype(np.float32)
    return words
