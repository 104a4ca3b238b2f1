"""The mean colour, as in Cineast: L, a and b. Distances are CIE76 colour differences."""

import numpy as np

from suchlike.feature import Calibration
from suchlike.store import Space
from suchlike.vectors import Array
from suchlike_image.features.color import ColorFeature


class AverageColor(ColorFeature):
    name = "average_color"
    space = Space(3, "euclid")
    calibration = Calibration(near=4.0, far=23.0)

    def measure(self, lab: Array) -> Array:
        return np.asarray(lab.mean(axis=(0, 1)))
