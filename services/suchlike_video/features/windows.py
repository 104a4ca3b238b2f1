"""Parts of a picture, as (left, right, top, bottom) shares of its width and height."""

from functools import lru_cache

import numpy as np

from suchlike.vectors import Array

Window = tuple[float, float, float, float]
WHOLE: Window = (0.0, 1.0, 0.0, 1.0)
SMALLEST = 0.15


def inside_borders(greys: Array, tolerance: int, share: float) -> Window:
    """What (frames, height, width) leave once the colour of their rim is stripped from each side.

    A line is border if that `share` of its pixels stays within `tolerance` grey levels of it.
    """
    rim = np.concatenate([greys[0, 0], greys[0, -1], greys[0, :, 0], greys[0, :, -1]])
    level = int(np.bincount(rim).argmax())
    plain = (greys.max(axis=0) <= level + tolerance) & (greys.min(axis=0) >= level - tolerance)
    sides = []
    for axis in (0, 1):
        content = np.flatnonzero(plain.mean(axis=axis) < share)
        length = plain.shape[1 - axis]
        if not len(content) or content[-1] - content[0] < SMALLEST * length:
            return WHOLE
        # The line next to a border is part border.
        first, stop = content[0] + (content[0] > 0), content[-1] + (content[-1] == length - 1)
        sides += [first / length, stop / length]
    left, right, top, bottom = sides
    return left, right, top, bottom


def middle_of(window: Window, share: float, x: float = 0.0, y: float = 0.0) -> Window:
    """That share of each side, moved by shares `x` and `y`, and kept within the window."""
    left, right, top, bottom = window
    across, down = (np.clip(0.5 + shift + np.array([-0.5, 0.5]) * share, 0, 1) for shift in (x, y))
    (left, right), (top, bottom) = left + across * (right - left), top + down * (bottom - top)
    return left, right, top, bottom


def distinct(windows: list[Window]) -> list[Window]:
    kept: list[Window] = []
    for window in windows:
        if all(np.abs(np.subtract(window, other)).max() > 0.025 for other in kept):
            kept.append(window)
    return kept


@lru_cache(maxsize=256)
def averaging(spans: tuple[tuple[float, float], ...], length: int, cells: int) -> Array:
    """(spans, cells, length) weights that average a line of pixels into each span's cells."""
    edges = np.array([np.linspace(*span, cells + 1) for span in spans])[..., None] * length
    covered = np.diff((edges - np.arange(length)).clip(0, 1), axis=1)
    weights: Array = (covered / covered.sum(axis=2, keepdims=True)).astype(np.float32)
    return weights


def cut(greys: Array, window: Window, width: int, height: int) -> Array:
    """(..., height, width) float32 means of that part of each picture."""
    across = averaging((window[:2],), greys.shape[-1], width)[0]
    down = averaging((window[2:],), greys.shape[-2], height)[0]
    part: Array = down @ greys @ across.T
    return part
