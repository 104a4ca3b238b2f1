"""The features that compare two models, each with a kernel density so that it answers classes too.

Vectors are compared by their cosine as seen from a fixed mean of generated models. Nothing is
fitted to the library, so a score, and so a tag, does not depend on what else it holds.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from suchlike.feature import Calibration
from suchlike.vectors import Array
from suchlike_model3d.features.density import (
    Density,
    class_prior,
    distinct,
    kernel_distance,
    typical,
    unit_from,
)
from suchlike_model3d.features.pose import AXIS_FLIPS
from suchlike_model3d.features.priors import prior
from suchlike_model3d.features.semantic import ModelSemantic
from suchlike_model3d.features.shape_relief import ShapeRelief, arrangements
from suchlike_model3d.features.shape_views import ShapeViews

WIDTH = 0.03


class EmbeddingDensity(Density):
    def lookups(self, samples: Array) -> Array:
        return unit_from(super().lookups(samples), class_prior(self.name))

    def distances(self, rows: Array, samples: Array) -> Array:
        mean = class_prior(self.name)
        return kernel_distance(1 - unit_from(rows, mean) @ unit_from(samples, mean).T, WIDTH)


class Views(EmbeddingDensity, ShapeViews):
    terms: Any = (*ShapeViews.terms, "class")
    density_calibrations: Mapping[str, Calibration] = {"class": Calibration(near=0.39, far=0.97)}


class Semantic(EmbeddingDensity, ModelSemantic):
    terms: Any = (*ModelSemantic.terms, "class")
    density_calibrations: Mapping[str, Calibration] = {"class": Calibration(near=0.57, far=1.0)}


class Relief(Density, ShapeRelief):
    terms: Any = (*ShapeRelief.terms, "class")
    density_calibrations: Mapping[str, Calibration] = {"class": Calibration(near=0.255, far=0.7)}

    def lookups(self, samples: Array) -> Array:
        # The samples of a class already differ in the order of their axes, if its members do.
        flipped = typical(samples, 8)[:, arrangements()[:AXIS_FLIPS]].reshape(-1, self.space.size)
        return distinct(flipped, prior("relief_mean"))

    def distances(self, rows: Array, samples: Array) -> Array:
        rows, samples = (unit_from(part, prior("relief_mean")) for part in (rows, samples))
        cosines = np.column_stack([(rows @ one[arrangements()].T).max(axis=1) for one in samples])
        return kernel_distance(1 - cosines, WIDTH)
