"""What 5 s sound like, music or not: colour, noisiness, and how they change. 57 numbers.

MFCC statistics (Tzanetakis and Cook 2002), spectral flatness, and the modulation spectrum that
McDermott and Simoncelli (2011) found to define a texture. Loud frames count most, so the silence
around a short sound changes little, and level does not count at all. Each group is divided by
about its spread over everyday sounds, so that all have a like say.
"""

import numpy as np

from suchlike.feature import Calibration
from suchlike.store import Space
from suchlike.vectors import Array
from suchlike_audio.features.mel import DCT, MEL_RATE, decibels, mel_power, short_power, window_of
from suchlike_audio.features.sound import Sound
from suchlike_audio.features.spectra import unit
from suchlike_audio.features.windowed import Windowed

SECONDS = 5
OCTAVE_BINS = np.array([2, 16, 32, 64, 128, 224])
MODULATION_BINS = np.array([1, 3, 6, 12, 24, 48, 96])
"""In fifths of a hertz."""


class Timbre(Windowed):
    name = "timbre"
    seconds = SECONDS
    space = Space(57, "manhattan")
    calibration = Calibration(near=8.0, far=16.0)

    def vector(self, sound: Sound, start: float) -> Array:
        mel = window_of(sound.shared(mel_power), start, SECONDS)
        power = window_of(sound.shared(short_power), start, SECONDS)
        energy = mel.sum(axis=1) + 1e-20
        loudness = energy / energy.max()
        weights = loudness**0.3 / (loudness**0.3).sum()
        levels = decibels(mel)

        cepstra = levels @ DCT[:, 1:14]
        colour = weights @ cepstra
        variety = np.sqrt(weights @ (cepstra - colour) ** 2)
        change = np.sqrt(weights[1:] @ (np.diff(levels, axis=0) @ DCT[:, :8]) ** 2)
        peakiness, persistence = _fine_structure(power + 1e-8 * energy.max(), weights)
        quarters = mel.reshape(len(mel), 4, -1).sum(axis=2) + 1e-20
        envelopes = np.sqrt(quarters) / np.sqrt(quarters).mean(axis=0)
        pulsing = _modulation(envelopes, 1e-5)
        flutter = _modulation(levels.reshape(len(mel), 4, -1).mean(axis=2), 1e-3)
        dynamics = np.sort(loudness)[(np.array([0.1, 0.5, 0.8]) * len(mel)).astype(int)]
        return np.concatenate(
            [
                colour / 45,
                np.log(variety + 0.1) / 1.6,
                np.log(change + 0.1),
                np.log(peakiness + 0.1),
                persistence / 0.3,
                pulsing.mean(axis=0) / 2,
                flutter.mean(axis=1) / 1.5,
                np.log(1 - 10 * np.log10(dynamics + 1e-6)) / 1.4,
            ]
        )


def _fine_structure(power: Array, weights: Array) -> tuple[Array, Array]:
    """How far each octave is from flat, and how long its peaks stay, low down and high up."""
    logs = np.log(power)
    arithmetic, geometric = (
        np.add.reduceat(rows, OCTAVE_BINS, axis=1)[:, :-1] / np.diff(OCTAVE_BINS)
        for rows in (power, logs)
    )
    ripple = 2 * logs[:, 3:-3] - logs[:, :-6] - logs[:, 6:]
    persistence = [
        weights[lag:] @ np.einsum("ij,ij->i", part[lag:], part[:-lag])
        for part in (unit(ripple[:, :45]), unit(ripple[:, 45:200]))
        for lag in (2, 8)
    ]
    return weights @ (np.log(arithmetic) - geometric).clip(0), np.array(persistence)


def _modulation(envelopes: Array, floor: float) -> Array:
    """(frames, bands) to (octaves of modulation, bands) log depths."""
    varying = envelopes - envelopes.mean(axis=0)
    power = np.abs(np.fft.rfft(varying, SECONDS * MEL_RATE, axis=0) / len(envelopes)) ** 2
    depths: Array = np.log(np.add.reduceat(power, MODULATION_BINS) + floor) / 2
    return depths
