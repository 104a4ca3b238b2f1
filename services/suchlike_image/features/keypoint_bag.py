"""A bag of keypoint words (thesis 4.3.1), with SIFT in place of the patented SURF."""

from suchlike.feature import Calibration
from suchlike.vectors import Array
from suchlike_image.features.bag_of_words import BagOfWords
from suchlike_image.features.keypoints import keypoints
from suchlike_image.features.picture import Picture


class KeypointBag(BagOfWords):
    kind = "keypoint"

    def __init__(self, words: int) -> None:
        super().__init__(words)
        self.calibration = Calibration(0.31, 0.48) if words > 256 else Calibration(0.19, 0.33)

    def descriptors(self, picture: Picture) -> Array:
        return keypoints(picture).descriptors
