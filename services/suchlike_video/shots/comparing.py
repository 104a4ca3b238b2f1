"""Two measures of how much a pair of thumbnails differ, both blind to motion."""

import cv2
import numpy as np

from suchlike.vectors import Array
from suchlike_video.shots.thumbnails import HEIGHT, WIDTH

PIXELS = np.dstack(np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT))).astype(np.float32)


def colour_change(one: Array, other: Array) -> float:
    """The Hellinger distance of the colour histograms: 0 if equal, 1.41 if disjoint."""
    return 2**0.5 * cv2.compareHist(_histogram(one), _histogram(other), cv2.HISTCMP_HELLINGER)


def structure_change(one: Array, other: Array) -> float:
    """What optical flow cannot explain: near 0 in any light, about 0.8 for unrelated frames."""
    first, second = _structure(one), _structure(other)
    one, other = (cv2.convertScaleAbs(plane, alpha=32, beta=128) for plane in (first, second))
    tracker = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    tracker.setFinestScale(0)
    tracker.setGradientDescentIterations(8)
    flow = cv2.blur(tracker.calc(one, other, np.zeros_like(PIXELS)), (9, 9))
    x, y = cv2.split(PIXELS + flow)
    moved = cv2.remap(second, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return min(
        float(np.square(first - plane).sum() / (np.square([first, plane]).sum() + 1))
        for plane in (moved, second)
    )


def _histogram(thumbnail: Array) -> Array:
    colours = cv2.cvtColor(thumbnail, cv2.COLOR_RGB2YCrCb)
    return cv2.calcHist([colours], [0, 1, 2], None, [8, 8, 8], [0, 256, 80, 176, 80, 176])


def _structure(thumbnail: Array) -> Array:
    """Detail at equal contrast everywhere, so that a bright logo counts only by its area."""
    grey = cv2.cvtColor(thumbnail, cv2.COLOR_RGB2GRAY).astype(np.float32)
    detail = grey - cv2.blur(grey, (9, 9))
    structure: Array = detail / (cv2.blur(np.abs(detail), (13, 13)) + 1.5)
    return structure
