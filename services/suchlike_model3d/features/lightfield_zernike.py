"""Zernike moments of each silhouette, to order 10: 36 magnitudes (thesis 4.2.5 and 6.3.2).

The unit disc is centred on the silhouette's centroid and just holds it. All parts of a view count
as one shape, where the thesis describes each apart.
"""

from functools import cache
from math import comb

import numpy as np

from suchlike.feature import Calibration
from suchlike.store import Space
from suchlike.vectors import Array
from suchlike_model3d.features.lightfield import LightField
from suchlike_model3d.features.silhouettes import Silhouette

ORDERS = [(n, m) for n in range(11) for m in range(n % 2, n + 1, 2)]
DISC = 48
"""Samples across the unit disc."""


@cache
def _polynomials() -> Array:
    """(36, DISC * DISC), orthonormal on the disc but for a common factor."""
    y, x = (np.indices((DISC, DISC)).reshape(2, -1) - (DISC - 1) / 2) / (DISC / 2)
    radius, angle = np.hypot(x, y).clip(max=1), np.arctan2(y, x)

    def radial(n: int, m: int) -> Array:
        steps = range((n - m) // 2 + 1)
        factors = [(-1) ** k * comb(n - k, k) * comb(n - 2 * k, steps[-1] - k) for k in steps]
        return np.asarray(factors @ radius ** (n - 2 * np.c_[steps]))

    rows = [np.sqrt(n + 1) * radial(n, m) * np.exp(1j * m * angle) for n, m in ORDERS]
    return np.array(rows, np.complex64)


class LightFieldZernike(LightField):
    name = "lightfield_zernike"
    space = Space(len(ORDERS), "euclid")
    calibration = Calibration(near=0.41, far=0.73)
    sketch_calibration = Calibration(near=0.34, far=0.735)

    def measure(self, silhouette: Silhouette) -> Array:
        pixels = silhouette.filled()
        centre = pixels.mean(axis=0)
        radius = np.linalg.norm(np.vstack(silhouette.outlines) - centre, axis=1).max() + 1
        cells = ((pixels - centre) * (DISC / 2 / radius) + DISC / 2).astype(int)
        counts = np.bincount(cells @ (1, DISC), minlength=DISC * DISC)
        return np.asarray(np.abs(_polynomials() @ counts.astype(np.float32)) / radius**2)
