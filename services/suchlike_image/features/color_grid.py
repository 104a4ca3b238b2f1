"""The mean CIELAB colour in each cell of an 8 x 8 grid, as in Cineast.

Scaled so that a distance is the root mean square of the cells' colour differences.
"""

from suchlike.feature import Calibration
from suchlike.store import Space
from suchlike.vectors import Array
from suchlike_image.features.color import ColorFeature
from suchlike_image.features.picture import squeezed

CELLS = 8


class ColorGrid(ColorFeature):
    name = "color_grid"
    space = Space(CELLS * CELLS * 3, "euclid")
    calibration = Calibration(near=19.0, far=38.0)

    def measure(self, lab: Array) -> Array:
        return squeezed(lab, CELLS) / CELLS
