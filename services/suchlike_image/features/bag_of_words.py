"""Local descriptors counted by their nearest word (thesis 4.2.3, with hard assignment).

The vector holds the square roots of the counts, so that a repeated pattern does not decide alone.
"""

import copy
from abc import abstractmethod
from collections.abc import Iterable
from itertools import islice
from typing import Self

import numpy as np

from suchlike.clusters import k_means, nearest_centres
from suchlike.errors import BadRequest
from suchlike.feature import TrainableFeature
from suchlike.store import Space
from suchlike.vectors import Array, Vectors
from suchlike_image.features.codebooks import shipped
from suchlike_image.features.picture import Picture, PictureFeature, one_row

TRAINING_PICTURES = 2000
ROWS_EACH = 100


class BagOfWords(PictureFeature, TrainableFeature[Picture]):
    terms = ("image", "video")
    kind: str

    def __init__(self, words: int) -> None:
        self.name = f"{self.kind}_bag_{words}"
        self.space = Space(words, "cosine")
        self._trained: dict[str, Array] | None = None

    @abstractmethod
    def descriptors(self, picture: Picture) -> Array:
        """One row each."""

    def extract(self, decoded: Picture) -> Vectors | None:
        if not len(descriptors := self.descriptors(decoded)):
            return None
        nearest = nearest_centres(descriptors, (self._trained or shipped(self.name))["words"])
        return one_row(decoded, np.sqrt(np.bincount(nearest, minlength=self.space.size)))

    def train(self, examples: Iterable[Picture]) -> dict[str, Array]:
        rng = np.random.default_rng(0)
        samples = [
            rng.permutation(self.descriptors(picture))[:ROWS_EACH].copy()
            for picture in islice(examples, TRAINING_PICTURES)
        ]
        if sum(map(len, samples)) < self.space.size:
            raise BadRequest(f"The library has too few pictures with detail to train {self.name}.")
        return {"words": k_means(np.concatenate(samples), self.space.size)}

    def using(self, trained: dict[str, Array]) -> Self:
        feature = copy.copy(self)
        feature._trained = trained
        return feature
