"""A bag of words over histograms of oriented gradients (thesis 4.3.2).

A descriptor is a block of 4 x 4 cells of 8 pixels, with 8 directions each: 128 numbers.
"""

import numpy as np

from suchlike.feature import Calibration
from suchlike.vectors import Array
from suchlike_image.features.bag_of_words import BagOfWords
from suchlike_image.features.picture import Picture, once_per_picture, squeezed

SIDE = 192


class HogBag(BagOfWords):
    kind = "hog"
    calibration = Calibration(near=0.27, far=0.61)

    def descriptors(self, picture: Picture) -> Array:
        return _blocks(picture)


@once_per_picture
def _blocks(picture: Picture) -> Array:
    from skimage.feature import hog

    grey = squeezed(picture.grey, SIDE).astype(np.float32)
    blocks = hog(grey, orientations=8, cells_per_block=(4, 4)).reshape(-1, 128)
    return np.asarray(blocks[blocks.any(axis=1)])
