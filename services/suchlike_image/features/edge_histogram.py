"""The MPEG-7 edge histogram: five kinds of edge in each cell of a 4 x 4 grid.

Each 2 x 2 block votes for its strongest filter, if that passes the threshold. The vector holds the
square roots of the shares, in place of the standard's non-linear quantisation.
"""

import numpy as np

from suchlike.feature import Calibration
from suchlike.store import Space
from suchlike.vectors import Vectors
from suchlike_image.features.picture import Picture, PictureFeature, one_row, squeezed

CELLS = 4
BLOCKS = 32
THRESHOLD = 11
ROOT_2 = 2**0.5
FILTERS = np.array(
    [
        [1, -1, 1, -1],  # vertical
        [1, 1, -1, -1],  # horizontal
        [ROOT_2, 0, 0, -ROOT_2],  # 45 degrees
        [0, ROOT_2, -ROOT_2, 0],  # 135 degrees
        [2, -2, -2, 2],  # no direction
    ],
    np.float32,
)


class EdgeHistogram(PictureFeature):
    name = "edge_histogram"
    space = Space(CELLS * CELLS * len(FILTERS), "euclid")
    calibration = Calibration(near=1.0, far=1.85)

    def extract(self, decoded: Picture) -> Vectors | None:
        blocks = squeezed(decoded.grey, 2 * BLOCKS).reshape(BLOCKS, 2, BLOCKS, 2).swapaxes(1, 2)
        responses = np.abs(blocks.reshape(BLOCKS, BLOCKS, 4) @ FILTERS.T)
        strongest = responses.argmax(axis=2)[..., None] == np.arange(len(FILTERS))
        votes = strongest & (responses >= THRESHOLD)
        shares = votes.reshape(CELLS, BLOCKS // CELLS, CELLS, BLOCKS // CELLS, -1).mean(axis=(1, 3))
        return one_row(decoded, np.sqrt(shares)) if votes.any() else None
