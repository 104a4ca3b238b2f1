"""How a model looks from all round: the mean DINOv2 embedding of 12 shaded views.

Each of the model's own six directions is up in two of them, so its file's pose plays no part. The
views that look upright count for more. Embeddings of grey renders have much in common, so they are
compared after whitening on the library, once it is large enough to say what is common.
"""

from dataclasses import dataclass

import numpy as np

from suchlike.feature import Calibration, Feature
from suchlike.index import Index
from suchlike.store import Space
from suchlike.vectors import Array, Description, Matches, Vectors
from suchlike_image.features.siglip import unit
from suchlike_model3d.features import dino
from suchlike_model3d.features.mesh import Mesh
from suchlike_model3d.features.model import Model
from suchlike_model3d.features.priors import prior
from suchlike_model3d.features.rendering import orbiting, shaded

CAMERAS = [
    orbiting(35, 22) @ np.roll(np.diag(signs), shift, axis=0)
    for shift in range(3)
    for signs in ((1, 1, 1), (-1, 1, -1), (1, -1, -1), (-1, -1, 1))
]
"""The first two have y up."""
UPRIGHT_PREFERENCE = 7.0
WHITENED_AXES, WHITENING_POWER, REST_GAIN = 64, 0.35, 0.5


def embed_views(mesh: Mesh) -> Array:
    return np.array([dino.embed(shaded(mesh, axes, dino.SIDE)).ravel() for axes in CAMERAS])


def pooled(views: Array) -> Array:
    weights = np.exp(UPRIGHT_PREFERENCE * views @ prior("views_upright"))
    return np.asarray(weights @ views / weights.sum())


@dataclass(frozen=True)
class Whitening:
    mean: Array
    axes: Array
    """The library's strongest principal axes, as columns."""
    gains: Array
    """Along each of them. All other directions keep `REST_GAIN`."""

    def __call__(self, rows: Array) -> Array:
        centred = rows - self.mean
        along = centred @ self.axes * (self.gains - REST_GAIN)
        white = REST_GAIN * centred + along @ self.axes.T
        return np.asarray(white / np.linalg.norm(white, axis=1, keepdims=True).clip(1e-9))


def fit_whitening(rows: Array) -> Whitening | None:
    """None for a library with too few different models."""
    if len(rows) < 2 * WHITENED_AXES:
        return None
    centred = rows - rows.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(rows))
    if (weakest := variances[-WHITENED_AXES]) < 1e-6:
        return None
    gains = (weakest / variances[-WHITENED_AXES:]) ** WHITENING_POWER
    return Whitening(rows.mean(axis=0), axes[:, -WHITENED_AXES:], gains)


class ShapeViews(Feature[Model]):
    name = "shape_views"
    reads = Model
    terms = ("model3d",)
    space = Space(2 * dino.WIDTH, "cosine")
    calibration = Calibration(near=0.205, far=0.57)
    whitened_calibration = Calibration(near=0.65, far=1.02)
    neural = True

    def prepare(self) -> None:
        dino.MODEL.folder()

    def extract(self, decoded: Model) -> Vectors:
        return Vectors.at(0, unit(pooled(embed_views(decoded.posed))[None]))

    def find(self, query: Description, index: Index, limit: int) -> Matches:
        whiten = index.fitted(fit_whitening)
        # Whitening the query twice stands in for whitening the stored rows.
        asked = whiten(whiten(unit(query.values)) + whiten.mean) if whiten else query.values
        return self.score(query, index, index.nearest(asked, limit).segments)

    def score(self, query: Description, index: Index, segments: Array) -> Matches:
        points, rows = index.vectors(segments)
        asked = unit(query.values.astype(np.float32))
        if whiten := index.fitted(fit_whitening):
            scores = self.whitened_calibration(1 - whiten(rows) @ whiten(asked)[0])
        else:
            scores = self.calibration(1 - rows @ asked[0])
        return Matches.of(points.segments, scores)
