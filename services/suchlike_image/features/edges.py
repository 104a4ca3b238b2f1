"""The edge map that the edge features share."""

from typing import NamedTuple

import cv2
import numpy as np

from suchlike.vectors import Array
from suchlike_image.features.picture import Picture, once_per_picture, squeezed

SIDE = 128
FAINTEST_EDGE = 24


class Edges(NamedTuple):
    """Each `SIDE` x `SIDE`, float32."""

    found: Array
    """1 on a Canny edge, otherwise 0."""
    angles: Array
    """Of the gradient, in radians."""


@once_per_picture
def edges(picture: Picture) -> Edges | None:
    """None for a picture without any. Thresholds follow its contrast, so exposure is no matter."""
    dx, dy = cv2.spatialGradient(cv2.GaussianBlur(squeezed(picture.grey, SIDE), (0, 0), 1.0))
    strength, angles = cv2.cartToPolar(dx.astype(np.float32), dy.astype(np.float32))
    strong = max(FAINTEST_EDGE, 1.5 * float(np.sqrt(np.mean(strength**2))))
    found = cv2.Canny(dx, dy, strong / 2, strong, L2gradient=True)
    return Edges((found > 0).astype(np.float32), angles) if found.any() else None
