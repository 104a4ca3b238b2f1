"""The MPEG-7 colour layout descriptor: the lowest frequencies of an 8 x 8 colour grid.

Six DCT coefficients of lightness and three of each colour axis, in zigzag order. Unlike the
standard, it works in CIELAB and does not quantise them.
"""

import cv2
import numpy as np

from suchlike.feature import Calibration
from suchlike.store import Space
from suchlike.vectors import Array
from suchlike_image.features.color import ColorFeature
from suchlike_image.features.picture import squeezed

CELLS = 8
ZIGZAG = [0, 1, 8, 16, 9, 2]
KEPT = (6, 3, 3)


class ColorLayout(ColorFeature):
    name = "color_layout"
    space = Space(sum(KEPT), "euclid")
    calibration = Calibration(near=11.0, far=31.0)

    def measure(self, lab: Array) -> Array:
        planes = zip(cv2.split(squeezed(lab, CELLS) / CELLS), KEPT, strict=True)
        return np.concatenate([cv2.dct(plane).ravel()[ZIGZAG[:kept]] for plane, kept in planes])
