"""The spectrum of the distance from a silhouette's centre to its outline (thesis 4.2.4 and 6.3.3).

The longest outline of each view is sampled at even steps. The 128 lowest magnitudes are kept, over
that of the mean distance.
"""

import numpy as np

from suchlike.feature import Calibration
from suchlike.store import Space
from suchlike.vectors import Array
from suchlike_model3d.features.lightfield import LightField
from suchlike_model3d.features.silhouettes import Silhouette

SIZE = 128


class LightFieldFourier(LightField):
    name = "lightfield_fourier"
    space = Space(SIZE, "euclid")
    calibration = Calibration(near=0.17, far=0.32)
    sketch_calibration = Calibration(near=0.14, far=0.30)

    def measure(self, silhouette: Silhouette) -> Array:
        outline = silhouette.outlines[0] @ (1, 1j)
        closed = np.append(outline, outline[0])
        walked = np.append(0, np.cumsum(np.abs(np.diff(closed))))
        even = np.interp(np.linspace(0, walked[-1], 2 * SIZE, endpoint=False), walked, closed)
        magnitudes = np.abs(np.fft.rfft(np.abs(even - even.mean())))[:SIZE]
        return np.asarray(magnitudes / max(magnitudes[0], 1e-9))
