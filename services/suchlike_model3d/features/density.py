"""Finding a class by a kernel density over its samples' vectors (generative paper, 4 and 5).

The index proposes the models near a few typical samples, and the density ranks them. It is given as
a distance: its negative logarithm times the kernel's width, which for one sample is the distance
to that sample.
"""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from suchlike.clusters import nearest_centres
from suchlike.errors import Unavailable
from suchlike.feature import Calibration, Feature
from suchlike.index import Index, collection_name
from suchlike.vectors import Array, Description, Matches, Vectors
from suchlike_model3d.features.model import Model
from suchlike_model3d.features.stored import candidates

PRIORS = Path(__file__).with_name("class_priors.safetensors")
ALIKE = 0.98
"""Lookups at least this similar, as those of a symmetric model are, are made only once."""


@dataclass(frozen=True)
class Samples:
    """A trained class: what its samples look like to each feature."""

    name: str
    rows: Mapping[str, Array]
    """By the name of the feature's collection."""


class Density(Feature[Model]):
    density_calibrations: Mapping[str, Calibration]
    """For the types of term that the density answers. Others go to the next base class."""
    least_candidates = 0
    """For a density that ranks much otherwise than the index's distance does."""

    @abstractmethod
    def distances(self, rows: Array, samples: Array) -> Array:
        """From each row to the density of the samples."""

    def lookups(self, samples: Array) -> Array:
        """The vectors to ask the index for."""
        return typical(samples, 8)

    @property
    def collection(self) -> str:
        return collection_name(self.name, str(self.version))

    def describe(self, decoded: object, term: str) -> Vectors | None:
        if not isinstance(decoded, Samples):
            return super().describe(decoded, term)
        if self.collection not in decoded.rows:
            raise Unavailable(f"The class {decoded.name} has not been trained for {self.name}.")
        return Vectors.at(0, decoded.rows[self.collection])

    def find(self, query: Description, index: Index, limit: int) -> Matches:
        if query.term not in self.density_calibrations:
            return super().find(query, index, limit)
        lookups = self.lookups(query.values.astype(np.float32))
        return self.score(query, index, candidates(index, lookups, limit, self.least_candidates))

    def score(self, query: Description, index: Index, segments: Array) -> Matches:
        if query.term not in self.density_calibrations:
            return super().score(query, index, segments)
        points, rows = index.vectors(segments)
        if not len(rows):
            return Matches.merge()
        return Matches.of(points.segments, self.scores(rows, query.values, query.term))

    def scores(self, rows: Array, samples: Array, term: str = "class") -> Array:
        distances = self.distances(rows.astype(np.float32), samples.astype(np.float32))
        return self.density_calibrations[term](distances)


@cache
def class_prior(feature: str) -> Array:
    """A codebook or a mean, learnt by `python -m suchlike_model3d.make_classes`."""
    from safetensors.numpy import load_file

    return load_file(PRIORS)[feature].astype(np.float32)


def kernel_distance(distances: Array, width: float) -> Array:
    """-width * log(mean(exp(-distances / width))) over the last axis, without underflow."""
    least = distances.min(axis=-1, keepdims=True)
    # Terms too small to count would be denormal numbers, which are slow.
    kernels = np.exp(((least - distances) / width).clip(-40))
    return np.asarray(least[..., 0] - width * np.log(kernels.mean(axis=-1)))


def typical(samples: Array, count: int) -> Array:
    """The means of the samples that are nearest to each of the first few."""
    groups = nearest_centres(samples, samples[:count])
    return np.array([samples[groups == group].mean(axis=0) for group in np.unique(groups)])


def distinct(vectors: Array, mean: Array) -> Array:
    """Without those that repeat an earlier one, as seen from `mean`."""
    directions = unit_from(vectors, mean)
    return np.asarray(vectors[~np.triu(directions @ directions.T > ALIKE, 1).any(axis=0)])


def unit_from(rows: Array, mean: Array) -> Array:
    centred = rows - mean
    return np.asarray(centred / np.linalg.norm(centred, axis=-1, keepdims=True).clip(1e-9))
