"""What a feature is. To add one, subclass `Feature` and name it in a `Category`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from suchlike.store import Space
from suchlike.vectors import Array, Description, Matches, Neighbours, Vectors

if TYPE_CHECKING:
    from suchlike.feature_files import StoredFeature
    from suchlike.index import Index


WIDENING_ROUNDS = 4


@dataclass(frozen=True)
class Calibration:
    """Distance to score, by the distances between a query and unrelated items.

    One unrelated item in a hundred is closer than `near`, and half are closer than `far`. The
    Weibull curve through these scores 1 at no distance, 0.5 at `near` and 0.1 at `far`.
    """

    near: float
    far: float

    def __call__(self, distances: Array) -> Array:
        shape = math.log(math.log2(10)) / math.log(self.far / self.near)
        scores: Array = np.exp2(-((np.maximum(distances, 0, dtype=float) / self.near) ** shape))
        return scores


class Feature[Decoded](ABC):
    """A pure function from decoded media to vectors, and the way to search by them.

    Features of the same name and version share a vector space, whichever service holds them.
    """

    name: str
    version: int = 1
    """Raise it when the vectors change: libraries then extract this feature again, alone."""
    reads: type[Decoded]
    """Which of the decoder's products `extract` takes."""
    terms: tuple[str, ...]
    """The types of query term that it answers."""
    space: Space
    calibration: Calibration
    efforts: Mapping[str, float] = {}
    """Of `find`'s lookups for each type of term, where it is not 1: see `Index.nearest`."""
    recalled_rows: int = 16
    """The most rows of a stored span that `recall` asks with."""
    neural: bool = False
    """Extracted in the second stage, so that it holds nothing else up."""
    described_aside: bool = False
    """In a thread, beside the others. That pays for a model which runs without Python's lock."""
    only_adds: bool = False
    """Takes no share of the mean similarity. A score s closes that fraction of its gap to 1."""
    verifies_only: bool = False
    """Like `only_adds`, and when asked alone it returns only what it verified."""

    @abstractmethod
    def extract(self, decoded: Decoded) -> Vectors | None:
        """None where there is nothing to describe, such as silence."""

    def prepare(self) -> None:  # noqa: B027 (most features need nothing)
        """Fetches what `extract` needs, such as a model, or raises `Unavailable`."""

    def anticipate(self, term: str) -> None:  # noqa: B027
        """May start to load what `describe` needs, while the term is still being decoded."""

    def describe(self, decoded: object, term: str) -> Vectors | None:
        """A part of a query as vectors. None makes the feature step aside for that part."""
        return self.extract(decoded) if isinstance(decoded, self.reads) else None

    def recall(self, stored: StoredFeature, start: float, end: float) -> Vectors | None:
        """A stored span as a query, for "more like this"."""
        span = stored.vectors(start, end)
        if not len(span.times):
            return None
        count = min(len(span.times), self.recalled_rows)
        kept = np.linspace(0, len(span.times) - 1, count, dtype=int)
        return Vectors(span.values[kept], span.times[kept], span.evidence)

    def find(self, query: Description, index: Index, limit: int) -> Matches:
        """The best segments of about `limit` objects."""
        # Each of the query's rows brings `limit`, and every other feature would score them all.
        return self.look_up(query, index, limit).of_best_objects(limit)

    def look_up(self, query: Description, index: Index, limit: int) -> Matches:
        """The segments of about `limit` objects for each of the query's rows."""
        found: list[Matches] = []
        seen: set[int] = set()
        # One long recording can fill a whole lookup, so look again without it.
        for _ in range(WIDENING_ROUNDS):
            neighbours = index.nearest(query.values, limit, seen, self.efforts.get(query.term, 1))
            found.append(self.rate(query, neighbours))
            seen.update(neighbours.objects.tolist())
            if 2 * len(seen) >= limit or len(neighbours.rows) < limit * len(query.values):
                break
        return Matches.merge(*found)

    def score(self, query: Description, index: Index, segments: Array) -> Matches:
        """Scores for segments that only other features found, given most promising first."""
        if self.verifies_only or self.only_adds:
            return Matches.merge()
        return self.rate(query, index.closest(query.values, segments))

    def rate(self, query: Description, neighbours: Neighbours) -> Matches:
        """A segment scores as its row that is nearest to any of the query's."""
        at = neighbours.times - query.times[neighbours.query_rows]
        return Matches.of(neighbours.segments, self.calibration(neighbours.distances), at)


class TrainableFeature[Decoded](Feature[Decoded]):
    """A feature with a part, such as a codebook, that a library can fit to itself."""

    @abstractmethod
    def train(self, examples: Iterable[Decoded]) -> dict[str, Array]: ...

    @abstractmethod
    def using(self, trained: dict[str, Array]) -> Self:
        """A copy that works with what `train` returned."""


@dataclass(frozen=True)
class Category:
    """Features that users ask for under one name."""

    name: str
    summary: str
    features: Mapping[Feature[Any], float]
    """Each feature with its weight in the category."""
    mix: Mapping[str, float] = field(default_factory=dict)
    """Its weight for each type of term that names no categories."""
    profile: Literal["standard", "full"] = "standard"
