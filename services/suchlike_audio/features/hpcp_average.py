"""The mean and the spread of 36-bin pitch class profiles over 2 or 3 s (thesis 5.3.5).

A row is one such window: 72 bytes. The spread is the standard deviation, which has the mean's
scale, where the thesis has the variance.
"""

import numpy as np

from suchlike.feature import Calibration
from suchlike.vectors import Array
from suchlike_audio.features.harmony import Harmony
from suchlike_audio.features.pitch_classes import PROFILE_RATE, centred, profiles
from suchlike_audio.features.sound import Sound
from suchlike_audio.features.spectra import moving_mean, unit


class HpcpAverage(Harmony):
    frame_shape, frame_rate = (2, 36), 1
    steps, step_seconds = 1, 1.0
    calibration = Calibration(near=0.42, far=0.62)

    def __init__(self, seconds: int) -> None:
        super().__init__()
        self.name, self.hop_seconds = f"hpcp_average_{seconds}s", seconds

    def frames(self, sound: Sound) -> Array:
        thirds, window = unit(profiles(sound)), int(self.hop_seconds * PROFILE_RATE)
        mean, square = (moving_mean(rows, window)[::PROFILE_RATE] for rows in (thirds, thirds**2))
        both = np.hstack([mean, np.sqrt((square - mean**2).clip(0))]).reshape(-1, 2, 36)
        both -= both.mean(axis=2, keepdims=True)
        # Running sums leave a residue in silence, which must not be scaled up.
        both[mean.max(axis=1) < 1e-3] = 0
        return centred(both.reshape(-1, 72)).reshape(both.shape)
