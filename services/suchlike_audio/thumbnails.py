"""Thumbnails: a recording's waveform, and a score's piano roll."""

import io

import numpy as np
from PIL import Image

from suchlike.vectors import Array
from suchlike_audio.features.sound import SILENCE

WIDTH, HEIGHT = 320, 180
BAR, GAP, MARGIN = 3, 1, 8
ROLL_SECONDS = 20
GROUND, INK = (22, 27, 38), (110, 190, 245)


def draw_waveform(peaks: Array) -> bytes:
    """A JPEG of bars, each the mean of its share of `peaks`, scaled to fill the height."""
    bars = WIDTH // (BAR + GAP)
    firsts = np.arange(bars) * len(peaks) // bars
    levels = np.add.reduceat(peaks, firsts) / np.diff(firsts, append=len(peaks)).clip(1)
    reach = np.maximum(levels / max(levels.max(), SILENCE) * 0.42 * HEIGHT, 1).repeat(BAR + GAP)
    reach[np.arange(WIDTH) % (BAR + GAP) >= BAR] = 0
    inked = np.abs(np.arange(HEIGHT) - (HEIGHT - 1) / 2)[:, None] < reach
    return _jpeg(inked)


def draw_piano_roll(notes: Array) -> bytes:
    """A JPEG of the first notes, with time across and pitch upwards."""
    shown = notes[notes["start"] < notes["start"][0] + ROLL_SECONDS]
    first = shown["start"][0]
    scale = (WIDTH - 2 * MARGIN) / min(shown["end"].max() - first, ROLL_SECONDS)
    highest, lowest = shown["pitch"].max() + 2, shown["pitch"].min() - 2
    row = (HEIGHT - 2 * MARGIN) / (highest - lowest)
    inked = np.zeros((HEIGHT, WIDTH), bool)
    for start, end, pitch, *_ in shown:
        left, right = (int(MARGIN + (time - first) * scale) for time in (start, end))
        top = int(MARGIN + (highest - pitch - 0.5) * row)
        inked[top : top + int(np.clip(row, 2, 8)), left : max(right - 1, left + 1)] = True
    return _jpeg(inked)


def _jpeg(inked: Array) -> bytes:
    picture = Image.fromarray(inked.astype(np.uint8))
    picture.putpalette([*GROUND, *INK])
    picture.convert("RGB").save(jpeg := io.BytesIO(), "JPEG", quality=80)
    return jpeg.getvalue()
