"""Shingles of mel-frequency cepstral coefficients (thesis 5.3.4).

Coefficients 1 to 13 of 40 mel bands, averaged over each of 3 steps: the 39 numbers of the thesis's
chapter 5. A shingle spans 5 s instead of 0.5 s, and leaves out coefficient 0, which is the level.
"""

import numpy as np

from suchlike.feature import Calibration
from suchlike.store import Space
from suchlike.vectors import Array
from suchlike_audio.features.mel import DCT, decibels, mel_power, window_of
from suchlike_audio.features.sound import Sound
from suchlike_audio.features.windowed import Windowed

STEPS, COEFFICIENTS = 3, 13


class Mfcc(Windowed):
    name = "mfcc"
    seconds, shortest = 5.0, 0.1
    space = Space(STEPS * COEFFICIENTS, "euclid")
    calibration = Calibration(near=35.0, far=90.0)

    def vector(self, sound: Sound, start: float) -> Array:
        cepstra = coefficients(decibels(window_of(sound.shared(mel_power), start, self.seconds)))
        return np.concatenate([step.mean(axis=0) for step in np.array_split(cepstra, STEPS)])


def coefficients(levels: Array) -> Array:
    cepstra: Array = levels @ DCT[:, 1 : COEFFICIENTS + 1]
    return cepstra
