"""Motion: where things move and which way, apart from how the camera moves.

After Cineast's motion histograms. A grid of points is tracked by pyramidal Lucas-Kanade, and a
RANSAC fit of shift, zoom and turn stands for the background. Step lengths are summed into 8
directions for each cell of a 3 x 3 and a 5 x 5 grid; drawn paths go through the same sum.
Positions and steps are shares of the frame's width and height, with y downwards.
"""

from abc import abstractmethod
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from suchlike.feature import Calibration, Feature
from suchlike.service import PolyLines, TermInput
from suchlike.store import Space
from suchlike.vectors import Array, Vectors
from suchlike_video.features.footage import SIZE, Footage, spaced

STEP_SECONDS = 0.16
GRID = np.mgrid[3 : SIZE[0] - 2 : 5, 3 : SIZE[1] - 2 : 5].reshape(2, -1).T.astype(np.float32)
GRID = np.ascontiguousarray(GRID)
WINDOW = (7, 7)
TRACKING_ERROR = 0.5
"""Pixels. A smaller step is no motion, and a point must track back to within this."""
FEWEST_POINTS = 12
BACKGROUND_SPREAD = 0.17
"""Points that move together are the background only if they are spread this widely."""
LEAST_TRAVEL = 0.02
DIRECTIONS = 8
GRIDS = (3, 5)
PATH_STEP = 0.02


class Steps(NamedTuple):
    """(n, 2) each."""

    positions: Array
    moves: Array


class Motion(Feature[Footage]):
    reads = Footage
    terms = ("motion", "video")
    space = Space(DIRECTIONS * sum(cells**2 for cells in GRIDS), "cosine")
    calibration = Calibration(near=0.12, far=0.8)
    reach: float
    """How far a step counts from its place, in cells."""

    @abstractmethod
    def tracked(self, footage: Footage) -> Steps: ...

    @abstractmethod
    def drawn(self, term: TermInput) -> PolyLines: ...

    def extract(self, decoded: Footage) -> Vectors | None:
        steps = self.tracked(decoded)
        if np.hypot(*steps.moves.T).sum() < LEAST_TRAVEL:
            return None
        return Vectors.at(decoded.times[0], [histogram(steps, self.reach)])

    def describe(self, decoded: object, term: str) -> Vectors | None:
        if isinstance(decoded, Footage) and decoded.unabridged:
            return self.extract(decoded.unabridged())
        if not isinstance(decoded, TermInput):
            return super().describe(decoded, term)
        steps = _joined([_along(np.array(path)) for path in self.drawn(decoded) if len(path) > 1])
        return Vectors.at(0, [histogram(steps, self.reach)]) if len(steps.moves) else None


class ForegroundMotion(Motion):
    name = "foreground_motion"
    reach = 0.7

    def tracked(self, footage: Footage) -> Steps:
        return track(footage)[0]

    def drawn(self, term: TermInput) -> PolyLines:
        return term.paths


class BackgroundMotion(Motion):
    name = "background_motion"
    reach = 1.5  # One stroke anywhere stands for a pan of the whole frame.

    def tracked(self, footage: Footage) -> Steps:
        return track(footage)[1]

    def drawn(self, term: TermInput) -> PolyLines:
        return term.background


def histogram(steps: Steps, reach: float) -> Array:
    angles = np.arctan2(steps.moves[:, 1], steps.moves[:, 0])
    turns = angles[:, None] - np.arange(DIRECTIONS) * 2 * np.pi / DIRECTIONS
    lengths = np.hypot(*steps.moves.T)[:, None] * np.exp(4 * (np.cos(turns) - 1))
    parts = []
    for cells in GRIDS:
        offsets = steps.positions.T[..., None] * cells - (np.arange(cells) + 0.5)
        across, down = np.exp(-0.5 * (offsets / reach) ** 2)
        sums = (down[:, :, None] * across[:, None]).reshape(len(angles), -1).T @ lengths
        parts.append(sums.ravel() / np.linalg.norm(sums))
    return np.concatenate(parts)


@lru_cache(maxsize=1)
def track(footage: Footage) -> tuple[Steps, Steps]:
    """The steps of the foreground and of the background. Each adds up to the distance covered.

    The foreground is placed in the scene, as the camera frames it on average.
    """
    foreground, background, slides = [], [], [np.zeros(2)]
    for before, after in pairwise(footage.greys[spaced(footage.times, STEP_SECONDS)]):
        points, moved = _follow(before, after)
        if not len(points):
            continue
        camera = _camera(points, moved)
        own = moved - cv2.transform(points[None], camera)[0]
        moving = np.hypot(*own.T) > TRACKING_ERROR
        # A lone point is more often a tracking fault than a thing.
        if moving.sum() > 2:
            places = (points[moving] + own[moving] / 2 - slides[-1]) / SIZE
            foreground.append(Steps(places, own[moving] / SIZE / moving.sum()))
        few = GRID[::5]
        drift = cv2.transform(few[None], camera)[0] - few
        if np.hypot(*drift.T).mean() > TRACKING_ERROR / 4:
            background.append(Steps(few / SIZE, drift / SIZE / len(few)))
        slides.append(slides[-1] + drift.mean(axis=0))
    places, moves = _joined(foreground)
    return Steps((places + np.mean(slides, axis=0) / SIZE).clip(0, 1), moves), _joined(background)


def _follow(before: Array, after: Array) -> tuple[Array, Array]:
    """The grid points that can be tracked there and back, and where they went."""
    moved, found = _lucas_kanade(before, after, GRID)
    points, moved = GRID[found], moved[found]
    if not len(points):
        return points, moved
    back, found = _lucas_kanade(after, before, moved)
    sure = found & (np.hypot(*(back - points).T) < TRACKING_ERROR)
    return points[sure], moved[sure]


def _lucas_kanade(before: Array, after: Array, points: Array) -> tuple[Array, Array]:
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        before,
        after,
        points,
        points.copy(),
        winSize=WINDOW,
        maxLevel=2,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03),
        minEigThreshold=1e-3,
    )
    return moved, found.ravel() == 1


def _camera(points: Array, moved: Array) -> Array:
    """The 2 x 3 map of the background. Before a plain ground the camera counts as still."""
    if len(points) >= FEWEST_POINTS:
        fit, inliers = cv2.estimateAffine2D(
            points, moved, ransacReprojThreshold=TRACKING_ERROR, maxIters=100
        )
        agreeing = points[inliers.ravel() == 1] / SIZE
        if len(agreeing) >= FEWEST_POINTS and agreeing.std(axis=0).max() > BACKGROUND_SPREAD:
            return fit
    return np.eye(2, 3)


def _along(path: Array) -> Steps:
    travelled = np.append(0, np.hypot(*np.diff(path, axis=0).T).cumsum())
    marks = np.linspace(0, travelled[-1], min(int(np.ceil(travelled[-1] / PATH_STEP)), 500) + 1)
    points = np.column_stack([np.interp(marks, travelled, axis) for axis in path.T])
    return Steps((points[1:] + points[:-1]) / 2, np.diff(points, axis=0))


def _joined(parts: list[Steps]) -> Steps:
    nothing = Steps(np.zeros((0, 2)), np.zeros((0, 2)))
    return Steps(*map(np.concatenate, zip(nothing, *parts, strict=True)))
