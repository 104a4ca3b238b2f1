"""What is kept of each decoded frame until its shot is known."""

import math
from dataclasses import dataclass

import av
import cv2

from suchlike.vectors import Array
from suchlike_image.features.picture import PREVIEW_SIDE
from suchlike_video.display import Display
from suchlike_video.features.footage import SIZE
from suchlike_video.shots.thumbnails import BLANK, contrast, halved

CANDIDATE_SECONDS = 0.6
NOTICEABLE = 3.0
"""Grey levels, as a mean over the frame."""


@dataclass(eq=False, slots=True)
class Frame:
    time: float
    small: Array
    """At the size of `Footage`."""
    thumbnail: Array
    contrast: float
    large: Array | None = None
    """Only on candidates for keyframe."""
    starts_shot: bool = False
    in_transition: bool = False

    @property
    def blank(self) -> bool:
        return self.contrast < BLANK


class Reducer:
    """Keeps a large picture after each jump, and at intervals while the picture changes."""

    def __init__(self, display: Display) -> None:
        self._display = display
        self.large_size = display.size_within(PREVIEW_SIDE)
        self._before: Array | None = None
        self._candidate: Array | None = None
        self._step, self._due = 0.0, -math.inf

    def reduce(self, time: float, decoded: av.VideoFrame) -> Frame:
        small = self._display.glimpse(decoded, SIZE)
        thumbnail = halved(small)
        frame = Frame(time, small, thumbnail, contrast(thumbnail))
        step = _distance(thumbnail, self._before)
        due = time >= self._due or step > 2 * self._step + NOTICEABLE
        if due and not frame.blank and _distance(thumbnail, self._candidate) > NOTICEABLE:
            frame.large = self._display.show(decoded, self.large_size)
            self._candidate, self._due = thumbnail, time + CANDIDATE_SECONDS
        self._before, self._step = thumbnail, step
        return frame


def _distance(thumbnail: Array, other: Array | None) -> float:
    return 255 if other is None else cv2.norm(thumbnail, other, cv2.NORM_L1) / thumbnail.size
