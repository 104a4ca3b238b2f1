"""Decoded frames in, and out the parts of shots that features read."""

from dataclasses import dataclass

import av
import numpy as np

from suchlike_image.features.picture import Picture, resized
from suchlike_video.display import Display
from suchlike_video.features.footage import Footage
from suchlike_video.shots.cutter import Cutter
from suchlike_video.shots.frames import Frame, Reducer
from suchlike_video.shots.keyframes import Keyframes


@dataclass(frozen=True)
class Take:
    """A few seconds of one shot."""

    starts_shot: bool
    footage: Footage
    keyframes: list[Picture]
    """The most telling first."""
    display: Display


class Takes:
    def __init__(self, display: Display) -> None:
        self._display = display
        self._reducer, self._cutter, self._keyframes = Reducer(display), Cutter(), Keyframes()

    def feed(self, time: float, frame: av.VideoFrame) -> list[Take]:
        return list(map(self._take, self._cutter.feed(self._reducer.reduce(time, frame))))

    def finish(self) -> list[Take]:
        return list(map(self._take, self._cutter.finish()))

    def _take(self, frames: list[Frame]) -> Take:
        footage = Footage(
            np.array([frame.time for frame in frames]),
            [frame.small for frame in frames],
            np.array([frame.blank for frame in frames]),
        )
        keyframes = list(map(self._picture, self._keyframes.of(frames)))
        return Take(frames[0].starts_shot, footage, keyframes, self._display)

    def _picture(self, frame: Frame) -> Picture:
        if frame.large is None:
            return Picture(resized(frame.small, *self._reducer.large_size), frame.time)
        return Picture(frame.large, frame.time)
