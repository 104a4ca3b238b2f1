"""A fuzzy colour histogram, as in Cineast: each pixel is shared among 15 basic colours.

Shares fall with the fourth power of the colour difference, as in fuzzy c-means. The vector holds
their square roots, so the Euclidean distance is that of Hellinger.
"""

import numpy as np

from suchlike.clusters import squared_distances
from suchlike.feature import Calibration
from suchlike.store import Space
from suchlike.vectors import Array
from suchlike_image.features.color import ColorFeature, basic_colors

BINS = 15


class FuzzyHistogram(ColorFeature):
    name = "fuzzy_histogram"
    space = Space(BINS, "euclid")
    calibration = Calibration(near=0.22, far=0.65)

    def measure(self, lab: Array) -> Array:
        pull = (squared_distances(lab.reshape(-1, 3), basic_colors(BINS)) + 1) ** -2
        return np.asarray(np.sqrt((pull / pull.sum(axis=1, keepdims=True)).mean(axis=0)))
