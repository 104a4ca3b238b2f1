"""Harmonic pitch class profiles (Gómez 2006; thesis 5.2.1), 8 frames a second.

Each spectral peak adds to the pitch class of its interpolated frequency. Unlike Gómez, it counts
only as far as it stands above its surroundings, compressed and fading above the treble staff, and
does not vote for subharmonics: all of which made versions on other instruments agree better.
"""

from dataclasses import dataclass, replace

import numpy as np

from suchlike.vectors import Array
from suchlike_audio.features.sound import BIN_HERTZ, BINS, FRAME_RATE, Sound
from suchlike_audio.features.spectra import moving_mean, unit

PROFILE_RATE = FRAME_RATE // 2
LOWEST_BIN = 6
SURROUNDINGS, PROMINENCE, FLOOR = 41, 1.5, 1e-5
COMPRESSION = 0.4
FADE_PITCH, FADE_SEMITONES = 78, 6

Band = tuple[float, float]
"""From and to a MIDI note number."""
ALL, BASS, MELODY = (0, 128), (0, 59.5), (59.5, 128)


@dataclass(frozen=True)
class Peaks:
    """Each one's frame, its pitch as a fractional MIDI note, and its height above its ground."""

    count: int
    """Of the frames."""
    frames: Array
    pitches: Array
    heights: Array


def _find_peaks(spectrum: Array) -> Peaks:
    ground = moving_mean(spectrum.T, SURROUNDINGS).T * PROMINENCE + FLOOR
    below, here, above = (spectrum[:, LOWEST_BIN + step : BINS - 1 + step] for step in (-1, 0, 1))
    frames, bins = np.nonzero((here > below) & (here >= above) & (here > ground[:, LOWEST_BIN:-1]))
    bins += LOWEST_BIN
    left, top, right = (np.log(spectrum[frames, bins + step] + 1e-9) for step in (-1, 0, 1))
    vertex = bins + 0.5 * (left - right) / (left - 2 * top + right - 1e-9)
    pitches = 69 + 12 * np.log2(vertex * BIN_HERTZ / 440)
    return Peaks(len(spectrum), frames, pitches, spectrum[frames, bins] - ground[frames, bins])


def profiles(sound: Sound, band: Band = ALL) -> Array:
    """(frames, 36), three bins to a semitone, with C in the first whatever the tuning."""
    peaks = sound.shared(tuned_peaks)
    weights = _weights(peaks) * ((band[0] <= peaks.pitches) & (peaks.pitches < band[1]))
    cells = peaks.frames * 36 + np.rint(peaks.pitches * 3).astype(np.intp) % 36
    return np.bincount(cells, weights, peaks.count * 36).reshape(-1, 36).astype(np.float32)


def semitones(thirds: Array) -> Array:
    """(frames, 36) to (frames, 12)."""
    chroma: Array = thirds[:, ::3] + (thirds[:, 1::3] + np.roll(thirds, 1, axis=1)[:, ::3]) / 2
    return chroma


def centred(rows: Array) -> Array:
    """Rows whose dot products are their correlations."""
    return unit(rows - rows.mean(axis=-1, keepdims=True))


def steadiness(sound: Sound) -> Array:
    """For each frame, how far its profile holds for a quarter of a second: 0 in noise."""
    chroma = centred(semitones(profiles(sound)))
    held: Array = (chroma * np.pad(chroma, ((0, 2), (0, 0)))[2:]).sum(axis=1)
    return held


def tuned_peaks(sound: Sound) -> Peaks:
    """At `PROFILE_RATE`, moved so that the notes played fall on whole numbers."""
    pairs = sound.spectrum[::2].copy()
    pairs[: len(sound.spectrum) // 2] += sound.spectrum[1::2]
    peaks = _find_peaks(pairs)
    weights = _weights(peaks)
    angles = (2 * np.pi * peaks.pitches).astype(np.float32)
    tuning = np.arctan2(weights @ np.sin(angles), weights @ np.cos(angles)) / (2 * np.pi)
    return replace(peaks, pitches=peaks.pitches - tuning)


def _weights(peaks: Peaks) -> Array:
    fading = 1 + np.exp2((peaks.pitches - FADE_PITCH) / FADE_SEMITONES)
    weights: Array = peaks.heights**COMPRESSION / fading
    return weights
