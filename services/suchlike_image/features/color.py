"""What the colour features of the thesis have in common."""

from abc import abstractmethod

import numpy as np

from suchlike.vectors import Array, Vectors
from suchlike_image.features.drawing import is_line_drawing, paint
from suchlike_image.features.edges import edges
from suchlike_image.features.picture import Picture, PictureFeature, one_row, to_lab

# The eleven basic colour terms of Berlin and Kay, then four shades that they leave far from any.
BASIC_COLORS = {
    "black": (0, 0, 0),
    "white": (255, 255, 255),
    "grey": (128, 128, 128),
    "red": (200, 30, 30),
    "orange": (240, 140, 30),
    "yellow": (240, 220, 60),
    "green": (60, 140, 50),
    "blue": (50, 100, 200),
    "purple": (120, 60, 150),
    "pink": (240, 150, 180),
    "brown": (115, 75, 40),
    "navy": (20, 35, 85),
    "sky": (150, 195, 230),
    "olive": (60, 75, 35),
    "sand": (205, 180, 140),
}


class ColorFeature(PictureFeature):
    @abstractmethod
    def measure(self, lab: Array) -> Array:
        """The vector, from `Picture.lab`."""

    def extract(self, decoded: Picture) -> Vectors:
        return one_row(decoded, self.measure(decoded.lab))

    def describe(self, decoded: object, term: str) -> Vectors | None:
        if not isinstance(decoded, Picture):
            return None
        if term == "sketch":
            if is_line_drawing(decoded):
                return None
            return one_row(decoded, self.measure(to_lab(paint(decoded))))
        # A grey copy says nothing about the colours of its original, so outlines speak for it.
        return None if decoded.is_grey and edges(decoded) else self.extract(decoded)


def basic_colors(count: int) -> Array:
    """The first `count`, as rows of CIELAB."""
    return np.asarray(to_lab(np.array([list(BASIC_COLORS.values())[:count]]))[0])
