"""The mean CIELAB colour in an angular-radial partition, as in Cineast: 4 sectors of 4 rings.

Scaled so that a distance is the root mean square of the parts' colour differences.
"""

from functools import cache

import numpy as np

from suchlike.feature import Calibration
from suchlike.store import Space
from suchlike.vectors import Array
from suchlike_image.features.color import ColorFeature

SECTORS = RINGS = 4
PARTS = SECTORS * RINGS


class ColorPartition(ColorFeature):
    name = "color_partition"
    space = Space(PARTS * 3, "euclid")
    calibration = Calibration(near=15.0, far=35.0)

    def measure(self, lab: Array) -> Array:
        return np.asarray(_averages(len(lab)) @ lab.reshape(-1, 3) / PARTS**0.5)


@cache
def _averages(side: int) -> Array:
    """Parts x pixels. The outer ring also takes the corners."""
    y, x = (np.indices((side, side)).reshape(2, -1) + 0.5) * 2 / side - 1
    sector = ((np.arctan2(y, x) / (2 * np.pi) + 0.5) * SECTORS).astype(int)
    ring = np.minimum(np.hypot(x, y) * RINGS, RINGS - 1).astype(int)
    members = sector * RINGS + ring == np.arange(PARTS)[:, None]
    return np.asarray(members / members.sum(axis=1, keepdims=True), np.float32)
