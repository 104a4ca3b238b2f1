"""What the sound-alike features share: one vector for each window of a few seconds."""

from abc import abstractmethod
from collections.abc import Mapping

import numpy as np

from suchlike.feature import Feature
from suchlike.vectors import Array, Vectors
from suchlike_audio.features.passages import spread
from suchlike_audio.features.sound import TERMS, Sound

QUERY_WINDOWS = 6


class Windowed(Feature[Sound]):
    reads = Sound
    terms = TERMS
    recalled_rows = QUERY_WINDOWS
    efforts: Mapping[str, float] = dict.fromkeys(TERMS, 0.4)
    """With so few numbers in a row, its neighbours lie in the nearest cells."""
    seconds: float
    shortest: float = 0.0
    """Of a sound that can be described at all."""

    @abstractmethod
    def vector(self, sound: Sound, start: float) -> Array:
        """Of the window that begins `start` seconds into the block."""

    def extract(self, decoded: Sound) -> Vectors | None:
        return self._vectors(decoded, decoded.windows(self.seconds, self.seconds, to_the_end=True))

    def describe(self, decoded: object, term: str) -> Vectors | None:
        if not isinstance(decoded, Sound):
            return None
        starts = decoded.windows(self.seconds, self.seconds / 2, to_the_end=True)
        return self._vectors(decoded, spread(starts, QUERY_WINDOWS))

    def _vectors(self, sound: Sound, starts: Array) -> Vectors | None:
        if not len(starts) or sound.duration < self.shortest:
            return None
        rows = np.array([self.vector(sound, start) for start in starts], np.float32)
        return Vectors(rows, sound.start + starts)
