"""Fits category weights by coordinate ascent on MAP (Metzler and Croft, 2007).

Each category is searched alone once, and mixes are tried on those scores. That only approximates
fusion, which works per segment, so the weights are then judged by real searches of other queries.
"""

import random
from collections.abc import Mapping, Sequence

import numpy as np

from suchlike.api import Hit
from suchlike.vectors import Array
from suchlike_gateway.evaluation.metrics import Ranking

STEPS = (0, 0.03, 0.1, 0.25, 0.5, 1, 2, 4, 10)
"""The weights to try, as multiples of the largest at the start."""
MAX_ROUNDS = 4
LEAST_GAIN = 0.002
"""In MAP. Smaller gains are mostly chance."""


class Example:
    """One query's scores, with a row for each object found and a column for each category."""

    def __init__(self, hits: Sequence[Sequence[Hit]], grades: Mapping[str, int]) -> None:
        # In order of id, which is a hash, so that ties favour no category.
        found = sorted({hit.id for column in hits for hit in column})
        rows = {key: row for row, key in enumerate(found)}
        self._scores = np.zeros((len(rows), len(hits)), np.float32)
        self._verified = np.zeros_like(self._scores)
        for column, listed in enumerate(hits):
            # What a category did not return scores no more than its last result.
            self._scores[:, column] = listed[-1].score if listed else 0
            for hit in listed:
                self._scores[rows[hit.id], column] = hit.score
                self._verified[rows[hit.id], column] = hit.score * hit.verified
        self._grades = np.array([grades.get(key, 0) for key in found], np.int8)
        self._known = np.array(list(grades.values()), np.int8)

    def average_precision(self, weights: Array, limit: int) -> float:
        verified = self._verified[:, weights > 0].max(axis=1)
        order = np.lexsort((-(self._scores @ weights), -verified))
        return Ranking(self._grades[order[:limit]], self._known).average_precision()


def split[T](items: Sequence[T], groups: Sequence[tuple[str, ...]]) -> tuple[list[T], list[T]]:
    """Two halves, the same each time, with every group as evenly divided as it can be."""
    order = random.Random(0).sample(range(len(items)), len(items))
    order.sort(key=groups.__getitem__)
    return [items[i] for i in order[::2]], [items[i] for i in order[1::2]]


def fit(examples: Sequence[Example], start: Sequence[float], limit: int) -> list[float]:
    """A weight for each column. It leaves `start` only for a gain."""

    def quality(weights: Array) -> float:
        return float(np.mean([example.average_precision(weights, limit) for example in examples]))

    weights = np.array(start if any(start) else np.ones(len(start)), float)
    best, steps = quality(weights), np.multiply(STEPS, weights.max())
    for _ in range(MAX_ROUNDS):
        before = best
        for column in np.eye(len(weights), dtype=bool):
            trials = [np.where(column, step, weights) for step in steps]
            trials = [trial for trial in trials if trial.any()]
            qualities = [quality(trial) for trial in trials]
            if max(qualities) > best + LEAST_GAIN:
                best, weights = max(qualities), trials[int(np.argmax(qualities))]
        if best == before:
            break
    return [float(f"{weight:.6g}") for weight in weights]
