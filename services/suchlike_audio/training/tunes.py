"""Random tunes with the habits of real ones: a scale, small steps, a metre, and repeats."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from suchlike.vectors import Array
from suchlike_audio.features.synthesis import NOTE
from suchlike_audio.samples import MAJOR, MINOR

SCALES = (MAJOR, MAJOR, MAJOR, MINOR, (0, 2, 4, 7, 9), (0, 2, 3, 5, 7, 8, 11))
STEPS = np.arange(-7, 8)
STEP_ODDS = np.array([0.3, 0.1, 0.7, 2, 3, 10, 28, 20, 20, 8, 5, 2, 1.2, 0.2, 0.6])
"""Of each of `STEPS`, in degrees of the scale."""
DUPLE = ((1, 1), (2,), (0.5, 0.5, 1), (1, 0.5, 0.5), (0.5,) * 4, (1.5, 0.5), (0.75, 0.25, 1))
BUSY = ((0.5, 1, 0.5), (0.5, 0.25, 0.25, 1), (0.75, 0.25) * 2, (0.25, 0.25, 0.5, 0.5, 0.5))
TRIPLE = ((1, 0.5), (0.5,) * 3, (1.5,), (0.75, 0.25, 0.5), (0.5, 1), (1, 0.25, 0.25))
METRES: tuple[Sequence[Sequence[float]], ...] = (DUPLE, DUPLE, DUPLE + BUSY, TRIPLE)
"""The rhythms that a bar may have, in beats."""


def tune(random: Generator, seconds: float) -> tuple[Array, float]:
    """Notes around pitch 0 that begin at 0 s, and the seconds of a bar."""
    scale, rhythms = SCALES[random.integers(len(SCALES))], METRES[random.integers(len(METRES))]
    beat, bar = 0.52 * random.lognormal(0, 0.25), sum(rhythms[0])
    favourites = random.dirichlet(np.full(len(rhythms), 0.8))
    odds = STEP_ODDS * random.lognormal(0, 0.5, len(STEPS))
    centre = degree = int(random.integers(len(scale)))
    bars: list[list[tuple[float, int, float]]] = []
    while len(bars) * bar * beat < seconds:
        if len(bars) >= 2 and random.random() < 0.25:
            back = min(len(bars), int(random.choice([1, 2, 4])))
            earlier, shift = bars[-back], random.integers(-1, 2)
            bars.append([(beats, step + int(shift), held) for beats, step, held in earlier])
            degree = bars[-1][-1][1]
            continue
        closing = len(bars) % 4 == 3 and random.random() < 0.7
        rhythm: Sequence[float] = (
            (bar,) if closing else rhythms[random.choice(len(rhythms), p=favourites)]
        )
        bars.append([])
        for beats in rhythm:
            chances = np.cumsum(odds * np.exp(-((degree + STEPS - centre) ** 2) / 24))
            degree += STEPS[np.searchsorted(chances, random.random() * chances[-1])]
            bars[-1].append((beats, degree, random.uniform(0.5, 1) if closing else 1))
        if closing and random.random() < 0.3:
            bars[-1] = [(2 * bar, *bars[-1][0][1:])]
            bars.append([(0, degree, 0)])
    lengths, degrees, shares = np.array([note for notes in bars for note in notes]).T
    notes = np.zeros(len(lengths), NOTE)
    notes["start"] = (np.cumsum(lengths) - lengths) * beat
    notes["end"] = notes["start"] + lengths * shares * beat
    octaves, within = np.divmod(degrees.astype(int), len(scale))
    notes["pitch"] = 12 * octaves + np.take(scale, within) - scale[centre]
    notes["level"] = random.uniform(0.6, 0.9, len(notes))
    return notes[(lengths > 0) & (notes["start"] < seconds)], bar * beat
