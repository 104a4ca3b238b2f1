"""Whether two sounds are one recording from end to end, and what was done to each.

They are compared as levels in mel bands. Encoding, volume and equalising change a band alike from
moment to moment, and hiss only fills its quiet moments. Another voice, verse or mix does neither.
"""

from collections.abc import Iterable

import numpy as np

from suchlike.duplicates import Flaws
from suchlike.vectors import Array
from suchlike_audio.features.mel import MEL_BANDS, MEL_RATE, mel_power
from suchlike_audio.features.sound import Sound
from suchlike_audio.features.spectra import moving_mean

LEAST_SHARE = 0.75
"""Of the whole, that a trimmed copy keeps. With less it is an excerpt, or one track of several."""
SLACK_SECONDS = 0.3
AUDIBLE, MASKED = 45.0, 40.0
"""Decibels below the loud moments, for all of a frame and for a band."""
SILENT = -95.0
STRETCH, MOMENT, SMOOTHING = 10 * MEL_RATE, MEL_RATE // 2, 7
"""Frames: that share their gains, that are judged together, and that are averaged."""
LOST = 15.0
"""Decibels by which a filter must lower the top or bottom bands for them to be left out."""
MOST_GAP, MOST_UNSHARED = 2.2, 0.38
"""At the worst moment: decibels, root mean square over the bands, and a share of the power."""
EDGE = 3
"""Frames at each end, where a cut clicks."""
NOISIER = 2.0
LAGS_TRIED = 3
"""Music with a steady beat correlates almost as well a bar later."""
STRONG = 20.0
"""Decibels below a band's peak, down to which it tells its gain."""


def levels_of(sounds: Iterable[Sound]) -> Array:
    """(frames, bands) in decibels."""
    blocks = [np.zeros((0, MEL_BANDS), np.float16)]
    for sound in sounds:
        first, stop = (int(min(edge, sound.duration) * MEL_RATE) for edge in sound.own)
        blocks.append(_decibels(mel_power(sound)[first:stop]).astype(np.float16))
    return np.concatenate(blocks)


def is_silent(levels: Array) -> bool:
    return not len(levels) or levels.max() < SILENT


def sound_differences(one: Array, other: Array, roughness: float = 1.0) -> Flaws | None:
    """Of two `levels_of`, neither of them silent. `roughness` multiplies the limits."""
    loudness = [levels.max(axis=1).astype(np.float32) for levels in (one, other)]
    louds = [float(np.quantile(each[each >= SILENT], 0.95)) for each in loudness]
    lags = _lags(_onsets(one, louds[0]), _onsets(other, louds[1]))
    tries = (_differences_at(lag, (one, other), loudness, louds, roughness) for lag in lags)
    return next(filter(None, tries), None)


def _differences_at(
    lag: int, both: tuple[Array, Array], loudness: list[Array], louds: list[float], roughness: float
) -> Flaws | None:
    starts = max(lag, 0), max(-lag, 0)
    length = min(len(both[0]) - starts[0], len(both[1]) - starts[1])

    flaws: Flaws = set(), set()
    for side, start in enumerate(starts):
        heard = loudness[side] > louds[side] - AUDIBLE
        shared = np.count_nonzero(heard[start : start + length])
        if shared < LEAST_SHARE * heard.sum():
            return None
        if heard.sum() - shared > SLACK_SECONDS * MEL_RATE:
            flaws[1 - side].add("trimmed")
    if flaws[0] and flaws[1]:
        return None

    pair = [levels[start : start + length] for levels, start in zip(both, starts, strict=True)]
    kept, duller = _kept_bands(*pair)
    if kept.sum() < MEL_BANDS / 2:
        return None
    if duller is not None:
        flaws[duller].add("filtered")
    hiss, edge = [], min(EDGE, length // 4)
    for part in np.array_split(np.arange(edge, length - edge), max(1, length // STRETCH)):
        gap, floors = _worst_gap([levels[part][:, kept] for levels in pair], louds)
        if gap > roughness:
            return None
        hiss.append(floors)
    if abs(excess := np.mean(hiss)) > NOISIER:
        flaws[int(excess < 0)].add("noisier")
    return flaws


def _decibels(power: Array) -> Array:
    return np.asarray(10 * np.log10(power.clip(1e-14)))


def _onsets(levels: Array, loud: float) -> Array:
    rises = np.diff(levels.clip(loud - MASKED), axis=0, prepend=np.float16(loud - MASKED))
    strength = rises.clip(-3, 3).sum(axis=1, dtype=np.float32)
    return np.asarray(strength - strength.mean())


def _lags(one: Array, other: Array) -> list[int]:
    """The frames of `one` at which `other` may begin, the likeliest first."""
    from scipy.fft import irfft, next_fast_len, rfft

    size = next_fast_len(len(one) + len(other), real=True)
    fits = irfft(rfft(one, size) * rfft(other, size).conj(), size)
    peaks = np.flatnonzero((fits >= np.roll(fits, 1)) & (fits >= np.roll(fits, -1)))
    best = peaks[np.argsort(-fits[peaks])[:LAGS_TRIED]].tolist()
    return [lag if lag < len(one) else max(lag - size, 1 - len(other)) for lag in best]


def _kept_bands(one: Array, other: Array) -> tuple[Array, int | None]:
    """The bands that no filter took away, and which of the two had one."""
    step = len(one) // 4000 + 1
    ours, theirs = (np.quantile(each[::step].astype(float), 0.9, axis=0) for each in (one, other))
    gains = ours - theirs - np.median(ours - theirs)
    kept = np.flatnonzero(np.abs(gains) < LOST)
    inner = (np.arange(MEL_BANDS) >= kept.min(initial=99)) & (
        np.arange(MEL_BANDS) <= kept.max(initial=0)
    )
    return inner, None if inner.all() else int(gains[~inner].mean() > 0)


def _worst_gap(pair: list[Array], louds: list[float]) -> tuple[float, float]:
    """As a share of the limit. Also by how many decibels the first one's quiet is louder."""
    ours, theirs = (
        _decibels(moving_mean(10 ** ((levels.astype(float) - loud) / 10), SMOOTHING))
        for levels, loud in zip(pair, louds, strict=True)
    )
    least = np.minimum(ours, theirs)
    strong = least >= np.maximum(np.median(least, axis=0), least.max(axis=0) - STRONG)
    gains = np.ma.median(np.ma.array(ours - theirs, mask=~strong), axis=0).data
    # The louder is turned down, so that what is inaudible stays so.
    ours, theirs = ours - gains.clip(0), theirs + gains.clip(max=0)
    floors = [np.quantile(each, 0.05, axis=0).clip(-MASKED) for each in (ours, theirs)]
    floor = np.maximum(*floors)
    ours, theirs = np.maximum(ours, floor), np.maximum(theirs, floor)
    # The two files' frames may lie up to half a frame apart, which shows at a sharp onset.
    halves = np.r_[theirs[:1], (theirs[1:] + theirs[:-1]) / 2, theirs[-1:]]
    near = np.array([halves[:-1], theirs, halves[1:]])
    theirs = ours.clip(near.min(axis=0), near.max(axis=0))
    moment, powers = min(MOMENT, len(ours)), (10 ** (ours / 10), 10 ** (theirs / 10))
    spread = moving_mean(np.square(ours - theirs).mean(axis=1), moment).max()
    # A bass line or a tone fills few bands, but takes a large share of the power.
    unshared = moving_mean(np.abs(powers[0] - powers[1]).sum(axis=1), moment)
    unshared /= moving_mean(np.maximum(*powers).sum(axis=1), moment)
    gap = max(np.sqrt(abs(spread)) / MOST_GAP, unshared.max() / MOST_UNSHARED)
    return float(gap), float((floors[0] - floors[1]).mean())
