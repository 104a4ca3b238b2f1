"""The share of edge pixels in each cell of a 16 x 16 grid, as in Cineast.

Less their mean, so that the cosine compares where the edges are and not how many.
"""

from suchlike.feature import Calibration
from suchlike.store import Space
from suchlike.vectors import Vectors
from suchlike_image.features.edges import edges
from suchlike_image.features.picture import Picture, PictureFeature, one_row, squeezed

CELLS = 16
# Less than all of it, or an even texture would have no direction.
MEAN_REMOVED = 0.9


class EdgeDensity(PictureFeature):
    name = "edge_density"
    space = Space(CELLS * CELLS, "cosine")
    calibration = Calibration(near=0.55, far=0.9)

    def extract(self, decoded: Picture) -> Vectors | None:
        if not (outline := edges(decoded)):
            return None
        density = squeezed(outline.found, CELLS)
        return one_row(decoded, density - MEAN_REMOVED * density.mean())
