"""4.7 s of a tune as 64 bytes, which lie near those of a person who sings it.

A small network maps both. It was trained to tell a simulated singer's tune from others, so it
forgives what singers do: narrow intervals, glides, drift and uneven timing.
"""

import numpy as np

from suchlike.vectors import Array
from suchlike_audio.features.spectra import as_bytes
from suchlike_audio.features.voice import VOICE_RATE
from suchlike_audio.features.weights import Weights, shipped

STEPS, STEP_RATE = 75, 16
SECONDS = STEPS / STEP_RATE
STRIDES = (3, 2)
LEARNT, MARKS = 60, 4
"""The last bytes mark where a tune opens, so that a lookup can ask for openings alone."""
WRITTEN_ONSET, WRITTEN_WEIGHT = 3.0, -1.0
"""No voice has a negative weight, which tells the network that it has notes before it."""


def written_track(notes: Array, seconds: float) -> Array:
    """Notes in the form of a `sung_track`, whose pitch is NaN where there is none."""
    firsts, stops = (np.rint(notes[edge] * VOICE_RATE) for edge in ("start", "end"))
    frames = np.arange(int(seconds * VOICE_RATE))
    latest = np.searchsorted(firsts, frames, side="right") - 1
    pitches = np.where((latest >= 0) & (frames < stops[latest]), notes["pitch"][latest], np.nan)
    onsets = WRITTEN_ONSET * (frames == firsts[latest])
    return np.column_stack([pitches, np.full(len(frames), WRITTEN_WEIGHT), onsets])


def windows(track: Array, starts: Array, paces: Array) -> Array:
    """(starts, STEPS, 4): pitch, weight and onsets as in the track, and the share that is there.

    A window takes `pace` seconds of the track for each of its own.
    """
    present = ~np.isnan(track[:, :1])
    columns = np.where(present, np.hstack([track, present]), 0)
    totals = np.pad(np.cumsum(columns, axis=0, dtype=float), ((1, 1), (0, 0)))
    edges = (starts[:, None] + np.outer(paces, np.arange(STEPS + 1) / STEP_RATE)) * VOICE_RATE
    whole, part = np.divmod(edges.clip(0, len(track)), 1)
    below, above = totals[whole.astype(int)], totals[whole.astype(int) + 1]
    sums: Array = np.diff(below + part[..., None] * (above - below), axis=1)
    sums[..., :2] /= sums[..., 3:] + 1e-9
    sums[..., 3] /= np.diff(edges)
    return sums.astype(np.float32)


def shingles(cut: Array, opening: Array) -> Array:
    """`windows` as rows for Qdrant."""
    marks = np.repeat(255 * opening[:, None], MARKS, axis=1).astype(np.uint8)
    return np.hstack([as_bytes(network(shipped("shingles"), planes(cut))), marks])


def planes(cut: Array) -> Array:
    """What the network sees of `windows`: nothing that depends on the key."""
    pitch, weight, onsets, share = np.moveaxis(cut, -1, 0)
    there = (share > 0.5).astype(np.float32)
    count = there.sum(axis=1, keepdims=True) + 1e-9
    shape = there * (pitch - (there * pitch).sum(axis=1, keepdims=True) / count).clip(-12, 12)
    spread = np.abs(shape).sum(axis=1, keepdims=True) / count
    moves = np.tanh(np.diff(shape, prepend=shape[:, :1]) / 2) * there * np.roll(there, 1, axis=1)
    return np.stack([shape / (spread + 1), shape / 4, 2 * moves, weight / 2, onsets / 2, there], -1)


def network(weights: Weights, seen: Array) -> Array:
    """(windows, STEPS, planes) to (windows, LEARNT): two convolutions and two dense layers."""
    state = seen
    for layer, stride in enumerate(STRIDES):
        state = state.reshape(len(seen), state.shape[1] // stride, stride * state.shape[2])
        early, late = state @ weights[f"early{layer}"], state @ weights[f"late{layer}"]
        state = (early[:, :-1] + late[:, 1:] + weights[f"bias{layer}"]).clip(0)
    state = state.reshape(len(seen), len(weights["dense"])) @ weights["dense"] + weights["bias"]
    rows: Array = state.clip(0) @ weights["out"] + seen[..., 0] @ weights["direct"]
    return rows
