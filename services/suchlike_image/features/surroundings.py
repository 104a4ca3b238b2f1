"""What each of two overlaid pictures shows beyond the other: a frame, or what a crop cut off."""

from typing import Literal

import cv2
import numpy as np

from suchlike.duplicates import Flaws
from suchlike.vectors import Array
from suchlike_image.features.overlay import Overlay, Side

SMALLEST_CROP, SMALLEST_FRAMED, NEARLY_ALL = 0.2, 0.33, 0.9
"""Shares of the area."""
PLAIN_LEVELS, BLACK = 14, 4
BARE, LETTERED = 0.97, 0.85
"""The share of a frame that is plain, without and with a caption."""
SEAM = 0.5
"""The share of an edge at which the picture jumps."""

Beyond = Literal["nothing", "frame", "lettering", "more", "other"]


def surroundings(overlay: Overlay) -> Flaws | None:
    """None for a collage and its tile, or for two shots that each show what the other lacks."""
    beyond = [_beyond(side, overlay.bent) for side in overlay.sides]
    if "other" in beyond or beyond == ["more", "more"]:
        return None
    # Between two shots from the hand, a strip of sky can pass for a frame.
    slivers = all(side.shared.mean() > NEARLY_ALL for side in overlay.sides)
    if slivers and not overlay.bent and "more" in beyond and "nothing" not in beyond:
        return None
    flaws: Flaws = set(), set()
    for side, kind in enumerate(beyond):
        if kind == "more":
            flaws[1 - side].add("cropped")
        elif kind != "nothing":
            flaws[side].update(["framed"] if kind == "frame" else ["framed", "captioned"])
    return flaws


def _beyond(side: Side, bent: bool) -> Beyond:
    outside = cv2.dilate(side.shared, np.ones((5, 5), np.uint8)) == 0
    if outside.sum() < max(side.shared.shape) / 4:
        return "nothing"
    smooth = cv2.blur(side.rgb, (3, 3))
    around = smooth[outside][:: outside.sum() // 4000 | 1]
    plain = (np.abs(around - np.median(around, axis=0)).max(axis=1) < PLAIN_LEVELS).mean()
    share, seamed = side.shared.mean(), _seam(side.rgb, side.outline) > SEAM
    # A photo of a screen is blurred, and so is its edge. Black bars may adjoin a dark scene.
    bars = plain > BARE and np.median(around) < BLACK
    if (seamed or bent or bars) and plain > LETTERED and share > SMALLEST_FRAMED:
        return "frame" if plain > BARE else "lettering"
    # Parts that all hold the middle overlap each other, so a whole never joins unlike things.
    middle = side.shared[side.shared.shape[0] // 2, side.shared.shape[1] // 2]
    return "more" if middle and share > SMALLEST_CROP and not seamed else "other"


def _seam(rgb: Array, outline: Array) -> float:
    """The share of the outline across which the picture changes more than just inside it."""
    along = np.roll(outline, -1, axis=0) - outline
    outwards = along[:, ::-1] * (1, -1) / (np.linalg.norm(along, axis=1, keepdims=True) + 1e-6)
    if np.sum(outwards * (outline - outline.mean(axis=0))) < 0:  # It is mirrored.
        outwards = -outwards
    places = (
        (outline + along / 2)[:, None] + np.arange(-6, 3)[:, None] * outwards[:, None]
    ).astype(np.float32)
    within = ((places >= 0) & (places <= np.subtract(rgb.shape[1::-1], 1))).all(axis=(1, 2))
    if not within.any():
        return 0.0
    profiles = cv2.remap(rgb, places[within, :, 0], places[within, :, 1], cv2.INTER_LINEAR)
    steps = np.abs(np.diff(profiles.astype(np.float32), axis=1)).max(axis=2)
    return float((steps[:, 4:].max(axis=1) > 1.5 * steps[:, :4].max(axis=1) + 3).mean())
