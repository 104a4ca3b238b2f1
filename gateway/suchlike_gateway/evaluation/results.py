"""What an evaluation found, arranged for the terminal, the report and JSON."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from math import sqrt
from statistics import mean, stdev

from suchlike.api import Failure, Object
from suchlike_gateway.evaluation.judge import Answer
from suchlike_gateway.evaluation.metrics import Ranking, summarise

Figures = dict[str, float]

HEADINGS = {
    "queries": "Queries",
    "map": "MAP",
    "mrr": "MRR",
    "ndcg": "NDCG",
    "precision_at_5": "P@5",
    "precision_at_10": "P@10",
    "recall_at_5": "R@5",
    "recall_at_10": "R@10",
    "nearest_neighbour": "NN",
    "first_tier": "FT",
    "second_tier": "ST",
    "e_measure": "E",
    "dcg": "DCG",
}
LEGEND = (
    "P@k and R@k: precision and recall in the first k. NN: nearest neighbour, or P@1. "
    "FT and ST: first and second tier. E: E-measure."
)


@dataclass(frozen=True)
class Tuning:
    fitted_on: int
    before: list[Ranking]
    """The held-out queries under the weights that were in force."""
    current: dict[str, float]
    """Keyed as the `weights` setting is, like `fitted`."""
    fitted: dict[str, float]


@dataclass(frozen=True)
class Evaluation:
    answers: list[Answer]
    """After tuning, only the held-out queries, under the fitted weights."""
    alone: dict[str, list[Ranking]]
    """By category."""
    objects: dict[str, Object]
    limit: int
    tuning: Tuning | None
    skipped: list[Failure]
    notes: list[str]

    @property
    def rankings(self) -> list[Ranking]:
        return [answer.ranking for answer in self.answers]

    @cached_property
    def overall(self) -> Figures:
        return self._figures(self.rankings)

    @cached_property
    def classes(self) -> dict[str, Figures]:
        """Worst first. Queries without a label are grouped by their type."""
        groups = defaultdict(list)
        for answer in self.answers:
            groups[answer.case.label or f"({answer.term})"].append(answer.ranking)
        figures = {label: self._figures(rankings) for label, rankings in groups.items()}
        return dict(sorted(figures.items(), key=lambda entry: entry[1]["map"]))

    @cached_property
    def categories(self) -> dict[str, Figures]:
        """Best first."""
        figures = {name: self._figures(rankings) for name, rankings in self.alone.items()}
        return dict(sorted(figures.items(), key=lambda entry: -entry[1]["map"]))

    def tables(self) -> dict[str, dict[str, Figures]]:
        """Rows of figures, under the heading of their first column."""
        overall = {"All queries": self.overall}
        if self.tuning:
            overall = {"Current weights": self._before(self.tuning), "Tuned weights": self.overall}
        tables = {"Overall": overall, "Category alone": self.categories}
        if len(self.classes) > 1:
            tables["Class"] = self.classes
        return {title: rows for title, rows in tables.items() if rows}

    def advice(self, tuning: Tuning) -> tuple[str, str]:
        """A verdict on the tuning, and the settings to keep, as TOML."""
        verdict = (
            f"Weights fitted on {tuning.fitted_on} queries give a MAP of {self.overall['map']:.3f} "
            f"on the other {len(self.answers)}, against {self._before(tuning)['map']:.3f} before. "
        )
        if self._improved(tuning):
            if self._could_be_chance(tuning):
                verdict += "With so few queries, a gain of that size could be chance. "
            verdict += "To keep them, put this in your settings file:"
        else:
            verdict += "That is no gain, so keep the weights that you searched with:"
        lines = [f"{key} = {weight:g}" for key, weight in self._to_keep(tuning).items()]
        return verdict, "\n".join(["[weights]", *lines])

    def as_json(self) -> dict[str, object]:
        tuning = self.tuning and {
            "fitted_on": self.tuning.fitted_on,
            "before": self._before(self.tuning),
            "improved": self._improved(self.tuning),
            "fitted": self.tuning.fitted,
            "weights": self._to_keep(self.tuning),
        }
        return self.overall | {
            "limit": self.limit,
            "classes": self.classes,
            "categories": self.categories,
            "tuning": tuning,
            "skipped": self.skipped,
            "notes": self.notes,
        }

    def _figures(self, rankings: list[Ranking]) -> Figures:
        return {"queries": len(rankings)} | summarise(rankings, self.limit)

    def _before(self, tuning: Tuning) -> Figures:
        return self._figures(tuning.before)

    def _improved(self, tuning: Tuning) -> bool:
        return self.overall["map"] > self._before(tuning)["map"]

    def _could_be_chance(self, tuning: Tuning) -> bool:
        """Whether the mean gain is within two standard errors of none."""
        gains = [
            after.average_precision() - before.average_precision()
            for after, before in zip(self.rankings, tuning.before, strict=True)
        ]
        return mean(gains) < 2 * stdev(gains) / sqrt(len(gains))

    def _to_keep(self, tuning: Tuning) -> dict[str, float]:
        return tuning.fitted if self._improved(tuning) else tuning.current


def cells(figures: Figures) -> list[str]:
    """One for each of `HEADINGS`."""
    return [f"{figures[key]:{',' if key == 'queries' else '.3f'}}" for key in HEADINGS]
