"""Shot detection on a stream of frames, in bounded memory."""

from collections.abc import Iterator

import numpy as np

from suchlike_video.shots.boundaries import find_transitions
from suchlike_video.shots.frames import Frame

BATCH = 1024
MARGIN = 128
"""Frames that the detector sees on both sides of those that it decides on."""
TAKE_SECONDS = 4.0
LONGEST_TAKE = 2000
"""In frames, for files whose frames are a millisecond apart."""


class Cutter:
    """Gives the frames back somewhat later, in takes: each shot in runs of about `TAKE_SECONDS`."""

    def __init__(self) -> None:
        self._held: list[Frame] = []
        self._decided = 0
        self._take: list[Frame] = []
        self._shown = False

    def feed(self, frame: Frame) -> list[list[Frame]]:
        self._held.append(frame)
        if len(self._held) < self._decided + BATCH + MARGIN:
            return []
        takes = list(self._decide(self._decided + BATCH))
        self._held, self._decided = self._held[-2 * MARGIN :], MARGIN
        return takes

    def finish(self) -> list[list[Frame]]:
        return [*self._decide(len(self._held)), self._take]

    def _decide(self, stop: int) -> Iterator[list[Frame]]:
        starts = _mark_transitions(self._held)
        for position in range(self._decided, stop):
            frame, take = self._held[position], self._take
            # What opens the file belongs to the first shot that shows something.
            frame.starts_shot = (position in starts and self._shown) or not take
            self._shown |= not frame.blank
            if take and (frame.starts_shot or len(take) == LONGEST_TAKE):
                yield take
                take = self._take = []
            take.append(frame)
            # Waiting for half a take more keeps the end of a shot from being a scrap.
            if frame.time - take[0].time > 1.5 * TAKE_SECONDS:
                length = sum(held.time < take[0].time + TAKE_SECONDS for held in take)
                yield take[:length]
                self._take = take[length:]


def _mark_transitions(frames: list[Frame]) -> set[int]:
    """Sets `in_transition`, and gives the positions at which shots start."""
    if len(frames) < 2:
        return set()
    transitions = find_transitions(
        np.array([frame.thumbnail for frame in frames]),
        np.array([frame.contrast for frame in frames]),
        rate=1 / float(np.median(np.diff([frame.time for frame in frames]))),
    )
    for _, span in transitions:
        for frame in frames[span.first + 1 : span.last]:
            frame.in_transition = True
    return {start for start, _ in transitions}
