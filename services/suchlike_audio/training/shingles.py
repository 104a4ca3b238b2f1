"""Teaches the shingle network to pick a sung window's tune from a batch (InfoNCE)."""

from collections.abc import Iterator

import numpy as np
import torch  # type: ignore[import-not-found, unused-ignore]
from numpy.random import Generator

from suchlike.vectors import Array
from suchlike_audio.features import shingles
from suchlike_audio.features.shingles import LEARNT, SECONDS, STEP_RATE, STEPS, STRIDES
from suchlike_audio.features.voice import VOICE_RATE
from suchlike_audio.features.weights import Weights
from suchlike_audio.training.fitting import Tensor, fit
from suchlike_audio.training.singers import misheard, sung
from suchlike_audio.training.tunes import tune

TUNES, TUNE_SECONDS, WINDOWS_PER_SINGING = 3000, 60, 64
BATCH, BATCHES_AT_ONCE, TRAINING_STEPS = 512, 40, 2500
PLANES, WIDTHS, DENSE = 6, (40, 72), 224
SHARPNESS = 16
PACE_ERROR, OFFSET_ERROR = 0.09, 0.14
"""What is left between the nearest lookup and the truth."""


def train(random: Generator) -> None:
    batches = _batches(random)

    def loss(weights: Weights) -> Tensor:
        seen: Tensor = torch.from_numpy(shingles.planes(next(batches)))
        rows: Tensor = shingles.network(weights, seen)
        hums, tunes = torch.nn.functional.normalize(rows).chunk(2)
        return torch.nn.functional.cross_entropy(SHARPNESS * hums @ tunes.T, torch.arange(BATCH))

    fit("shingles", _untrained(random), loss, TRAINING_STEPS, rate=0.004)


def _batches(random: Generator) -> Iterator[Array]:
    """`BATCH` sung windows, then the same as they are written."""
    tunes = [tune(random, TUNE_SECONDS)[0] for _ in range(TUNES)]
    while True:
        chosen = random.choice(TUNES, BATCH * BATCHES_AT_ONCE // WINDOWS_PER_SINGING, replace=False)
        pairs = np.concatenate([_pairs(random, tunes[index].copy()) for index in chosen], axis=1)
        for batch in random.permutation(pairs.shape[1]).reshape(-1, BATCH):
            yield np.concatenate(pairs[:, batch])


def _pairs(random: Generator, notes: Array) -> Array:
    track, onsets = sung(random, notes)
    written = misheard(random, notes) if random.random() < 0.3 else notes.copy()
    written["end"][:-1] = written["start"][1:]
    count, scale = WINDOWS_PER_SINGING, random.lognormal(0, 0.12, WINDOWS_PER_SINGING)
    starts = np.linspace(0, TUNE_SECONDS - 2 * SECONDS, count) + random.random(count)
    score = shingles.written_track(written, TUNE_SECONDS)
    tunes = shingles.windows(score, starts, scale)

    first, last = (
        np.interp(at, notes["start"], onsets) for at in (starts, starts + SECONDS * scale)
    )
    paces = (last - first) / SECONDS * np.exp(random.uniform(-PACE_ERROR, PACE_ERROR, count))
    middle = (first + last) / 2 + random.uniform(-OFFSET_ERROR, OFFSET_ERROR, count)
    hums = shingles.windows(track, middle - paces * SECONDS / 2, paces.clip(1 / VOICE_RATE))
    # A short hum covers only a part of a window.
    lost = random.exponential(0.5 * STEP_RATE, (2, count, 1)) * (random.random((2, count, 1)) < 0.3)
    steps = np.arange(STEPS)
    hums[(steps < lost[0]) | (steps >= STEPS - lost[1])] = 0
    return np.stack([hums, tunes])


def _untrained(random: Generator) -> Weights:
    def layer(inputs: int, outputs: int) -> Array:
        return random.normal(0, inputs**-0.5, (inputs, outputs))

    weights: Weights = {}
    width, length = PLANES, STEPS
    for index, (stride, wider) in enumerate(zip(STRIDES, WIDTHS, strict=True)):
        weights |= {f"{name}{index}": layer(stride * width, wider) for name in ("early", "late")}
        weights[f"bias{index}"] = np.zeros(wider)
        width, length = wider, length // stride - 1
    return weights | {
        "dense": layer(length * width, DENSE),
        "bias": np.zeros(DENSE),
        "out": layer(DENSE, LEARNT),
        "direct": layer(STEPS, LEARNT),
    }
