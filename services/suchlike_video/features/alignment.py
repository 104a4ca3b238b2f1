"""Laying a still or a clip over stored frames: first in space, then in time.

All frames here are miniatures: grey, `WIDTH` x `HEIGHT`, stretched whatever their shape.
"""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from suchlike.vectors import Array, Rows
from suchlike_video.features.windows import WHOLE, Window, averaging, cut, inside_borders

WIDTH, HEIGHT = 40, 24
CELLS = 8
CROPS = (1.0, 0.88, 0.77, 0.67, 0.58, 0.5)
CROP_STEP = 0.07
UPRIGHT = (0.34, 0.66)
"""The middle of a wide frame, cut out for a phone."""
PROMISING = 0.75
OFFSET_STEP = 0.04
AGREEING = 0.5


@dataclass(frozen=True)
class Pose:
    """Which of the query's views shows the stored frames, and where in them."""

    view: int
    warp: Array
    """2 x 3, from the view's pixels to a stored miniature's."""

    @property
    def size(self) -> tuple[int, int]:
        """The pixels that the view covers there. It can be compared in no more detail."""
        width, height = (np.diag(self.warp) * (WIDTH, HEIGHT)).clip(CELLS, (WIDTH, HEIGHT)).round()
        return int(width), int(height)

    def laid_on(self, frames: Array) -> Array:
        """(frames, HEIGHT, WIDTH) float32: the part of each that the view shows."""
        flags, edge = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
        return np.array(
            [
                cv2.warpAffine(frame, self.warp, (WIDTH, HEIGHT), None, flags, edge)
                for frame in frames.astype(np.float32)
            ]
        )


def bars_of(frames: Array) -> Window:
    """The picture between black bars."""
    return inside_borders(frames, 8, 0.97) if frames[:, 0, 0].max() < 24 else WHOLE


def find_pose(views: Array, frames: Array) -> tuple[Pose, int] | None:
    """Tries every crop of each frame against each view. Gives the best, and its frame."""
    bars = bars_of(frames)
    across, down = _spans(bars[:2], UPRIGHT), _spans(bars[2:])
    columns = frames.astype(np.float32) @ _averaging(across, WIDTH).T
    cells = (_averaging(down, HEIGHT) @ columns).reshape(len(frames), len(down), CELLS, -1, CELLS)
    crops = _unit(cells.swapaxes(2, 3).reshape(-1, CELLS**2))
    fits = crops @ _unit(cut(views, WHOLE, CELLS, CELLS).reshape(len(views), -1)).T
    if fits.max() < PROMISING:
        return None
    shape = (len(frames), len(down), len(across), len(views))
    frame, row, column, view = map(int, np.unravel_index(fits.argmax(), shape))
    (left, right), (top, bottom) = across[column], down[row]
    wide, high = right - left, bottom - top
    warp = [[wide, 0, left * WIDTH + (wide - 1) / 2], [0, high, top * HEIGHT + (high - 1) / 2]]
    return Pose(view, np.array(warp, np.float32)), frame


def refined(pose: Pose, views: Array, frame: Array) -> Pose:
    """By enhanced correlation maximisation (Evangelidis and Psarakis, 2008)."""
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 1e-4)
    try:
        _, warp = cv2.findTransformECC(
            views[pose.view],
            frame,
            pose.warp.copy(),
            cv2.MOTION_AFFINE,
            stop,
            np.ones_like(frame),
            3,
        )
    except cv2.error:  # It did not converge.
        return pose
    plausible = np.abs(warp - pose.warp)[:, :2].max() < 0.15
    return Pose(pose.view, warp) if plausible else pose


def agreement(pose: Pose, clip: Array, frames: Array) -> Array:
    """(clip's frames, stored frames) correlations of detail, for (frames, views, ...) of a clip."""
    shown, stored = (
        _detail(cut(part, WHOLE, *pose.size)) for part in (clip[:, pose.view], pose.laid_on(frames))
    )
    correlations: Array = shown @ stored.T
    return correlations


def best_offset(
    correlations: Array, times: Array, stored: Rows, anchor: float, span: tuple[float, float]
) -> tuple[float, Array]:
    """Where the query begins, if its moment `anchor` lies in `span`, and each frame's match."""
    inside = stored.times[(stored.times >= span[0]) & (stored.times < span[1])]
    grid = np.arange(*span, OFFSET_STEP) if len(times) > 1 else times[:0]
    offsets = np.concatenate([inside, grid]) - anchor
    # A stored frame stands until the next, so it is the last one that has begun.
    shown = np.searchsorted(stored.times, offsets[:, None] + times + 1e-4) - 1
    matches = np.where(shown >= 0, correlations[np.arange(len(times)), shown], 0)
    totals = matches.clip(AGREEING).sum(axis=1)
    # In a picture that stands still many offsets tie, and the middle one is least wrong.
    tied = np.flatnonzero(totals >= totals.max() - 1e-6)
    best = tied[np.argsort(offsets[tied])[len(tied) // 2]]
    return float(offsets[best]), shown[best]


def _spans(*others: tuple[float, ...]) -> tuple[tuple[float, ...], ...]:
    return (*_crops(), *others)


@cache
def _crops() -> list[tuple[float, float]]:
    return [
        (start, start + size)
        for size in CROPS
        for start in np.linspace(0, 1 - size, round((1 - size) / CROP_STEP) + 1).tolist()
    ]


def _averaging(spans: tuple[tuple[float, ...], ...], length: int) -> Array:
    return averaging(np.array(spans), length, CELLS).reshape(-1, length)


def _detail(frames: Array) -> Array:
    """Band-passed, at equal contrast everywhere: a caption then counts only by its area."""
    detail = _blurred(frames, 0.7) - _blurred(frames, 2.0)
    detail /= _blurred(np.abs(detail), 2.5) + 1.5
    return _unit(detail[:, 1:-1, 1:-1].reshape(len(frames), -1))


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


def _unit(rows: Array) -> Array:
    centred = rows - rows.mean(axis=1, keepdims=True)
    unit: Array = centred / np.sqrt(np.einsum("ij,ij->i", centred, centred) + 1e-2)[:, None]
    return unit
