"""What becomes of a tune in the mouth of an untrained singer, or in the ear of a tracker."""

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from suchlike.vectors import Array
from suchlike_audio.features.voice import VOICE_RATE


def sung(random: Generator, notes: Array) -> tuple[Array, Array]:
    """A `sung_track` of the notes by one random singer, and when each note begins in it."""
    count, care = len(notes), random.lognormal(0, 0.4)
    written = np.diff(notes["start"], append=notes["end"][-1])
    lengths = written * np.exp(_wander(random, count, 0.06 * care, 0.9))
    lengths *= np.where(written > 0.8, random.lognormal(-0.05, 0.15, count), 1)
    lengths += (random.random(count) < 0.15 * (written > 0.5)) * random.exponential(0.15, count)
    lengths += (
        random.uniform(0, 0.3)
        * (np.convolve(lengths, [0.5, 0, 0.5], "same") - lengths)
        * (written < 0.5)
    )
    starts = np.cumsum(lengths) - lengths + random.normal(0, 0.025 * care, count)
    starts = np.maximum.accumulate(starts.clip(0))

    targets = notes["pitch"] * max(random.normal(1.02 - 0.12 * care, 0.08), 0.4)
    targets += random.normal(0, 0.3 * care, 12)[notes["pitch"].astype(int) % 12]
    targets += _wander(random, count, 0.8 * care, 0.93) + random.normal(0, 0.3 * care, count)
    targets += (random.random(count) < 0.04 * care) * random.normal(0, 2.5, count)
    slurred = random.random(count) < 0.15 * care * (lengths < 0.22)
    targets = np.where(slurred, np.roll(targets, 1), targets)

    clock = np.arange(int(lengths.sum() * VOICE_RATE)) / VOICE_RATE
    index = (np.searchsorted(starts, clock, side="right") - 1).clip(0)
    ends = np.append(starts[1:], clock[-1])
    age, left = clock - starts[index], ends[index] - clock
    pitch = targets[index] + random.normal(-0.4, 0.8, count)[index] * np.exp(-age.clip(0) / 0.07)
    pitch -= random.exponential(0.4, count)[index] * np.exp(-left.clip(0) / 0.06)
    lag = np.exp(-1 / (VOICE_RATE * 0.035 * care * random.lognormal(0, 0.5)))
    pitch = lfilter([1 - lag], [1, -lag], np.append(pitch[1:], pitch[-1]))
    pitch += _wander(random, len(clock), 0.2 * care, 0.7)

    detached = random.random(count) < random.random()
    gaps = detached * random.uniform(0.03, 0.14, count)
    gaps += (lengths > 0.7) * (random.random(count) < 0.6) * random.uniform(0.2, 0.6) * lengths
    voiced = left >= gaps[index]
    pitch = pitch[np.maximum.accumulate(np.arange(len(clock)) * voiced)]
    level = random.lognormal(-0.3, 0.3, count)[index] * np.exp(-age * random.uniform(0, 1))
    weight = voiced * np.sqrt(level.clip(max=1))

    clarity = np.where(gaps > 0, 3.2, random.uniform(0.2, 2)) * random.lognormal(0, 0.3, count)
    leaps = 2 * np.tanh(np.abs(np.diff(targets, prepend=0)) / 2.5)
    onsets = (random.random(len(clock)) < 0.05) * random.exponential(0.6 * care, len(clock))
    frames = np.rint(starts * VOICE_RATE + random.normal(0, 0.6, count)).astype(int)
    onsets[frames.clip(0, len(clock) - 1)] = (np.roll(clarity, 1) + leaps).clip(max=6) * ~slurred
    return np.column_stack([pitch, weight, onsets]), starts


def misheard(random: Generator, notes: Array) -> Array:
    """The notes as they may be tracked in a recording: some wrong, split or run together."""
    fault = random.uniform(0, 0.2)
    halves = notes[random.random(len(notes)) < fault]
    halves["start"] += (halves["end"] - halves["start"]) * random.uniform(0.3, 0.8, len(halves))
    heard = np.sort(np.concatenate([notes, halves]), order="start")
    wrong = random.choice([-12, -9, -8, -7, -5, -4, -3, 3, 4, 5, 12], len(heard))
    heard["pitch"] += wrong * (random.random(len(heard)) < fault * 0.7)
    repeated = np.diff(heard["pitch"], prepend=np.nan) == 0
    kept: Array = heard[random.random(len(heard)) > np.where(repeated, 3 * fault, fault / 3)]
    return kept


def _wander(random: Generator, count: int, size: float, memory: float) -> Array:
    """Noise of standard deviation `size`, of which each value keeps a share of the one before."""
    walk: Array = lfilter([(1 - memory**2) ** 0.5], [1, -memory], random.normal(0, size, count))
    return walk
