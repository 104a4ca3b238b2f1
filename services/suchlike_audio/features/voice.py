"""The pitch and the onsets of one hummed, sung or whistled voice.

The pitch is by YIN (de Cheveigné and Kawahara 2002). Each frame offers a few periods, and the path
through them that is most periodic and leaps least is kept, with a pull towards the singer's
register, which mends most octave slips. Faint or aperiodic frames, such as breaths, are unvoiced.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from suchlike.vectors import Array
from suchlike_audio.features.sound import RATE
from suchlike_audio.features.spectra import moving_mean, spectrogram, triangular_bank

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
REGISTER_SEMITONES, STRAYING_COST = 7, 0.03
APERIODIC, MURKY, STEADY_FRAMES, FAINT = 0.35, 0.65, 4, 0.06
SHORTEST_NOTE, LONGEST_SLIP, LONGEST_PAUSE = 3, 10, 3 * VOICE_RATE // 2
"""In frames."""
WIDEST_SEMITONES = 14
WINDOW, LOWEST_BIN, BINS, BANDS = 512, 2, 128, 16
QUIET = 0.05
"""Changes below this share of the full voice's level are no onsets."""


def sung_track(samples: Array) -> tuple[Array, float]:
    """(frames, 3) from the first note to the last, and the time of the first.

    Each frame has a pitch, held through pauses; a weight from 0 in a pause to 1 at full voice; and
    the strength of an onset there, which is mostly 0. Long pauses are cut short.
    """
    from scipy.ndimage import median_filter

    pitches = voice_pitch(samples)
    if not len(frames := _sung_frames(pitches)):
        return np.empty((0, 3), np.float32), 0.0
    every = np.arange(frames[0], frames[-1] + 1)
    latest = np.searchsorted(frames, every, side="right") - 1
    pause = every - frames[latest]
    # A note's last frames slide away, so what is held is the median of the last few.
    settled = median_filter(pitches[frames], 3, origin=1, mode="nearest")
    pitch = np.where(pause, settled[latest], pitches[frames[latest]])

    power = spectrogram(samples, WINDOW, RATE // VOICE_RATE, BINS)[every] ** 2
    power[:, :LOWEST_BIN] = 0
    power /= np.percentile(power[pause == 0].sum(axis=1), 90)
    level = np.sqrt(power.sum(axis=1))
    bands = np.sqrt(power @ triangular_bank(np.geomspace(LOWEST_BIN, BINS - 1, BANDS + 2), BINS))
    weight = (pause == 0) * np.sqrt(level.clip(max=1))
    track = np.column_stack([pitch, weight, _onsets(pitch, level, bands, pause == 0)])
    return track[pause <= LONGEST_PAUSE].astype(np.float32), float(frames[0] / VOICE_RATE)


def _sung_frames(pitches: Array) -> Array:
    """Those that are no consonant, squeak or click. Mends octave slips in place."""
    from scipy.ndimage import median_filter

    runs = np.cumsum(~(np.abs(np.diff(pitches, prepend=np.nan)) < 3))
    lengths = np.bincount(runs)[runs]
    if len(frames := np.flatnonzero(lengths >= SHORTEST_NOTE)) < VOICE_RATE:
        return frames[:0]
    stray = pitches[frames] - median_filter(pitches[frames], 25, mode="mirror")
    slipped = (np.abs(np.abs(stray) - 12) < 2.5) & (lengths[frames] < LONGEST_SLIP)
    pitches[frames] -= 12 * np.sign(stray) * slipped
    middle = np.quantile(pitches[frames], 0.5, method="nearest")
    plausible: Array = frames[np.abs(pitches[frames] - middle) < WIDEST_SEMITONES]
    return plausible


def _onsets(pitch: Array, level: Array, bands: Array, voiced: Array) -> Array:
    """Evidence in nats, at the peaks of a rise in level, a new vowel and a step in pitch."""
    from scipy.ndimage import correlate1d, maximum_filter1d

    def change(values: Array, *taps: float) -> Array:
        changes: Array = correlate1d(values, taps, axis=0, mode="nearest")
        return changes

    loudness = np.log(level + QUIET)
    rise = (change(loudness, -1, 0, 1).clip(0) + change(loudness, -1, 0, 0, 0, 1).clip(0)) / 2
    flux = change(np.log(bands + QUIET / 5), -1, 0, 1).clip(0).mean(axis=1)
    step = np.abs(change(pitch, -1, -1, -1, 1, 1, 1, 0)) / 3
    strength = 3 * np.tanh(rise) + np.tanh(flux) + 2 * np.tanh(step / 2)
    strength *= maximum_filter1d(voiced, 3, origin=-1)
    return np.where(strength == maximum_filter1d(strength, 5), strength, 0)


def voice_pitch(samples: Array) -> Array:
    """Fractional MIDI notes at `VOICE_RATE`, NaN where there is no voice."""
    steady = samples - moving_mean(samples, RATE // RUMBLE_HERTZ)
    frames = sliding_window_view(np.pad(steady, FRAME // 2), FRAME)[:: RATE // VOICE_RATE]
    pitches, aperiodicity = _offers(_differences(frames))
    costs = aperiodicity + OCTAVE_COST * (pitches.max(axis=1, keepdims=True) - pitches) / 12
    leaps = np.abs(pitches[1:, :, None] - pitches[:-1, None, :]).clip(max=12)
    level, every = frames.std(axis=1), np.arange(len(frames))
    if not (clear := aperiodicity.min(axis=1) < APERIODIC).any():
        return np.full(len(frames), np.nan)
    audible = level > FAINT * np.percentile(level[clear], 90)
    register = np.median(pitches[every, costs.argmin(axis=1)][clear & audible])
    costs += STRAYING_COST * (np.abs(pitches - register) - REGISTER_SEMITONES).clip(0, 6)
    chosen = every, _best_path(costs, LEAP_COST * leaps)
    return np.where(
        audible & _voiced(pitches[chosen], aperiodicity[chosen]), pitches[chosen], np.nan
    )


def _best_path(costs: Array, moves: Array) -> Array:
    """The Viterbi algorithm. `costs` is (frames, offers), and `moves` (frames - 1, to, from)."""
    totals = costs.copy()
    for frame, move in enumerate(moves):
        totals[frame + 1] += (move + totals[frame]).min(axis=1)
    path = np.full(len(costs), totals[-1].argmin())
    for frame in range(len(costs) - 2, -1, -1):
        path[frame] = (moves[frame, path[frame + 1]] + totals[frame]).argmin()
    return path


def _voiced(pitches: Array, aperiodicity: Array) -> Array:
    """Clear frames, and murky ones that keep to a pitch, as a soft note does in a noisy room."""
    possible = aperiodicity < MURKY
    runs = np.cumsum(~(np.abs(np.diff(np.where(possible, pitches, np.nan), prepend=np.nan)) < 1))
    voiced: Array = (aperiodicity < APERIODIC) | (np.bincount(runs)[runs] >= STEADY_FRAMES)
    return voiced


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
