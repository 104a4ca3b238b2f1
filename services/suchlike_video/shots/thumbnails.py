"""Thumbnails: frames stretched to 64 x 36, as (frames, 36, 64, 3) uint8 sRGB."""

import cv2
import numpy as np

from suchlike.vectors import Array

WIDTH, HEIGHT = 64, 36
BLANK = 3.0
"""Grey levels of contrast below which a frame shows nothing."""


def halved(pixels: Array) -> Array:
    return cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def coarse(thumbnails: Array) -> Array:
    """Each frame at half the size, as one row."""
    return halved(thumbnails.reshape(-1, WIDTH, 3)).reshape(len(thumbnails), -1)


def differences(rows: Array, others: Array) -> Array:
    """The mean absolute difference of each pair of uint8 rows."""
    if not len(rows):
        return np.zeros(0)
    sums = cv2.reduce(cv2.absdiff(rows, others), 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S)
    means: Array = sums[:, 0] / rows.shape[1]
    return means


def contrast(thumbnail: Array) -> float:
    """The standard deviation of the channel that varies most."""
    return float(cv2.meanStdDev(thumbnail)[1].max())
