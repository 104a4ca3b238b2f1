"""Changes from one frame to the next: cuts, and the flashes that look like them."""

import math

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from suchlike.vectors import Array
from suchlike_video.shots.comparing import colour_change, structure_change
from suchlike_video.shots.thumbnails import differences

FLASH_SECONDS = 0.25
FLASH_LEVELS = 8
SAME_COLOURS = 0.35
SAME_STRUCTURE = 0.6
NEIGHBOUR_SECONDS = 0.12
LEAST_STEP = 3.0
LEAST_STRUCTURE_CHANGE = 0.25
CUT_EVIDENCE = 0.55


def without_flashes(thumbnails: Array, rate: float) -> Array:
    """Bridges any brief brightening after which the same scene returns."""
    steady = thumbnails.copy()
    light = cv2.reduce(steady.reshape(len(steady), -1), 1, cv2.REDUCE_AVG, dtype=cv2.CV_32F).ravel()
    for first in (np.flatnonzero(np.diff(light) > FLASH_LEVELS) + 1).tolist():
        before = light[first - 1]
        for stop in range(first + 1, min(first + round(FLASH_SECONDS * rate) + 1, len(light))):
            back = abs(light[stop] - before) < 0.35 * (light[first:stop].max() - before)
            if back and _same_scene(*(ends := steady[[first - 1, stop]])):
                steady[first - 1 : stop + 1] = np.linspace(ends[0], ends[1], stop - first + 2)
                light[first:stop] = before
                break
    return steady


def _same_scene(one: Array, other: Array) -> bool:
    return colour_change(one, other) < SAME_COLOURS or structure_change(one, other) < SAME_STRUCTURE


def find_cuts(thumbnails: Array, rows: Array, rate: float) -> list[int]:
    """The first frame after each cut. `rows` are the coarse thumbnails."""
    steps = np.append(0, differences(rows[1:], rows[:-1]))
    reach = round(NEIGHBOUR_SECONDS * rate)
    # The second largest neighbour, since the largest may be another cut.
    around = np.delete(sliding_window_view(np.pad(steps, reach), 2 * reach + 1), reach, axis=1)
    usual = np.sort(around)[:, -2] if reach else 0
    surprise = np.minimum(steps / (usual + 1), 8)
    return [
        frame
        for frame in np.flatnonzero((steps > LEAST_STEP) & (surprise > 1.3)).tolist()
        if _is_cut(thumbnails[frame - 1], thumbnails[frame], surprise[frame])
    ]


def _is_cut(before: Array, after: Array, surprise: float) -> bool:
    """The more a change stands out from its neighbours, the less the frames need to differ."""
    weight = math.log2(surprise) * (0.5 + min(colour_change(before, after), 1))
    needed = max(CUT_EVIDENCE / weight, LEAST_STRUCTURE_CHANGE)
    return needed < 1 and structure_change(before, after) > needed
