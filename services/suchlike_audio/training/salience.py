"""Teaches the salience network to name the lead's pitch in each frame, and each note's first."""

import numpy as np
import torch  # type: ignore[import-not-found, unused-ignore]
from numpy.random import Generator

from suchlike.vectors import Array
from suchlike_audio.features import salience
from suchlike_audio.features.salience import DILATIONS, LOWEST, MARGIN, PITCHES, STACK, TAPS
from suchlike_audio.features.sound import BINS, FRAME_RATE, Sound
from suchlike_audio.features.weights import Weights
from suchlike_audio.training.bands import recordings
from suchlike_audio.training.fitting import Tensor, fit

ARRANGEMENTS, MIXES = 1000, 3
CHANNELS = 16
CLIPS, CLIP_FRAMES, STEPS = 5, 56, 6000
NO_LEAD = PITCHES
ATTACK_SECONDS, GAP_SECONDS = 0.015, 0.15


def train(random: Generator, examples: list[tuple[Array, Array]]) -> None:
    def loss(weights: Weights) -> Tensor:
        # Clips are joined end to end, so that only two margins are lost.
        clips = []
        for index in random.integers(len(examples), size=CLIPS):
            first = random.integers(examples[index][0].shape[1] - CLIP_FRAMES + 1)
            clips.append([part[:, first : first + CLIP_FRAMES] for part in examples[index]])
        levels, truth = (np.hstack(parts) for parts in zip(*clips, strict=True))
        stack: Tensor = torch.from_numpy(levels.astype(np.float32)[STACK])
        odds: Tensor = salience.network(weights, stack)
        pitch, begins = torch.from_numpy(truth[:, MARGIN:-MARGIN])
        frames = torch.nonzero(pitch != NO_LEAD)[:, 0]
        functions = torch.nn.functional
        naming = functions.cross_entropy(functions.pad(odds[0].T, (0, 1)), pitch)
        timing = functions.binary_cross_entropy_with_logits(
            odds[1, pitch[frames], frames], begins[frames].float(), reduction="sum"
        )
        return naming + 1.5 * timing / len(pitch)

    fit("salience", _untrained(random), loss, STEPS, rate=0.01)


def examples(random: Generator) -> list[tuple[Array, Array]]:
    made = []
    for _ in range(ARRANGEMENTS // 200):
        for samples, notes in recordings(random, 200, MIXES):
            made.append(_example(random, samples, notes))
            if random.random() < 0.03:
                hiss = random.normal(0, 10 ** random.uniform(-7, -2), len(samples))
                made.append(_example(random, hiss.astype(np.float32), notes[:0]))
    return made


def _example(random: Generator, samples: Array, notes: Array) -> tuple[Array, Array]:
    """Levels through a random equaliser, and (2, frames): the pitch, and whether it begins."""
    knots = np.geomspace(6, BINS, 7)
    equaliser = np.interp(np.arange(BINS), knots, random.lognormal(0, 0.4, len(knots)))
    spectrum = Sound(samples).spectrum * equaliser.astype(np.float32)
    shift = random.integers(-2, 3)
    levels = salience.pitch_levels(spectrum, shift + random.normal(0, 0.1))
    truth = np.repeat([[NO_LEAD], [0]], len(spectrum), axis=1)
    for start, end, pitch, _, _ in notes.tolist():
        first, stop = np.ceil(np.array([start + ATTACK_SECONDS, end + GAP_SECONDS]) * FRAME_RATE)
        if 0 <= (row := pitch - shift - LOWEST) < PITCHES:
            truth[0, int(first) : int(stop)] = row
            truth[1, int(first) : int(first) + 1] = 1
    return levels.astype(np.float16), truth


def _untrained(random: Generator) -> Weights:
    weights = {
        "harmonics": random.normal(0, 0.12, (CHANNELS, len(TAPS))),
        "register": np.zeros((CHANNELS, PITCHES, 1)),
        "odds": random.normal(0, 0.1, (2, CHANNELS)),
        "prior": np.full((2, 1, 1), -1.0),
    }
    weights["harmonics"] -= weights["harmonics"].mean(axis=1, keepdims=True)
    for layer in range(len(DILATIONS)):
        for name in ("before", "now", "after", "others"):
            weights[f"{name}{layer}"] = random.normal(0, 0.08, (CHANNELS, CHANNELS))
        weights[f"intervals{layer}"] = random.normal(0, 0.05, (CHANNELS, 2 * PITCHES - 1))
        weights[f"bias{layer}"] = np.zeros((CHANNELS, 1, 1))
    return weights
