"""At which intervals onsets recur within 10 s, low down and high up. 48 numbers.

The beat spectrum of Foote and Uchihashi (2001): the autocorrelation of onset strength, pooled
into 24 lags from 0.1 to 3 s. The lags are spaced by ratio, so a slightly different tempo is a
slightly different vector. Sound with no pulse lies near zero.
"""

import numpy as np

from suchlike.feature import Calibration
from suchlike.store import Space
from suchlike.vectors import Array
from suchlike_audio.features.mel import MEL_RATE, decibels, mel_power, window_of
from suchlike_audio.features.sound import Sound
from suchlike_audio.features.spectra import triangular_bank
from suchlike_audio.features.windowed import Windowed

SECONDS = 10
LAGS = 24
LONGEST_LAG = 4 * MEL_RATE
POOLING = triangular_bank(np.geomspace(0.087, 3.45, LAGS + 2) * MEL_RATE, LONGEST_LAG)
LOW_BANDS = 10


class Rhythm(Windowed):
    name = "rhythm"
    seconds, shortest = SECONDS, 2.0
    space = Space(2 * LAGS, "euclid")
    calibration = Calibration(near=0.25, far=0.55)

    def vector(self, sound: Sound, start: float) -> Array:
        levels = decibels(window_of(sound.shared(mel_power), start, SECONDS))
        onsets = np.array([onset_strength(part) for part in np.hsplit(levels, [LOW_BANDS])])
        onsets -= onsets.mean(axis=1, keepdims=True)
        spectrum = np.fft.rfft(onsets, SECONDS * MEL_RATE + LONGEST_LAG)
        products = np.fft.irfft(np.abs(spectrum) ** 2)[:, :LONGEST_LAG]
        # A wide pool would average a sharp beat away, so its strength is a root mean square.
        correlation = (products / (products[:, :1] + 1)).clip(0)
        strengths: Array = np.sqrt(correlation**2 @ POOLING).ravel()
        return strengths


def onset_strength(levels: Array) -> Array:
    """(frames, bands) decibels to their mean rise over two frames, as in librosa."""
    rise: Array = (levels[2:] - levels[:-2]).clip(0).mean(axis=1)
    return rise
