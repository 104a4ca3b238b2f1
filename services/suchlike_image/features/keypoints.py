"""The SIFT keypoints (Lowe, 2004) that several features share."""

from typing import NamedTuple

import cv2
import numpy as np

from suchlike.vectors import Array
from suchlike_image.features.picture import Picture, fitted, once_per_picture

SIDE = 256
MOST = 500
FAINTEST = 0.015
MOST_GAIN = 6
SHORTEST_SIDE = 96


class Keypoints(NamedTuple):
    """The most lasting first."""

    frames: Array
    """Rows of x and y (fractions of the longer side), size (likewise) and angle (radians)."""
    descriptors: Array
    """Rows of 128, of unit length: RootSIFT (Arandjelovic and Zisserman, 2012)."""


@once_per_picture
def keypoints(picture: Picture) -> Keypoints:
    # A panorama keeps more of its length, or it would be too low to hold anything.
    long, short = max(picture.grey.shape), min(picture.grey.shape)
    side = max(SIDE, min(long, SHORTEST_SIDE * long // short))
    grey = fitted(picture.grey, side)
    # A dim copy has the same keypoints once its contrast is restored.
    darkest, lightest, _, _ = cv2.minMaxLoc(grey)
    gain = min(MOST_GAIN, 255 / max(1, lightest - darkest))
    grey = cv2.convertScaleAbs(grey, alpha=gain, beta=-gain * darkest)
    sift = cv2.SIFT.create(MOST, contrastThreshold=FAINTEST, enable_precise_upscale=True)
    found, descriptors = sift.detectAndCompute(grey, None)
    if not found:
        return Keypoints(np.empty((0, 4), np.float32), np.empty((0, 128), np.float32))
    x, y, size, angle, response = np.array(
        [(*point.pt, point.size, point.angle, point.response) for point in found], np.float32
    ).T
    # Large ones outlast shrinking and blurring.
    order = np.argsort(-response * size, kind="stable")
    frames = np.stack([(x + 0.5) / side, (y + 0.5) / side, size / side, np.radians(angle)], axis=1)
    rooted = np.sqrt(descriptors / descriptors.sum(axis=1, keepdims=True).clip(1))
    return Keypoints(frames[order], rooted[order])


def mirrored_descriptors(descriptors: Array) -> Array:
    """Those of the mirrored picture: the rows of cells swap, and the directions turn back."""
    cells = descriptors.reshape(-1, 4, 4, 8)
    return cells[:, ::-1, :, -np.arange(8)].reshape(-1, 128)
