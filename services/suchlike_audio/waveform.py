"""A recording's thumbnail."""

import io

import numpy as np
from PIL import Image

from suchlike.vectors import Array
from suchlike_audio.features.sound import SILENCE

WIDTH, HEIGHT = 320, 180
BAR, GAP = 3, 1
GROUND, INK = (22, 27, 38), (110, 190, 245)


def draw_waveform(peaks: Array) -> bytes:
    """A JPEG of bars, each the mean of its share of `peaks`, scaled to fill the height."""
    bars = WIDTH // (BAR + GAP)
    firsts = np.arange(bars) * len(peaks) // bars
    levels = np.add.reduceat(peaks, firsts) / np.diff(firsts, append=len(peaks)).clip(1)
    reach = np.maximum(levels / max(levels.max(), SILENCE) * 0.42 * HEIGHT, 1).repeat(BAR + GAP)
    reach[np.arange(WIDTH) % (BAR + GAP) >= BAR] = 0
    inked = np.abs(np.arange(HEIGHT) - (HEIGHT - 1) / 2)[:, None] < reach
    picture = Image.fromarray(inked.astype(np.uint8))
    picture.putpalette([*GROUND, *INK])
    picture.convert("RGB").save(jpeg := io.BytesIO(), "JPEG", quality=80)
    return jpeg.getvalue()
