"""Laying a query's view over stored frames, and measuring how well they then agree.

All frames here are miniatures: grey, `WIDTH` x `HEIGHT`, stretched whatever their shape.
"""

from dataclasses import dataclass
from functools import cache
from typing import Self

import cv2
import numpy as np

from suchlike.vectors import Array
from suchlike_video.features.windows import WHOLE, Window, averaging, cut, inside_borders

WIDTH, HEIGHT = 40, 24
CELLS = 8
CROPS = tuple(
    (start, start + size)
    for size in (1.0, 0.88, 0.77, 0.67, 0.58, 0.5)
    for start in np.linspace(0, 1 - size, round((1 - size) / 0.08) + 1).tolist()
)
UPRIGHT = (0.34, 0.66)
"""The middle of a wide frame, cut out for a phone."""
PROMISING = 0.82


@dataclass(frozen=True)
class Pose:
    """Which of the query's views shows the stored frames, and where in them."""

    view: int
    warp: Array
    """2 x 3, from the view's pixels to a stored miniature's."""

    @classmethod
    def showing(cls, view: int, window: Window) -> Self:
        left, right, top, bottom = window
        wide, high = right - left, bottom - top
        warp = [[wide, 0, left * WIDTH + (wide - 1) / 2], [0, high, top * HEIGHT + (high - 1) / 2]]
        return cls(view, np.array(warp, np.float32))

    def overlay(self, clip: Array, frames: Array) -> tuple[Array, Array]:
        """The view of (frames, views, ...) and that part of the stored frames, equally sharp."""
        flags, edge = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
        parts = [
            cv2.warpAffine(frame, self.warp, (WIDTH, HEIGHT), None, flags, edge)
            for frame in frames.astype(np.float32)
        ]
        covered = (np.diag(self.warp) * (WIDTH, HEIGHT)).clip(CELLS, (WIDTH, HEIGHT))
        size = covered.round().astype(int).tolist()
        return cut(clip[:, self.view], WHOLE, *size), cut(np.array(parts), WHOLE, *size)


def bars_of(frames: Array) -> Window:
    """The picture between black bars."""
    return inside_borders(frames, 8, 0.97) if frames[:, 0, 0].max() < 24 else WHOLE


def likely_poses(views: Array, frames: Array) -> list[Pose]:
    """Correlates every crop of each frame with each view, in `CELLS` x `CELLS` means."""
    left, right, top, bottom = bars_of(frames)
    across, down = (*CROPS, (left, right), UPRIGHT), (*CROPS, (top, bottom))
    rows = averaging(down, HEIGHT, CELLS).reshape(-1, HEIGHT) @ frames.astype(np.float32)
    columns = averaging(across, WIDTH, CELLS).reshape(-1, WIDTH)
    cells = (rows.reshape(-1, WIDTH) @ columns.T).reshape(-1, CELLS, len(across), CELLS)
    # Axes: frame and vertical crop, horizontal crop, cell.
    crops = cells.swapaxes(1, 2).reshape(-1, CELLS**2)
    spread = np.einsum("ij,ij->i", crops, crops) - (crops @ np.ones(CELLS**2, "f4")) ** 2 / CELLS**2
    fits = _unit(cut(views, WHOLE, CELLS, CELLS)) @ crops.T / np.sqrt(spread.clip(CELLS**2))
    if fits.max() < PROMISING:
        return []
    shape = (len(views), len(frames), len(down), len(across))
    view, frame, row, column = map(int, np.unravel_index(fits.argmax(), shape))
    best = refined(Pose.showing(view, (*across[column], *down[row])), views, frames[frame])
    # A crop of one frame of a pan can pass for the whole of another, which was not tried.
    return [best, Pose.showing(view, WHOLE)]


def refined(pose: Pose, views: Array, frame: Array) -> Pose:
    """By OpenCV's enhanced correlation maximisation."""
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 3e-4)
    start, everywhere = pose.warp.copy(), np.ones_like(frame)
    try:
        _, warp = cv2.findTransformECC(
            views[pose.view], frame, start, cv2.MOTION_AFFINE, stop, everywhere, 3
        )
    except cv2.error:  # It did not converge.
        return pose
    plausible = np.abs(warp - pose.warp)[:, :2].max() < 0.15
    return Pose(pose.view, warp) if plausible else pose


def agreement(shown: Array, stored: Array) -> Array:
    """(shown, stored) correlations of detail, a little less where the light differs."""
    correlations: Array = _unit(_detail(shown)) @ _unit(_detail(stored)).T
    return correlations - 0.01 * _light_change(shown[:, None], stored[None])


def certainty(shown: Array, stored: Array) -> Array:
    """For pairs of frames, about how many standard deviations their agreement is above chance.

    Any two horizons correlate, so the correlation counts by how many independent samples it has.
    """
    details = _detail(shown), _detail(stored)
    correlations = (_unit(details[0]) * _unit(details[1])).sum(axis=1)
    power = np.abs(np.fft.fft2(details[1])).reshape(len(stored), -1) ** 2
    samples = power.sum(axis=1) ** 2 / ((power**2).sum(axis=1) + 1e-9)
    deviations: Array = np.arctanh(correlations.clip(0, 0.999)) * np.sqrt(samples)
    return deviations - _light_change(shown, stored)


def _light_change(one: Array, other: Array) -> Array:
    means, spreads = zip(
        *((f.mean((-1, -2)), f.std((-1, -2)) + 1) for f in (one, other)), strict=True
    )
    change: Array = np.abs(means[0] - means[1]) / 25 + 3 * np.abs(np.log(spreads[0] / spreads[1]))
    return change


def _detail(frames: Array) -> Array:
    """Band-passed, at equal contrast everywhere: a caption then counts only by its area."""
    detail = _blurred(frames, 0.7) - _blurred(frames, 2.0)
    even: Array = detail / (_blurred(np.abs(detail), 2.5) + 1.5)
    return even[:, 1:-1, 1:-1]


def _blurred(frames: Array, sigma: float) -> Array:
    down, across = (_gaussian(length, sigma) for length in frames.shape[1:])
    blurred: Array = down @ frames @ across.T
    return blurred


@cache
def _gaussian(length: int, sigma: float) -> Array:
    weights = np.exp(-0.5 * (np.subtract.outer(*[np.arange(length)] * 2) / sigma) ** 2)
    weights[weights < 1e-4] = 0  # Denormal numbers are slow.
    normalised: Array = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
    return normalised


def _unit(frames: Array) -> Array:
    """Each frame as one row of mean 0 and length 1."""
    rows = frames.reshape(len(frames), -1)
    centred = rows - rows.mean(axis=1, keepdims=True)
    unit: Array = centred / np.sqrt(np.einsum("ij,ij->i", centred, centred) + 1e-2)[:, None]
    return unit
