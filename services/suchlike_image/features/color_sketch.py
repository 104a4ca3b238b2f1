"""Finds a picture from a rough painting of it, whose patches are off in size, place and shade.

A picture is a 12 x 12 grid of opponent colours. The index finds grids of a similar pattern. Each
is then compared with a few hundred distortions of the sketch, over the painted cells only, and
scores as its best one. The pattern counts by correlation, so a sketch may be too light or too
vivid, and the mean colour counts apart.
"""

from functools import cache

import cv2
import numpy as np

from suchlike.feature import Calibration
from suchlike.feature_files import StoredFeature
from suchlike.index import Index
from suchlike.store import Space
from suchlike.vectors import Array, Description, Matches, Rows, Vectors
from suchlike_image.features.drawing import is_line_drawing, is_painting, paint, painted
from suchlike_image.features.picture import COLOR_SIDE, Picture, PictureFeature, one_row, squeezed

CELLS = 12
CANDIDATES = 300
# sRGB to lightness (0 to 100), red against green, and yellow against blue.
OPPONENTS = np.array([[1 / 3, 0.7, 0.4], [1 / 3, -0.7, 0.4], [1 / 3, 0, -0.8]], np.float32) / 2.55
NEUTRAL = np.array([45, 0, 0], np.float32)
# In a vector, beside a pattern of about unit length.
MEAN_SCALE = np.array([1 / 90, 1 / 35, 1 / 35], np.float32)
CONTRAST_SCALE = 0.1
LEAST_CONTRAST = 4.0

DISTORTIONS = 256
ZOOMS = (0.72, 1.05)
SHIFT, CORNER_SHIFT = 0.04, 0.1
# People paint things larger and more vivid than they are.
USUAL_ZOOM, USUAL_VIVIDNESS = 0.88, 1.3
# Variances below which lightness and colour count as even.
EVEN_LIGHT, EVEN_COLOR = 6.0, 12.0


class ColorSketch(PictureFeature):
    name = "color_sketch"
    terms = ("sketch", "image")
    space = Space(CELLS * CELLS * 3 + 4, "euclid")
    calibration = Calibration(near=0.4, far=0.9)

    def extract(self, decoded: Picture) -> Vectors:
        return one_row(decoded, _vector(squeezed(decoded.colors, CELLS) @ OPPONENTS))

    def describe(self, decoded: object, term: str) -> Vectors | None:
        if not isinstance(decoded, Picture):
            return None
        if is_line_drawing(decoded) or not (term == "sketch" or is_painting(decoded)):
            return None
        sketch = np.dstack([paint(decoded) @ OPPONENTS, painted(decoded)])
        sketch = cv2.GaussianBlur(sketch, (0, 0), 0.4 * COLOR_SIDE / CELLS)
        colors, cover = np.split(_distorted(sketch).mean(axis=0), [3], axis=1)
        # A lookup cannot leave cells out, so it guesses twice at what the bare canvas hides.
        guesses = [colors] + [cover * colors + (1 - cover) * NEUTRAL] * bool(cover.mean() < 0.9)
        rows = Rows.at(decoded.time, [_vector(guess) for guess in guesses])
        return Vectors(rows.values, rows.times, {"sketch": Rows.at(decoded.time, sketch[None])})

    def recall(self, stored: StoredFeature, start: float, end: float) -> None:
        """Stored pictures are not sketches."""

    def find(self, query: Description, index: Index, limit: int) -> Matches:
        found = self.look_up(query, index, max(limit, CANDIDATES))
        return self.score(query, index, found.segments)

    def score(self, query: Description, index: Index, segments: Array) -> Matches:
        points, vectors = index.vectors(segments)
        sketches = query.evidence["sketch"].values
        distances = np.min([_distances(sketch, _grids(vectors)) for sketch in sketches], axis=0)
        return Matches.of(points.segments, self.calibration(distances), points.times)


def _vector(grid: Array) -> Array:
    cells = grid.reshape(-1, 3)
    mean = cells.mean(axis=0)
    contrast = np.sqrt(cells.var(axis=0).sum() + LEAST_CONTRAST**2)
    pattern = (cells - mean).ravel() / (contrast * CELLS)
    return np.concatenate([pattern, mean * MEAN_SCALE, [np.log(contrast) * CONTRAST_SCALE]])


def _grids(vectors: Array) -> Array:
    """The inverse of `_vector`: channels x cells x pictures."""
    contrast = np.exp(vectors[:, -1] / CONTRAST_SCALE)
    patterns = vectors[:, :-4].reshape(-1, CELLS * CELLS, 3).T * (contrast * CELLS)
    return np.ascontiguousarray(patterns + (vectors[:, -4:-1] / MEAN_SCALE).T[:, None])


@cache
def _places() -> Array:
    """Distortions x cells x 2: where in the sketch each cell of a picture may have been painted."""
    rng = np.random.default_rng(0)
    y, x = (np.indices((CELLS, CELLS)).reshape(2, -1) + 0.5) / CELLS
    blend = np.stack([(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y], axis=1)
    square = np.array([(-1, -1), (1, -1), (-1, 1), (1, 1)]) / 2
    corners = square / rng.uniform(*ZOOMS, (DISTORTIONS, 1, 1))
    corners += rng.normal(0, SHIFT, (DISTORTIONS, 1, 2)) + rng.normal(
        0, CORNER_SHIFT, corners.shape
    )
    corners[:2] = square, square / USUAL_ZOOM
    return np.asarray((blend @ corners + 0.5) * COLOR_SIDE - 0.5, np.float32)


def _distorted(sketch: Array) -> Array:
    """Distortions x cells x channels."""
    x, y = cv2.split(_places())
    return cv2.remap(sketch, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _distances(sketch: Array, grids: Array) -> Array:
    """For each picture, the least over all distortions. The terms are distortions x pictures."""
    *channels, cover = cv2.split(_distorted(sketch))
    inside = (np.abs(_places() + 0.5 - COLOR_SIDE / 2) < COLOR_SIDE / 2).all(axis=2)
    weights = cover * inside + 1e-6
    weights /= weights.sum(axis=1, keepdims=True)
    drawn = np.array(channels)
    drawn_mean = (weights * drawn).sum(axis=2, keepdims=True)
    drawn_variance = (weights * (drawn - drawn_mean) ** 2).sum(axis=2, keepdims=True)
    mean = weights @ grids
    variance = (weights @ grids**2 - mean**2).clip(0)
    covariance = (weights * (drawn - drawn_mean)) @ grids

    def mismatch(part: slice, even: float) -> Array:
        ours, theirs, both = (
            moment[part].sum(axis=0) + even for moment in (drawn_variance, variance, covariance)
        )
        return np.asarray(1 - both / np.sqrt(ours * theirs) + 0.04 * np.log(ours / theirs) ** 2)

    pattern = 0.75 * mismatch(slice(1), EVEN_LIGHT) + 0.25 * mismatch(slice(1, 3), EVEN_COLOR)
    shade = np.abs(drawn_mean[0] - mean[0])
    hue = np.hypot(*(drawn_mean[1:] / USUAL_VIVIDNESS - mean[1:]))
    return np.asarray((pattern + 0.003 * shade + 0.008 * hue).min(axis=0))
