"""The dominant edge direction in each cell of an 8 x 8 grid, after Cineast.

A direction is kept as the cosine and sine of twice its angle, so that opposite gradients agree.
Its length grows with the number of edge pixels that share it.
"""

import numpy as np

from suchlike.feature import Calibration
from suchlike.store import Space
from suchlike.vectors import Vectors
from suchlike_image.features.edges import edges
from suchlike_image.features.picture import Picture, PictureFeature, one_row, squeezed

CELLS = 8


class EdgeDirection(PictureFeature):
    name = "edge_direction"
    space = Space(CELLS * CELLS * 2, "cosine")
    calibration = Calibration(near=0.6, far=0.98)

    def extract(self, decoded: Picture) -> Vectors | None:
        if not (outline := edges(decoded)):
            return None
        doubled = np.dstack([np.cos(2 * outline.angles), np.sin(2 * outline.angles)])
        directions = squeezed(doubled * outline.found[..., None], CELLS)
        lengths = np.linalg.norm(directions, axis=2, keepdims=True)
        return one_row(decoded, directions / np.sqrt(lengths + 1e-6)) if lengths.any() else None
