"""Two pictures laid over each other to a fraction of a pixel.

Places are rows of x and y in pixels. A rough warp is refined by tracking corners (Lucas and
Kanade, 1981). It stays affine unless that cannot explain them, as in a photo of a screen.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from suchlike.vectors import Array
from suchlike_image.features.picture import fitted

AFFINE, CUBIC = 3, 10
"""Terms of the warp's polynomial."""
UNIT = 512
CORNERS, FEWEST_CORNERS, FEWEST_TO_BEND = 150, 6, 30
LOOSEST_AFFINE = 0.4
"""Pixels by which an affine warp may miss half of the corners."""
SMALLEST_SIDE = 16


@dataclass(frozen=True)
class Mapping:
    """From places in one picture to places in the other."""

    weights: Array

    @classmethod
    def fitting(cls, sources: Array, targets: Array, terms: int) -> Self:
        """Least squares, reweighted so that what moved or was covered has no say."""
        design, trust = _monomials(sources, terms), np.ones((len(sources), 1))
        for _ in range(5):
            weights = np.linalg.lstsq(design * trust, targets * trust)[0]
            misses = np.linalg.norm(design @ weights - targets, axis=1, keepdims=True)
            trust = 1 / (1 + (misses / (2 * np.median(misses) + 0.05)) ** 2)
        return cls(weights)

    def __call__(self, places: Array) -> Array:
        return np.asarray(_monomials(places, len(self.weights)) @ self.weights, np.float32)

    def pull(self, pixels: Array, shape: tuple[int, ...]) -> Array:
        """The other picture's pixels, in this one's frame."""
        y, x = (np.arange(length) / UNIT for length in shape[:2])
        across, down = (x[:, None] ** _POWERS[0], y[:, None] ** _POWERS[1])
        terms = len(self.weights)
        to_x, to_y = (
            ((down[:, :terms] * weights) @ across[:, :terms].T).astype(np.float32)
            for weights in self.weights.T
        )
        return cv2.remap(pixels, to_x, to_y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


_POWERS = np.array([[0, 1, 0, 2, 1, 0, 3, 2, 1, 0], [0, 0, 1, 0, 1, 2, 0, 1, 2, 3]])


def _monomials(places: Array, terms: int) -> Array:
    return np.asarray(((places[:, :, None] / UNIT) ** _POWERS[:, :terms]).prod(axis=1))


@dataclass(frozen=True)
class Side:
    """One of the two pictures."""

    rgb: Array
    shrunk: float
    """The scale at which it was taken, so that both are equally fine."""
    outline: Array
    """Places along the other picture's edge, in order."""

    @cached_property
    def shared(self) -> Array:
        """Height x width: 1 where the other picture lies over this one."""
        mask = np.zeros(self.rgb.shape[:2], np.uint8)
        return cv2.fillPoly(mask, [np.rint(self.outline * 16).astype(np.int32)], 1, shift=4)


@dataclass(frozen=True)
class Overlay:
    sides: tuple[Side, Side]
    laid: tuple[Array, Array]
    """Both pictures in the first one's frame."""
    bent: bool

    @classmethod
    def of(cls, first: Array, second: Array, here: Array, there: Array) -> Self | None:
        """From RGB pictures, and places that roughly correspond. None if too little is left."""
        scale = np.sqrt(abs(np.linalg.det(Mapping.fitting(here, there, AFFINE).weights[1:]))) / UNIT
        if not 0.005 < scale < 200:
            return None
        shrunk = (1.0, 1.0) if abs(scale - 1) < 0.03 else (min(scale, 1), min(1 / scale, 1))
        (first, here), (second, there) = map(
            _shrunk, (first, second), (here, there), shrunk, strict=True
        )
        if min(*first.shape[:2], *second.shape[:2]) < SMALLEST_SIDE:
            return None
        forth, terms = Mapping.fitting(here, there, CUBIC), AFFINE
        ours, theirs = _pattern(first), _pattern(second)
        inside = Side(first, 1, Mapping.fitting(there, here, CUBIC)(_edge(second))).shared
        inside = cv2.erode(inside, np.ones((9, 9), np.uint8), borderValue=0)
        spacing = max(3, max(first.shape) // 40)
        corners = cv2.goodFeaturesToTrack(ours, CORNERS, 0.02, spacing, mask=inside)
        for levels in (2, 0) if corners is not None else ():
            pulled = forth.pull(theirs, ours.shape)
            moved, found, errors = cv2.calcOpticalFlowPyrLK(
                ours, pulled, corners, corners.copy(), winSize=(15, 15), maxLevel=levels
            )
            if found.sum() < FEWEST_CORNERS:
                break
            # A corner under a caption is tracked to nowhere in particular.
            kept = (found > 0) & (errors <= 1.5 * np.median(errors[found > 0]))
            here, there = corners[kept], forth(moved[kept])
            flat, curved = (
                np.median(np.linalg.norm(Mapping.fitting(here, there, n)(here) - there, axis=1))
                for n in (AFFINE, CUBIC)
            )
            bent = len(here) >= FEWEST_TO_BEND and flat > max(LOOSEST_AFFINE, 1.5 * curved)
            terms = CUBIC if bent else AFFINE
            forth = Mapping.fitting(here, there, terms)
        forth, back = Mapping.fitting(here, there, terms), Mapping.fitting(there, here, terms)
        sides = (
            Side(first, shrunk[0], back(_edge(second))),
            Side(second, shrunk[1], forth(_edge(first))),
        )
        return cls(sides, (first, forth.pull(second, first.shape)), terms == CUBIC)


def _shrunk(rgb: Array, places: Array, scale: float) -> tuple[Array, Array]:
    small = fitted(rgb, max(1, round(max(rgb.shape[:2]) * scale))) if scale < 1 else rgb
    return small, (places + 0.5) * np.divide(small.shape[1::-1], rgb.shape[1::-1]) - 0.5


def _pattern(rgb: Array) -> Array:
    """Grey at an even contrast, which tracking needs to be the same in both pictures."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32)
    detail = cv2.GaussianBlur(grey, (0, 0), 1) - cv2.blur(grey, (9, 9))
    even = detail / (cv2.blur(np.abs(detail), (15, 15)) + 3)
    return np.asarray(cv2.convertScaleAbs(even, alpha=40, beta=128))


def _edge(rgb: Array) -> Array:
    height, width = rgb.shape[:2]
    corners = np.array([(0, 0), (width, 0), (width, height), (0, height)]) - 0.5
    steps = np.linspace(corners, np.roll(corners, -1, axis=0), 40, endpoint=False, axis=1)
    return np.asarray(steps.reshape(-1, 2))
