"""Retrieval metrics, each from 0 to 1.

Precision, recall, MRR, MAP and NDCG follow section 7.1 of Gasser's thesis, with two corrections:
its equation 7.1 swaps precision and recall, and its ideal order ignores what was not returned.
The others are those of the Princeton Shape Benchmark (Shilane and others, 2004).
"""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from suchlike.vectors import Array

TOP_GRADE = 3
RELEVANT_GRADE = 2
"""The least grade that counts where a metric knows only relevant and irrelevant."""
CUTOFFS = (1, 5, 10)
E_MEASURE_DEPTH = 32
RECALL_STEPS = 20


class Ranking:
    """One query's results, judged. A relevant item that was not returned counts as missed."""

    def __init__(self, found: ArrayLike, known: ArrayLike) -> None:
        """The grades of the results in order, and of all judged items, returned or not."""
        self.grades = np.asarray(found, np.int8)
        self.ideal = np.sort(np.asarray(known, np.int8))[::-1]
        self.ranks = np.flatnonzero(self.grades >= RELEVANT_GRADE) + 1
        self.relevant = int(np.count_nonzero(self.ideal >= RELEVANT_GRADE))
        if not self.relevant:
            raise ValueError("a query without a relevant item cannot be scored")

    @classmethod
    def of(cls, results: Iterable[Hashable], truth: Mapping[Any, int] | Collection[Any]) -> Self:
        """`truth` gives each item's grade, or just the relevant items. A repeat counts once."""
        grades = truth if isinstance(truth, Mapping) else dict.fromkeys(truth, TOP_GRADE)
        return cls([grades.get(item, 0) for item in dict.fromkeys(results)], list(grades.values()))

    def hits(self, k: int) -> int:
        return int(np.count_nonzero(self.ranks <= k))

    def success(self, k: int) -> float:
        """Whether anything relevant is among the first k. At 1, this is "nearest neighbour"."""
        return float(self.hits(k) > 0)

    def precision(self, k: int) -> float:
        return self.hits(k) / k

    def recall(self, k: int) -> float:
        return self.hits(k) / self.relevant

    def reciprocal_rank(self) -> float:
        return 1 / int(self.ranks[0]) if len(self.ranks) else 0.0

    def average_precision(self) -> float:
        return float(self._precisions().sum() / self.relevant)

    def ndcg(self, k: int | None = None) -> float:
        def gain(grades: Array) -> float:
            return float(np.sum(grades / np.log2(np.arange(len(grades)) + 2)))

        return gain(self.grades[:k]) / gain(self.ideal[:k])

    def tier(self, n: int) -> float:
        """Recall within n times as many results as there are relevant items."""
        return self.recall(n * self.relevant)

    def e_measure(self) -> float:
        """The harmonic mean of precision and recall in the first 32 results."""
        return 2 * self.hits(E_MEASURE_DEPTH) / (E_MEASURE_DEPTH + self.relevant)

    def dcg(self) -> float:
        """Princeton's variant: no grades, and the first two ranks are both worth 1."""

        def gain(ranks: Array) -> float:
            return float(np.sum(1 / np.log2(np.maximum(ranks, 2))))

        return gain(self.ranks) / gain(np.arange(self.relevant) + 1)

    def curve(self) -> Array:
        """At each recall of 0, 0.05, ... 1, the best precision with that much recall or more."""
        precisions = np.zeros(self.relevant)
        precisions[: len(self.ranks)] = self._precisions()
        best = np.maximum.accumulate(precisions[::-1])[::-1]
        needed = np.ceil(np.arange(RECALL_STEPS + 1) * self.relevant / RECALL_STEPS).astype(int)
        curve: Array = best[np.maximum(needed - 1, 0)]
        return curve

    def metrics(self, limit: int | None = None) -> dict[str, float]:
        """Every metric, under the name of its mean. `limit` is how many results were asked for."""
        return {
            "map": self.average_precision(),
            "mrr": self.reciprocal_rank(),
            "ndcg": self.ndcg(limit),
            **{f"precision_at_{k}": self.precision(k) for k in CUTOFFS},
            **{f"recall_at_{k}": self.recall(k) for k in CUTOFFS},
            **{f"success_at_{k}": self.success(k) for k in CUTOFFS},
            "nearest_neighbour": self.success(1),
            "first_tier": self.tier(1),
            "second_tier": self.tier(2),
            "e_measure": self.e_measure(),
            "dcg": self.dcg(),
        }

    def _precisions(self) -> Array:
        """The precision at each relevant result."""
        precisions: Array = (np.arange(len(self.ranks)) + 1) / self.ranks
        return precisions


def summarise(rankings: Sequence[Ranking], limit: int | None = None) -> dict[str, float]:
    """The mean of every metric over one or more queries."""
    each = [ranking.metrics(limit) for ranking in rankings]
    return {name: sum(metrics[name] for metrics in each) / len(each) for name in each[0]}
