"""What the video's own features read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from suchlike.vectors import Array

SIZE = (128, 72)
CLIP_SECONDS = 30
"""A video that is a query counts up to here."""


@dataclass(eq=False)
class Footage:
    """Consecutive frames: a few seconds of one shot, or a whole query."""

    times: Array
    frames: Sequence[Array]
    """Each uint8 sRGB, stretched to `SIZE` whatever its shape."""
    blank: Array
    """Whether each frame shows nothing."""
    unabridged: Callable[[], Footage] | None = None
    """Of a query that was only skimmed: decodes it again with the frames in between."""

    @cached_property
    def greys(self) -> Array:
        """(frames, height, width) uint8."""
        return np.array([cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in self.frames])


def spaced(times: Array, seconds: float) -> Array:
    """The positions of the first time in each interval of that length."""
    return np.unique(np.floor((times - times[0]) / seconds + 1e-6), return_index=True)[1]
