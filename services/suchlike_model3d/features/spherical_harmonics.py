"""Spherical harmonics of a voxelised surface on concentric shells (thesis 6.3.1).

The vector holds |a(r, l, m)| for m >= 0. These magnitudes ignore mirroring and turns about the pole
but not the choice of pole, so that is the model's own longest axis. Square roots keep degree 0
from drowning the rest.
"""

import numpy as np

from suchlike.feature import Calibration, Feature
from suchlike.store import Space
from suchlike.vectors import Vectors
from suchlike_model3d.features.model import Model


class SphericalHarmonics(Feature[Model]):
    reads = Model
    terms = ("model3d",)

    def __init__(
        self, name: str, grid: int, shells: int, degrees: range, calibration: Calibration
    ) -> None:
        self.name, self.calibration = name, calibration
        self._grid, self._shells, self._degrees = grid, shells, degrees
        self.space = Space(shells * sum(degree + 1 for degree in degrees), "euclid")

    def extract(self, decoded: Model) -> Vectors:
        sums = decoded.harmonics(self._grid, self._shells, self._degrees[-1])
        kept = np.hstack([sums[:, degree, : degree + 1] for degree in self._degrees])
        magnitudes = np.abs(kept).ravel()
        return Vectors.at(0, [np.sqrt(magnitudes / max(magnitudes.sum(), 1e-9))])


LOW = SphericalHarmonics("sphericalharmonicslow", 64, 22, range(4), Calibration(0.36, 0.61))
DEFAULT = SphericalHarmonics("sphericalharmonicsdefault", 64, 22, range(5), Calibration(0.38, 0.64))
HIGH = SphericalHarmonics("sphericalharmonicshigh", 74, 27, range(1, 6), Calibration(0.44, 0.71))
