"""Whether a picture has more pixels than its copy only because it was enlarged.

Enlarging adds nothing finer than the small picture's pixels, and dulls what is just coarser.
Shrinking dulls that same band in the small picture instead.
"""

import cv2
import numpy as np

from suchlike.vectors import Array

TILE = 256
BELOW, NEAR, BEYOND = (0.15, 0.35), (0.7, 0.95), (1.1, 1.4)
"""Bands, as shares of the highest frequency that the small picture can hold."""
MOST_BEYOND = 0.25
"""Of the power near that frequency. A photo's falls off more slowly."""
LEAST_POWER = 1.0
"""Squared grey levels. With less there is no detail to judge by."""


def is_enlarged(large: Array, small: Array, scale: float) -> bool:
    """Grey pictures of the same view, of which the large one is `scale` times as fine."""
    below, near = _powers(small, 1, (BELOW, NEAR))
    its_below, its_near, beyond = _powers(large, scale, (BELOW, NEAR, BEYOND))
    dulled = its_near * below < near * its_below
    return near > LEAST_POWER and dulled and beyond < MOST_BEYOND * its_near


def _powers(grey: Array, scale: float, bands: tuple[tuple[float, float], ...]) -> list[float]:
    """The mean power in each band, in the middle of the picture."""
    height, width = (min(length, round(TILE * scale)) for length in grey.shape)
    top, left = (len(grey) - height) // 2, (grey.shape[1] - width) // 2
    tile = grey[top : top + height, left : left + width].astype(np.float32)
    tile = (tile - tile.mean()) * cv2.createHanningWindow((width, height), cv2.CV_32F)
    power = np.abs(np.fft.rfft2(tile, norm="ortho")) ** 2
    reach = 2 * scale * np.maximum(np.abs(np.fft.fftfreq(height))[:, None], np.fft.rfftfreq(width))
    return [float(power[(reach > low) & (reach < high)].mean()) for low, high in bands]
