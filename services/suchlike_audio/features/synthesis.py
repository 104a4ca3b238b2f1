"""A small synthesiser: notes to sound."""

from collections.abc import Sequence

import numpy as np

from suchlike.vectors import Array

NOTE = np.dtype([("start", "f8"), ("end", "f8"), ("pitch", "f4"), ("level", "f4"), ("voice", "i4")])
"""Seconds, a MIDI note number, a level from 0 to 1, and the part that the note belongs to."""

SOFT = (1.0, 0.45, 0.25, 0.12, 0.06)
ATTACK_SECONDS, RELEASE_SECONDS = 0.006, 0.06
TABLE = 2048


def synthesise(
    notes: Array,
    start: float,
    length: int,
    rate: int,
    partials: Sequence[float] = SOFT,
    decay: float = 1.5,
) -> Array:
    """`length` samples from `start` seconds on. A note fades by `decay` nepers a second."""
    samples = np.zeros(length, np.float32)
    angles = np.outer(np.arange(1, len(partials) + 1), np.arange(TABLE) * 2 * np.pi / TABLE)
    waves = np.cumsum(np.array(partials)[:, None] * np.sin(angles), axis=0, dtype=np.float32)
    ends = np.minimum(notes["end"], notes["start"] + 6 / decay) + RELEASE_SECONDS
    sounding = (ends > start) & (notes["start"] < start + length / rate)
    for note, end in zip(notes[sounding], ends[sounding], strict=True):
        hertz = 440 * 2 ** ((float(note["pitch"]) - 69) / 12)
        below_nyquist = min(int(rate / 2 / hertz), len(partials))
        if not below_nyquist:
            continue
        first = max(int(np.ceil((note["start"] - start) * rate)), 0)
        stop = min(int((end - start) * rate), length)
        age = np.arange(stop - first, dtype=np.float32) / rate
        age += first / rate + start - float(note["start"])
        remaining = float(end - note["start"]) - age
        envelope = np.minimum(age / ATTACK_SECONDS, remaining / RELEASE_SECONDS).clip(0, 1)
        wave = waves[below_nyquist - 1][(age * (hertz * TABLE)).astype(np.intp) & (TABLE - 1)]
        samples[first:stop] += 0.2 * note["level"] * envelope * np.exp(-decay * age) * wave
    return samples
