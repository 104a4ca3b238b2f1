"""The median of each of L, a and b, as in Cineast. Distances are CIE76 colour differences."""

import numpy as np

from suchlike.feature import Calibration
from suchlike.store import Space
from suchlike.vectors import Array
from suchlike_image.features.color import ColorFeature


class MedianColor(ColorFeature):
    name = "median_color"
    space = Space(3, "euclid")
    calibration = Calibration(near=3.5, far=28.0)

    def measure(self, lab: Array) -> Array:
        return np.asarray(np.median(lab.reshape(-1, 3), axis=0))
