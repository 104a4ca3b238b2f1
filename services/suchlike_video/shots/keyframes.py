"""Which frames stand for a shot."""

import numpy as np

from suchlike.vectors import Array
from suchlike_video.features.footage import spaced
from suchlike_video.shots.frames import Frame
from suchlike_video.shots.thumbnails import coarse

SAMPLE_SECONDS = 0.2
WORTH_A_KEYFRAME = 14.0
"""Grey levels times seconds, by which a further keyframe must bring the shot's frames nearer."""
NEW_CONTENT = 12.0
"""Grey levels from the shot's last keyframes at which a take gets one of its own anyway."""
MOST_A_TAKE = 2
"""Bounds the memory for a long, restless film. The signature covers the frames between."""
REMEMBERED = 4


class Keyframes:
    """Chooses greedily the frames that leave the others of their shot least far from one."""

    def __init__(self) -> None:
        self._chosen: list[Frame] = []

    def of(self, take: list[Frame]) -> list[Frame]:
        """The most telling first. None if the take is blank, or its shot's last ones serve."""
        earlier = [] if take[0].starts_shot else self._chosen[-REMEMBERED:]
        self._chosen = earlier.copy()
        visible = [frame for frame in take if not frame.blank]
        steady = [frame for frame in visible if not frame.in_transition] or visible
        if not steady:
            return []
        times = np.array([frame.time for frame in steady])
        samples = [steady[position] for position in spaced(times, SAMPLE_SECONDS)]
        candidates = [frame for frame in steady if frame.large is not None]
        if not candidates and not earlier:
            candidates = [frame for frame in visible if frame.large is not None][-1:] or samples
        if not candidates:
            return []
        distances = _distances([*earlier, *candidates], samples)
        nearest = distances[: len(earlier)].min(axis=0, initial=255)
        distances = distances[len(earlier) :]
        # In fine texture no frame is near another, so a pan over it would never show a gain.
        needed = 0.0 if nearest.mean() > NEW_CONTENT else WORTH_A_KEYFRAME
        for _ in range(MOST_A_TAKE):
            gains = (nearest - distances).clip(0).sum(axis=1) * SAMPLE_SECONDS
            best = int(gains.argmax())
            if gains[best] < needed:
                break
            self._chosen.append(candidates[best])
            nearest, needed = np.minimum(nearest, distances[best]), WORTH_A_KEYFRAME
        return self._chosen[len(earlier) :]


def _distances(frames: list[Frame], others: list[Frame]) -> Array:
    rows, columns = (coarse(np.array([f.thumbnail for f in part])) for part in (frames, others))
    distances: Array = np.abs(rows[:, None].astype(np.int16) - columns).mean(axis=2)
    return distances
