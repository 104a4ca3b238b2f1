"""The pitch of one hummed, sung or whistled voice: YIN (de Cheveigné and Kawahara 2002).

Each frame offers a few periods, and the path through them that is most periodic and leaps least
is kept, which mends most octave slips. Faint or aperiodic frames, such as breaths, are unvoiced.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from suchlike.vectors import Array
from suchlike_audio.features.sound import RATE
from suchlike_audio.features.spectra import moving_mean
from suchlike_audio.features.tracking import best_path

VOICE_RATE = 32
FRAME, SIZE = 768, 1024
OVERSAMPLING = 2
"""A whistle's period is only a few samples."""
LOWEST_HERTZ, HIGHEST_HERTZ = 65, 3200
RUMBLE_HERTZ = 70
OFFERS = 6
OCTAVE_COST = 0.05
"""Every multiple of a period is a period too, so longer ones must be better to win."""
LEAP_COST = 0.03
APERIODIC, FAINT = 0.35, 0.06
SHORTEST_NOTE, LONGEST_SLIP, LONGEST_PAUSE = 4, 10, VOICE_RATE
"""In frames."""
WIDEST_SEMITONES = 14


def sung_contour(samples: Array) -> tuple[Array, float]:
    """An unbroken line of pitches from the first note to the last, and the time of the first.

    Consonants and squeaks are dropped, a note is held through the pause after it, and long pauses
    are cut short.
    """
    from scipy.ndimage import median_filter

    pitches = voice_pitch(samples)
    runs = np.cumsum(~(np.abs(np.diff(pitches, prepend=np.nan)) < 3))
    lengths = np.bincount(runs)[runs]
    if len(frames := np.flatnonzero(lengths >= SHORTEST_NOTE)) < VOICE_RATE:
        return np.empty(0), 0.0
    sung = pitches[frames]
    stray = sung - median_filter(sung, 25, mode="mirror")
    slipped = (np.abs(np.abs(stray) - 12) < 2.5) & (lengths[frames] < LONGEST_SLIP)
    sung -= 12 * np.sign(stray) * slipped
    plausible = np.abs(sung - np.quantile(sung, 0.5, method="nearest")) < WIDEST_SEMITONES
    sung, frames = median_filter(sung[plausible], 3), frames[plausible]

    # A note's last frames slide away, so what is held is the median of the last few.
    settled = median_filter(sung, 5, origin=2, mode="nearest")
    every = np.arange(frames[0], frames[-1] + 1)
    latest = np.searchsorted(frames, every, side="right") - 1
    pause = every - frames[latest]
    contour = np.where(pause, settled[latest], sung[latest])[pause <= LONGEST_PAUSE]
    return contour, float(frames[0] / VOICE_RATE)


def voice_pitch(samples: Array) -> Array:
    """Fractional MIDI notes at `VOICE_RATE`, NaN where there is no voice."""
    steady = samples - moving_mean(samples, RATE // RUMBLE_HERTZ)
    frames = sliding_window_view(np.pad(steady, FRAME // 2), FRAME)[:: RATE // VOICE_RATE]
    pitches, aperiodicity = _offers(_differences(frames))
    costs = aperiodicity + OCTAVE_COST * (pitches.max(axis=1, keepdims=True) - pitches) / 12
    leaps = np.abs(pitches[1:, :, None] - pitches[:-1, None, :]).clip(max=12)
    chosen = np.arange(len(frames)), best_path(costs, LEAP_COST * leaps)
    level = frames.std(axis=1)
    periodic = aperiodicity[chosen] < APERIODIC
    loud = np.percentile(level[periodic], 90) if periodic.any() else 0
    return np.where(periodic & (level > FAINT * loud), pitches[chosen], np.nan)


def _differences(frames: Array) -> Array:
    """(frames, lags): how unlike itself a frame is at each lag, over the mean at shorter ones."""
    lags = np.arange(1, OVERSAMPLING * RATE // LOWEST_HERTZ)
    power = np.abs(np.fft.rfft(frames, SIZE)) ** 2
    products = OVERSAMPLING * np.fft.irfft(power, OVERSAMPLING * SIZE)[:, lags]
    energy = np.pad(np.cumsum(frames**2, axis=1), ((0, 0), (1, 0)))
    cut = lags // OVERSAMPLING
    difference = (energy[:, FRAME - cut] + energy[:, -1:] - energy[:, cut] - 2 * products).clip(0)
    difference = difference / (FRAME - cut) + 1e-14
    normalised: Array = difference * lags / difference.cumsum(axis=1)
    return normalised


def _offers(differences: Array) -> tuple[Array, Array]:
    """(frames, OFFERS) pitches at the deepest dips, and the depth that is left at each."""
    left, here, right = differences[:, :-2], differences[:, 1:-1], differences[:, 2:]
    lags = np.arange(here.shape[1]) + 2
    dips = (here < left) & (here <= right) & (lags >= OVERSAMPLING * RATE / HIGHEST_HERTZ)
    shift = np.where(dips, (left - right) / (2 * (left - 2 * here + right).clip(1e-9)), 0)
    depths = np.where(dips, here - (left - right) * shift / 4, 2).clip(0)
    best = np.argsort(depths + OCTAVE_COST * np.log2(lags), axis=1)[:, :OFFERS]
    hertz = OVERSAMPLING * RATE / np.take_along_axis(lags + shift, best, axis=1)
    return 69 + 12 * np.log2(hertz / 440), np.take_along_axis(depths, best, axis=1)
