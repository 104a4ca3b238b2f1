"""The melody's compiled loops. Import this where it is first used: numba is slow to load."""

import numpy as np
from numba import njit

from suchlike.vectors import Array

LANES, OVERLAP = 512, 64
"""Notes are aligned in blocks, which overlap by the most that one hum may cover."""
WIDTH = LANES + 16
SCORE, KEY, ERROR, TEMPO, FIRST, STATE = (field * WIDTH for field in range(6))
PITCH, LENGTH, COST, PRECISION, TARGET = (field * LANES for field in range(5))
"""Where each field begins in a flat row. Fixed offsets let the compiler use vector instructions."""
IMPOSSIBLE = np.float32(-1e3)
ZERO, HALF, ONE, HUGE = np.float32(0), np.float32(0.5), np.float32(1), np.float32(1e9)

TAIL, OUTLIER = np.float32(1.5), np.float32(5)
"""An error costs its square up to `TAIL` deviations, then less, and never over `OUTLIER` nats."""
CARRY = np.float32(0.25)
"""The share of a note's error that the singer takes into the next."""
KEY_STEP, TEMPO_STEP = np.float32(2), np.float32(0.5)
"""The largest errors, in semitones and nepers, that the key and the tempo follow."""


@njit(cache=True)
def follow_notes(leads: Array, begins: Array, leaps: Array) -> tuple[Array, Array]:
    """The Viterbi algorithm over notes: each frame's pitch, and whether a note begins there.

    A frame gains `leads[frame, pitch]`. A new note, of the same pitch or another, gains
    `begins[frame, pitch]` and pays `leaps[to, from]`.
    """
    count, pitches = leads.shape
    came = np.empty((count, pitches), np.int16)
    totals, following = np.zeros(pitches), np.zeros(pitches)
    for frame in range(count):
        best = totals.argmax()
        for pitch in range(pitches):
            source, total = -1, totals[pitch]
            if totals[best] + begins[frame, pitch] > total:
                for other in range(pitches):
                    moved = totals[other] + begins[frame, pitch] - leaps[pitch, other]
                    if moved > total:
                        source, total = other, moved
            came[frame, pitch], following[pitch] = source, total + leads[frame, pitch]
        totals, following = following, totals
    path, onsets = np.empty(count, np.int64), np.empty(count, np.bool_)
    now = totals.argmax()
    for frame in range(count - 1, -1, -1):
        path[frame], onsets[frame] = now, frame == 0 or came[frame, now] >= 0
        if came[frame, now] >= 0:
            now = came[frame, now]
    return path, onsets


@njit(cache=True)
def align_notes(ends: Array, spans: Array, targets: Array, priors: Array) -> Array:
    """(3, notes): the score, the log tempo and the first note of the best path that ends on each.

    `ends` gives each span's two boundaries, in order of the first, and `targets` is (how many
    notes less one, fields, first note). `note_alignment` describes them.
    """
    best = np.full((3, len(priors)), IMPOSSIBLE)
    states = np.zeros((ends.max() + 1, STATE), np.float32)
    block = np.zeros((len(targets), TARGET), np.float32)
    for first in range(0, max(len(priors) - OVERLAP, 1), LANES - OVERLAP):
        count = min(LANES, len(priors) - first)
        for boundary in range(len(states)):
            for lane in range(WIDTH):
                states[boundary, SCORE + lane] = IMPOSSIBLE
        for lane in range(count):
            states[0, SCORE + lane], states[0, FIRST + lane] = priors[first + lane], first + lane
            for joined in range(len(targets)):
                for field in range(targets.shape[1]):
                    block[joined, field * LANES + lane] = targets[joined, field, first + lane]
        for span in range(len(spans)):
            before, after = states[ends[span, 0]], states[ends[span, 1]]
            for joined in range(len(targets)):
                _sing(before, after[joined + 1 :], block[joined], spans[span])
        final = states[-1, 1:]
        for lane in range(count):
            if final[SCORE + lane] > best[0, first + lane]:
                for row, field in enumerate((SCORE, TEMPO, FIRST)):
                    best[row, first + lane] = final[field + lane]
    return best


@njit(cache=True, fastmath=True, error_model="numpy")
def _sing(before: Array, after: Array, target: Array, span: Array) -> None:
    """Extends every path by one span, sung as the path's next target."""
    pitch, length, odds, precision = span[0], span[1], span[2], span[3]
    too_short, too_long, key_gain, tempo_gain = span[4], span[5], span[6], span[7]
    key_step = KEY_STEP if precision else HUGE
    for lane in range(LANES):
        error = pitch - target[PITCH + lane] - before[KEY + lane]
        late = length - target[LENGTH + lane] - before[TEMPO + lane]
        off = abs(error - CARRY * before[ERROR + lane]) * precision * target[PRECISION + lane]
        score = before[SCORE + lane] + odds - target[COST + lane]
        score -= _surprise(off) + _surprise(max(late * too_long, -late * too_short))
        shift = key_gain * _within(error, key_step)
        key, error = before[KEY + lane] + shift, _within(error - shift, KEY_STEP)
        tempo = before[TEMPO + lane] + tempo_gain * _within(late, TEMPO_STEP)
        # Blended, because a branch becomes a masked store, which is several times slower on AMD.
        better = min(max((score - after[SCORE + lane]) * HUGE, ZERO), ONE)
        after[SCORE + lane] += better * (score - after[SCORE + lane])
        after[KEY + lane] += better * (key - after[KEY + lane])
        after[ERROR + lane] += better * (error - after[ERROR + lane])
        after[TEMPO + lane] += better * (tempo - after[TEMPO + lane])
        after[FIRST + lane] += better * (before[FIRST + lane] - after[FIRST + lane])


@njit(inline="always")
def _surprise(deviations: np.float32) -> np.float32:
    near = min(deviations, TAIL)
    return min(near * (deviations - HALF * near), OUTLIER)


@njit(inline="always")
def _within(value: np.float32, limit: np.float32) -> np.float32:
    return min(max(value, -limit), limit)
