"""A colour feature after mapping each pixel to the nearest basic colour, as in Cineast."""

from suchlike.clusters import nearest_centres
from suchlike.feature import Calibration
from suchlike.vectors import Array
from suchlike_image.features.color import ColorFeature, basic_colors

# Rounding to the palette moves unrelated pictures this much further apart.
SPREAD = 1.1


class Quantized(ColorFeature):
    def __init__(self, inner: ColorFeature, colors: int) -> None:
        self.name = f"{inner.name}_{colors}"
        self.space = inner.space
        self.calibration = Calibration(
            SPREAD * inner.calibration.near, SPREAD * inner.calibration.far
        )
        self._inner, self._colors = inner, colors

    def measure(self, lab: Array) -> Array:
        palette = basic_colors(self._colors)
        nearest = nearest_centres(lab.reshape(-1, 3), palette)
        return self._inner.measure(palette[nearest].reshape(lab.shape))
