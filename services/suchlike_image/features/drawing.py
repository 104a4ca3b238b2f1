"""What kind of drawing a query is, if any, and which part of it is bare canvas."""

import cv2
import numpy as np

from suchlike.vectors import Array
from suchlike_image.features.picture import (
    COLOR_SIDE,
    Picture,
    fitted,
    once_per_picture,
    squeezed,
)

SIDE = 192
INK_CONTRAST = 40
# A coloured stroke much wider than a pen's is meant as paint.
THICKEST_LINE, THICKEST_COLORED_LINE = 9, 5
PAPER_WHITE = 250
PALETTE_SIZE = 12
FLAT = 4


@once_per_picture
def ink(picture: Picture) -> Array:
    """How far each pixel is from the commonest colour, the paper: uint8, `SIDE` pixels long."""
    small = fitted(picture.rgb, SIDE)
    paper = np.median(small[::4, ::4].reshape(-1, 3), axis=0).astype(np.int16)
    return np.asarray(np.abs(small - paper).max(axis=2), np.uint8)


@once_per_picture
def is_line_drawing(picture: Picture) -> bool:
    """Thin strokes on even paper, with next to nothing filled in."""
    inked = (ink(picture) > INK_CONTRAST).astype(np.uint8)
    if (ink(picture) < INK_CONTRAST / 4).mean() < 0.6 or not inked.any():
        return False
    colored = np.ptp(fitted(picture.rgb, SIDE)[inked > 0], axis=1).mean() > INK_CONTRAST
    nib = np.ones((THICKEST_COLORED_LINE if colored else THICKEST_LINE,) * 2, np.uint8)
    filled = cv2.morphologyEx(inked, cv2.MORPH_OPEN, nib)
    return bool(filled.sum() < 0.4 * inked.sum())


@once_per_picture
def is_painting(picture: Picture) -> bool:
    """A few broad patches of flat colour, with steps between them and no shading."""
    small = fitted(picture.rgb, SIDE)
    steps = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).max(axis=2)
    flat = steps <= FLAT
    # A painting's edges run between flat patches. A photo's lie amid more detail.
    detail = cv2.dilate(flat.astype(np.uint8), np.ones((7, 7), np.uint8)) == 0
    if (
        flat[::2, ::2].mean() < 0.2
        or detail.sum() >= 0.36 * (~flat).sum()
        or is_line_drawing(picture)
    ):
        return False
    colors = small[::2, ::2][flat[::2, ::2]].astype(np.int16)
    total = len(colors)
    for _ in range(PALETTE_SIZE):
        cells = (colors >> 2) @ np.array([4096, 64, 1])
        _, first, counts = np.unique(cells, return_index=True, return_counts=True)
        colors = colors[np.abs(colors - colors[first[counts.argmax()]]).max(axis=1) > FLAT]
        if len(colors) <= 0.03 * total:
            return True
    return False


@once_per_picture
def painted(picture: Picture) -> Array:
    """How much of each cell of `Picture.colors` a sketch has paint on, from 0 to 1.

    The canvas is what is transparent or, in a sketch without transparency, pure white.
    """
    covered = _coverage(picture)
    return squeezed(covered, COLOR_SIDE).clip(0, 1)


@once_per_picture
def paint(picture: Picture) -> Array:
    """A sketch as `Picture.colors`, with its bare canvas taking the colour of the paint nearby."""
    covered = _coverage(picture)[..., None]
    sums = squeezed(np.dstack([picture.rgb * covered, covered]), COLOR_SIDE).clip(0)
    for reach, share in ((2, 1e-2), (8, 1e-4)):
        sums += share * cv2.GaussianBlur(sums, (0, 0), reach)
    sums += 1e-6 * sums.mean(axis=(0, 1))
    return np.asarray(sums[..., :3] / sums[..., 3:]).clip(0, 255)


def _coverage(picture: Picture) -> Array:
    if picture.opacity is None:
        covered = picture.rgb.min(axis=2) < PAPER_WHITE
    else:
        covered = picture.opacity > 127
    return np.asarray(covered if covered.any() else ~covered, np.float32)
