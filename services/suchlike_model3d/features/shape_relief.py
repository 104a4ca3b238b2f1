"""The slopes of a model's six sides: histograms of oriented gradients over its depth images.

The model is first stretched halfway to equal spread on its own axes, so that thin shapes fill the
images and proportions still count. Each side has 5 x 5 cells of 8 directions and the mean height.
Like things often get their axes in another order or sense, and that only shuffles the vector, so
two models are compared in the best of all 48 arrangements.
"""

from functools import cache
from itertools import product

import numpy as np

from suchlike.feature import Calibration, Feature
from suchlike.index import Index
from suchlike.store import Space
from suchlike.vectors import Array, Description, Matches, Vectors
from suchlike_image.features.siglip import unit
from suchlike_model3d.features.density import distinct
from suchlike_model3d.features.mesh import Mesh
from suchlike_model3d.features.model import Model
from suchlike_model3d.features.pose import AXIS_MAPS
from suchlike_model3d.features.priors import prior
from suchlike_model3d.features.rendering import render
from suchlike_model3d.features.stored import candidates

SIDE, REACH, BLUR = 60, 1.7, 0.6
CELLS, DIRECTIONS = 5, 8
HEIGHT_WEIGHT = 0.05
CAMERAS = np.array(
    [np.roll(np.diag([1.0, 1, sign]), shift, 1) for shift in range(3) for sign in (1, -1)]
)


def relief(mesh: Mesh) -> Array:
    """A posed mesh's unit vector, ordered by side, row, column and direction."""
    import cv2

    stretched = Mesh(
        mesh.vertices / (3 * np.diag(mesh.second_moments()) + 1e-3) ** 0.25, mesh.faces
    )
    depths = np.dstack([render(stretched, axes, SIDE, REACH).depth for axes in CAMERAS])
    heights = np.where(np.isfinite(depths), (0.5 - depths / SIDE).clip(0.05, 1), 0)
    heights = cv2.GaussianBlur(heights, (0, 0), BLUR)
    down, right = np.gradient(heights, axis=(0, 1))
    turns = np.arctan2(down, right)[..., None] * (DIRECTIONS / 2 / np.pi) - np.arange(DIRECTIONS)
    shares = (1 - np.abs((turns + DIRECTIONS / 2) % DIRECTIONS - DIRECTIONS / 2)).clip(0)
    slopes = np.sqrt(np.hypot(down, right))[..., None] * shares
    channels = np.concatenate([slopes, HEIGHT_WEIGHT * heights[..., None]], axis=3)
    offsets = (np.arange(SIDE) + 0.5) * CELLS / SIDE - (np.arange(CELLS)[:, None] + 0.5)
    window = np.exp(-2 * offsets**2)
    sums = np.einsum("ir,jc,rcvd->vijd", window, window, channels, optimize=True).ravel() + 1e-9
    return np.asarray(np.sqrt(sums / sums.sum()))


@cache
def arrangements() -> Array:
    """(48, size): how each way to reorder and flip the axes shuffles the vector."""
    cells = np.arange(CELLS) - CELLS // 2
    angles = np.arange(DIRECTIONS) * 2 * np.pi / DIRECTIONS
    slopes = [*np.rint([np.cos(angles), np.sin(angles)]).T, (0, 0)]
    # An entry is known by three vectors: its side's, its cell's and its slope's.
    entries = np.array(
        [
            np.array([(0, 0, 1), (column, row, 0), (*slope, 0)]) @ axes
            for axes, row, column, slope in product(CAMERAS, cells, cells, slopes)
        ]
    )
    codes = (entries @ AXIS_MAPS[:, None]).reshape(len(AXIS_MAPS), -1, 9) @ CELLS ** np.arange(9)
    order = np.argsort(codes[0])
    return np.asarray(order[np.searchsorted(codes[0], codes, sorter=order)])


class ShapeRelief(Feature[Model]):
    name = "shape_relief"
    reads = Model
    terms = ("model3d",)
    space = Space(len(CAMERAS) * CELLS**2 * (DIRECTIONS + 1), "cosine")
    calibration = Calibration(near=0.29, far=0.72)

    def extract(self, decoded: Model) -> Vectors:
        return Vectors.at(0, [relief(decoded.posed)])

    def find(self, query: Description, index: Index, limit: int) -> Matches:
        asked = query.values[0].astype(np.float32)[arrangements()]
        # A symmetric model's arrangements are alike, and need only one lookup.
        return self.score(query, index, candidates(index, distinct(asked, np.zeros(1)), limit))

    def score(self, query: Description, index: Index, segments: Array) -> Matches:
        points, rows = index.vectors(segments)
        mean = prior("relief_mean")
        cosines = unit(rows - mean) @ unit(query.values[0] - mean)[arrangements()].T
        return Matches.of(points.segments, self.calibration(1 - cosines.max(axis=1)))
