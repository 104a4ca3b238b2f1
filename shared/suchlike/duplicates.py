"""What a service declares so that its duplicates can be listed."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from suchlike.api import Metadata
from suchlike.feature import Feature
from suchlike.feature_files import StoredFeature
from suchlike.index import Index
from suchlike.service import Source

MOST_SUSPECTS = 8
"""For one object. A larger group is still found whole, by way of its other members."""

Flaws = tuple[set[str], set[str]]
"""For each of two copies, the words for how it falls short of the other, such as "cropped"."""


@dataclass(eq=False)
class Suspect:
    """An object under comparison. A subclass caches what it reads, for the next pair."""

    stored: StoredFeature
    metadata: Metadata
    """With the file's `size`."""
    opened: Callable[[], AbstractContextManager[Source]]
    """The original."""
    alive: Callable[[], None]
    """To be called now and then during a long read."""

    def number(self, field: str) -> float:
        """Of the metadata, or 0."""
        value = self.metadata.get(field)
        return float(value) if isinstance(value, int | float) else 0.0


class CopyCheck[S: Suspect](ABC):
    """Stricter than a search's verification: either file must be able to stand for the other."""

    feature: Feature[Any]
    """Whose collection proposes the suspects."""
    suspect: type[S]

    @abstractmethod
    def suspects(self, number: int, stored: StoredFeature, index: Index) -> Iterable[int]:
        """Objects that may be copies of this one, likeliest first. It may be among them."""

    @abstractmethod
    def compare(self, one: S, other: S) -> Flaws | None:
        """None unless they are copies."""

    @abstractmethod
    def quality(self, suspect: S) -> float:
        """Orders copies that are equally flawed. Higher is better."""
