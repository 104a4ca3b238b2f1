"""Which pitch leads a recording at each moment, and where its notes begin.

The input is a harmonic stack (Bittner and others 2017): for each semitone, the spectrum at its
harmonics and at a few rival pitches. A small network weighs them in place of the fixed harmonic
sum of Salamon and Gómez (thesis 5.2.3). It sees 2 s and all other pitches, so it can follow a line
that moves above louder chords.
"""

import numpy as np

from suchlike.vectors import Array
from suchlike_audio.features.sound import BIN_HERTZ, BINS, FRAME_RATE
from suchlike_audio.features.spectra import moving_mean, triangular_bank
from suchlike_audio.features.weights import Weights, shipped

LOWEST, PITCHES = 44, 48
"""MIDI notes: from 104 to 1,570 Hz."""
RATIOS = (1 / 3, 1 / 2, 2 / 3, 0.94, 1, 1.06, 1.5, 2, 3, 4, 5, 6, 7, 8)
TAPS = (np.rint(36 * np.log2(RATIOS)).astype(int)[:, None] + [-1, 0, 1]).ravel()
"""Where the stack reads the spectrum, in thirds of a semitone from a pitch."""
THIRDS = np.arange(3 * LOWEST + TAPS.min(), 3 * (LOWEST + PITCHES) + TAPS.max())
STACK = TAPS[:, None] - TAPS.min() + 3 * np.arange(PITCHES)
INTERVALS = np.arange(PITCHES) - np.arange(PITCHES)[:, None] + PITCHES - 1
DILATIONS = (1, 2, 4, 8, 1)
MARGIN = sum(DILATIONS)
LEVEL_SECONDS, KNEE = 3, 0.03
FRAMES_AT_ONCE = 256


def heard_salience(spectrum: Array) -> tuple[Array, Array]:
    """Two (frames, PITCHES) log-odds: that the pitch leads rather than none, and that it begins."""
    levels = np.pad(pitch_levels(spectrum, _tuning(spectrum)), ((0, 0), (MARGIN, MARGIN)))
    parts = [
        network(shipped("salience"), levels[:, first : first + FRAMES_AT_ONCE + 2 * MARGIN][STACK])
        for first in range(0, len(spectrum), FRAMES_AT_ONCE)
    ]
    leads, begins = np.concatenate(parts, axis=2)
    return leads.T, begins.T


def pitch_levels(spectrum: Array, tuning: float) -> Array:
    """(THIRDS, frames), on a log scale that starts a little under the music's own level."""
    pitches = np.arange(THIRDS[0] - 1, THIRDS[-1] + 2) / 3 + tuning
    edges = 440 * 2 ** ((pitches - 69) / 12) / BIN_HERTZ
    bank = triangular_bank(edges[edges < BINS - 1], BINS)
    bands = np.zeros((len(THIRDS), len(spectrum)), np.float32)
    bands[: bank.shape[1]] = (bank / bank.max(axis=0)).T @ spectrum.T
    level = moving_mean(bands[STACK[len(TAPS) // 3, 0] :].max(axis=0), LEVEL_SECONDS * FRAME_RATE)
    levels: Array = np.log1p(bands / (KNEE * level + 1e-5))
    return levels


def network(weights: Weights, stack: Array) -> Array:
    """(TAPS, PITCHES, frames) to (2, PITCHES, frames less a `MARGIN` at each end)."""

    def mixed(name: str, planes: Array) -> Array:
        sums: Array = weights[name] @ planes.reshape(len(planes), -1)
        return sums.reshape(-1, *planes.shape[1:])

    state = (mixed("harmonics", stack) + weights["register"]).clip(0)
    for layer, reach in enumerate(DILATIONS):
        others = weights[f"intervals{layer}"][:, INTERVALS] @ state
        now = mixed(f"now{layer}", state) + mixed(f"others{layer}", others)
        change = mixed(f"before{layer}", state)[..., : -2 * reach] + now[..., reach:-reach]
        change += mixed(f"after{layer}", state)[..., 2 * reach :] + weights[f"bias{layer}"]
        state = state[..., reach:-reach] + change.clip(0)
    odds: Array = mixed("odds", state) + weights["prior"]
    return odds


def _tuning(spectrum: Array) -> float:
    """How far the recording is from concert pitch, in semitones."""
    bins = np.arange(BINS // 12, BINS)
    pitches = 12 * np.log2(bins * BIN_HERTZ / 440)
    turn = np.sqrt(spectrum[::4, bins]).sum(axis=0) * np.hanning(len(bins)) / bins
    return float(np.angle(turn @ np.exp(2j * np.pi * pitches)) / (2 * np.pi))
