"""Chroma energy normalised statistics (Müller, Kurth and Clausen 2005; thesis 5.3.3).

Each pitch class's share of a frame is reduced to five levels and smoothed over most of a second,
which forgets loudness, timbre and ornaments. A shingle is 12 steps of a second: 144 bytes.
"""

import numpy as np

from suchlike.vectors import Array
from suchlike_audio.features.harmony import Harmony
from suchlike_audio.features.pitch_classes import ALL, Band, centred, profiles, semitones
from suchlike_audio.features.sound import Sound

THRESHOLDS = (0.05, 0.1, 0.2, 0.4)
SMOOTHING = 5


class Cens(Harmony):
    steps, step_seconds, hop_seconds = 12, 1.0, 2.0
    tempi = (0.72, 0.85, 1.0, 1.18, 1.39)

    def __init__(self, name: str = "cens", band: Band = ALL) -> None:
        super().__init__()
        self.name, self.band = name, band

    def frames(self, sound: Sound) -> Array:
        return centred(statistics(semitones(profiles(sound, self.band)))[::2])[:, None]


def statistics(chroma: Array) -> Array:
    """(frames, 12) to the same, as `librosa.feature.chroma_cens` does before it normalises."""
    from scipy.ndimage import convolve1d

    shares = chroma / (chroma.sum(axis=1, keepdims=True) + 1e-12)
    levels = np.searchsorted(THRESHOLDS, shares).astype(np.float32)
    smooth: Array = convolve1d(levels, np.hanning(SMOOTHING + 2), axis=0, mode="constant")
    return smooth
