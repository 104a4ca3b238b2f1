"""Lays one picture over another by their keypoints, and measures how well they then agree.

Places are fractions of each picture's longer side.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import cv2
import numpy as np

from suchlike.vectors import Array
from suchlike_image.features.keypoint_words import CODE_SCALE, mirrored_codes
from suchlike_image.features.picture import resized

RATIO = 0.9
MOST_PAIRS = 96
FEWEST_PAIRS = 4
FEWEST_FOR_PERSPECTIVE = 10
LOOSEST_CODES = 0.7 * CODE_SCALE
TOLERANCE = 0.015
STIFFNESS = 0.02
# Variances of grey levels, below which a patch has no pattern to compare.
FLAT = 4.0
SAME_PATTERN = 0.55


@dataclass(frozen=True, eq=False)
class View:
    """What alignment needs of a picture."""

    frames: Array
    """As in `Keypoints`."""
    codes: Array
    grey: Array
    """Squeezed to a square."""
    extent: Array
    """Width and height."""

    def mirrored(self) -> Self:
        frames = self.frames * (-1, 1, 1, -1) + (self.extent[0], 0, 0, np.pi)
        codes, grey = mirrored_codes(self.codes), self.grey[:, ::-1].copy()
        return replace(self, frames=frames.astype(np.float32), codes=codes, grey=grey)

    @cached_property
    def places(self) -> Array:
        """As complex numbers, like `poses`, so that turning and scaling is multiplying."""
        return np.asarray(self.frames[:, 0] + 1j * self.frames[:, 1])

    @cached_property
    def poses(self) -> Array:
        return np.asarray(self.frames[:, 2] * np.exp(1j * self.frames[:, 3]))

    @cached_property
    def lifted(self) -> Array:
        """Each code, then half its squared length and 1, so that one product gives distances."""
        halves = np.einsum("ij,ij->i", self.codes, self.codes) / 2
        return np.column_stack([self.codes, halves, np.ones_like(halves)])

    @cached_property
    def gist(self) -> Array:
        """16 x 16 greys whose dot products are correlations."""
        small = resized(self.grey, 16, 16).astype(np.float32).ravel()
        small -= small.mean()
        return np.asarray(small / (np.linalg.norm(small) + 1e-6))


class Warp(NamedTuple):
    """From the stored picture to the query: a homography, then a slight quadratic bend."""

    matrix: Array
    bend: Array = np.zeros(6, np.complex64)

    def __call__(self, places: Array) -> Array:
        terms = _monomials(places)
        x, y, depth = self.matrix @ terms[:3]
        return np.asarray((x + 1j * y) / depth.clip(1e-3) + self.bend @ terms)

    def turn(self, places: Array) -> Array:
        """The turn and scale at each place."""
        across, down = (self(places + step) - self(places) for step in (0.01, 0.01j))
        return np.asarray((across - 1j * down) / 0.02)


class Agreement(NamedTuple):
    pairs: int
    """Distinct keypoints that the warp carries onto their like."""
    possible: int
    """How many could have been: those in the overlap, of a size that both pictures show."""
    overlap: float
    """The share of the one picture that lies in the other, whichever is greater."""
    shared: float
    """The same, whichever is less."""
    matching: float
    """The share of the overlap's pattern that is the same in both."""
    fidelity: float
    """The median local correlation of that pattern: near 1 for a copy, less for a second shot."""
    warp: Warp


def align(query: View, stored: View) -> Agreement | None:
    """None if the keypoints suggest no way to lay them over each other."""
    if min(len(query.codes), len(stored.codes)) < FEWEST_PAIRS:
        return None
    halved = _halved_distances(query, stored)
    ours, theirs = _consistent(query, stored, *_distinctive(halved))
    if len(ours) < FEWEST_PAIRS:
        return None
    warp = _fitted(stored.places[theirs], query.places[ours])
    alike = np.nonzero(halved < LOOSEST_CODES**2 / 2)
    for slack in (3, 2, 1):
        ours, theirs = _carried(query, stored, warp, alike, slack)
        if len(ours) < FEWEST_PAIRS:
            return None
        warp = _fitted(stored.places[theirs], query.places[ours])
    return _agreement(query, stored, warp, len(ours))


def overlay(query: View, stored: View) -> Agreement | None:
    """Edge to edge, for copies too small or too smooth to keep their keypoints."""
    if query.gist @ stored.gist < 0.9:
        return None
    warp = Warp(np.diag([*(query.extent / stored.extent), 1]))
    alike = np.nonzero(_halved_distances(query, stored) < LOOSEST_CODES**2 / 2)
    return _agreement(query, stored, warp, len(_carried(query, stored, warp, alike, 1)[0]))


def miniature(grey: Array, width: int, height: int) -> Array:
    """Smoothed as it shrinks, or lines of text would alias differently in each copy."""
    return resized(
        cv2.GaussianBlur(resized(grey, 2 * width, 2 * height), (0, 0), 0.9), width, height
    )


def _halved_distances(query: View, stored: View) -> Array:
    """Half the squared distance between codes: query x stored."""
    partners = -stored.lifted
    partners[:, -2:] = stored.lifted[:, :-3:-1]
    return np.asarray(query.lifted @ partners.T)


def _distinctive(halved: Array) -> tuple[Array, Array]:
    """The pairs that best pass Lowe's ratio test, one for each stored keypoint."""
    rows, nearest = np.arange(len(halved)), halved.argmin(axis=1)
    first = halved[rows, nearest]
    halved[rows, nearest] = np.inf
    ratios = (first + 1) / (halved[rows, halved.argmin(axis=1)] + 1)
    halved[rows, nearest] = first
    order = np.argsort(ratios)[: np.count_nonzero(ratios < RATIO**2)]
    order = order[np.sort(np.unique(nearest[order], return_index=True)[1])][:MOST_PAIRS]
    return order, nearest[order]


def _consistent(query: View, stored: View, ours: Array, theirs: Array) -> tuple[Array, Array]:
    """One pair fixes a shift, a turn and a scale. These are the most that agree with any one."""
    if not len(ours):
        return ours, theirs
    turns = query.poses[ours] / stored.poses[theirs]
    here, there = query.places[ours], stored.places[theirs]
    agree = np.abs(turns - turns[:, None]) < 0.4 * np.abs(turns)[:, None]
    one, other = np.nonzero(agree)
    steps, expected = here[other] - here[one], turns[one] * (there[other] - there[one])
    agree[one, other] = np.abs(steps - expected) < 0.22 * np.abs(expected) + TOLERANCE / 2
    agree &= agree.T
    group = np.flatnonzero(agree[agree.sum(axis=1).argmax()])
    if len(group) < FEWEST_PAIRS:
        return ours[group], theirs[group]
    support = agree[np.ix_(group, group)].sum(axis=1)
    group = group[2 * support > np.median(support)]
    group = group[_apart(there[group])]
    return ours[group], theirs[group]


def _apart(places: Array) -> Array:
    """One index for each place: SIFT repeats a keypoint that has two directions."""
    return np.unique(places, return_index=True)[1]


def _fitted(sources: Array, targets: Array) -> Warp:
    """As supple as the number of pairs can bear."""
    start, end = (np.stack([z.real, z.imag], axis=1) for z in (sources, targets))
    if len(sources) >= FEWEST_FOR_PERSPECTIVE:
        matrix, _ = cv2.findHomography(start, end, cv2.RANSAC, 2 * TOLERANCE, maxIters=64)
        if matrix is not None and np.linalg.det(matrix) > 0 and np.abs(matrix[2, :2]).max() < 1:
            return _bent(Warp(matrix), sources, targets)
    spread = sources - sources.mean()
    turn = np.vdot(spread, targets) / np.vdot(spread, spread)
    shift = targets.mean() - turn * sources.mean()
    similarity = [
        [turn.real, -turn.imag, shift.real],
        [turn.imag, turn.real, shift.imag],
        [0, 0, 1],
    ]
    return _bent(Warp(np.array(similarity)), sources, targets)


def _bent(warp: Warp, sources: Array, targets: Array) -> Warp:
    misses, terms = targets - warp(sources), _monomials(sources)
    weighted = terms / (1 + np.abs(misses / (2 * TOLERANCE)) ** 2)
    bend = np.linalg.solve(weighted @ terms.T + STIFFNESS * np.eye(6), weighted @ misses)
    return Warp(warp.matrix, bend)


def _monomials(places: Array) -> Array:
    x, y = places.real, places.imag
    return np.array([x, y, np.ones_like(x), x * x, x * y, y * y])


def _carried(
    query: View, stored: View, warp: Warp, pairs: tuple[Array, ...], slack: float
) -> tuple[Array, Array]:
    """Those of the pairs that the warp bears out, with each keypoint used once."""
    (ours, theirs), turns = pairs, warp.turn(stored.places)
    misses = np.abs(query.places[ours] - warp(stored.places)[theirs])
    near = misses < slack * TOLERANCE * np.abs(turns[theirs]).clip(0.7, 2)
    ours, theirs, misses = ours[near], theirs[near], misses[near]
    expected = stored.poses[theirs] * turns[theirs]
    kept = np.flatnonzero(np.abs(query.poses[ours] - expected) < 0.45 * np.abs(expected))
    kept = kept[np.argsort(misses[kept])]
    kept = kept[_apart(stored.places[theirs[kept]])]
    kept = kept[_apart(query.places[ours[kept]])]
    return ours[kept], theirs[kept]


def _inside(places: Array, extent: Array) -> Array:
    x, y = places.real, places.imag
    return np.asarray((x >= 0) & (x <= extent[0]) & (y >= 0) & (y <= extent[1]))


def _agreement(query: View, stored: View, warp: Warp, pairs: int) -> Agreement | None:
    side = len(stored.grey)
    y, x = (np.indices((side, side), np.float32).reshape(2, -1) + 0.5) / side
    landed = warp(x * stored.extent[0] + 1j * y * stored.extent[1]).reshape(side, side)
    inside = _inside(landed, query.extent)
    # The rim is left out: a frame or a margin puts a strong edge there.
    core = cv2.erode(inside.astype(np.uint8), np.ones((5, 5), np.uint8), borderValue=0) > 0
    if core.sum() < 64:
        return None
    across, down = np.diff(landed, axis=1)[:-1], np.diff(landed, axis=0)[:, :-1]
    area = np.abs((across.conj() * down).imag)[core[:-1, :-1]].mean() * inside.sum()
    shares = inside.mean(), min(1, area / query.extent.prod())

    # The query, at no finer a grain than the stored picture has.
    width, height = np.clip(np.rint(query.extent * np.sqrt(inside.sum() / max(area, 1e-6))), 8, 256)
    coarse = miniature(query.grey, int(width), int(height)).astype(np.float32)
    x = (landed.real * (width / query.extent[0]) - 0.5).astype(np.float32)
    y = (landed.imag * (height / query.extent[1]) - 0.5).astype(np.float32)
    laid = cv2.remap(coarse, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    correlations, weights = _local_correlation(laid, stored.grey.astype(np.float32), core)
    weights /= max(weights.sum(), 0.02 * core.sum())

    sizes = np.abs(stored.poses * warp.turn(stored.places))
    sizes = sizes[_inside(warp(stored.places), query.extent)]
    possible = 0
    if len(sizes) and len(query.frames):
        ours = query.frames[:, 2]
        possible = min((sizes >= ours.min()).sum(), (ours >= sizes.min()).sum() * shares[1])
    return Agreement(
        pairs,
        int(possible),
        float(max(shares)),
        float(min(shares)),
        matching=float(weights[correlations > SAME_PATTERN].sum()),
        fidelity=float(
            np.quantile(correlations, 0.5, weights=weights + 1e-9, method="inverted_cdf")
        ),
        warp=warp,
    )


def _local_correlation(first: Array, second: Array, inside: Array) -> tuple[Array, Array]:
    """Around each pixel, and a weight that is 0 where neither has a pattern."""
    mask = inside.astype(np.float32)

    def blurred(pixels: Array, reach: float) -> Array:
        around = cv2.GaussianBlur(mask, (0, 0), reach) + 1e-6
        return np.asarray(cv2.GaussianBlur(pixels * mask, (0, 0), reach) / around)

    first, second = (blurred(pixels, 0.5) - blurred(pixels, 2.0) for pixels in (first, second))
    ours, theirs, both = (blurred(p, 2.5) for p in (first * first, second * second, first * second))
    energy = np.maximum(ours, theirs)
    return both / np.sqrt(ours * theirs + 0.01), mask * energy / (energy + FLAT)
