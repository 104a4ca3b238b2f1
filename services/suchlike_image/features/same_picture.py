"""Whether two originals are one picture, and how each falls short of the other."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from suchlike.duplicates import Flaws
from suchlike.vectors import Array
from suchlike_image.features.differences import differences
from suchlike_image.features.enlargement import is_enlarged
from suchlike_image.features.overlay import Overlay
from suchlike_image.features.surroundings import surroundings

SIDE, LARGEST_SIDE = 1024, 4096
"""At which pictures are compared, and up to which an enlargement can be told."""
FINER = 1.15
FINEST_CROP = 2.5
"""Times the whole's fineness. A thumbnail cannot stand for a sharp crop, nor the crop for it."""


@dataclass
class Still:
    length: float
    """Of the original's longer side, in pixels."""
    within: Callable[[int], Array]
    """As RGB, at most that many pixels long."""

    @classmethod
    def of(cls, rgb: Array) -> Self:
        return cls(max(rgb.shape), lambda _: rgb)

    @cached_property
    def rgb(self) -> Array:
        return self.within(SIDE)


def picture_differences(
    one: Still, other: Still, shares: tuple[Array, Array], roughness: float = 1.0
) -> Flaws | None:
    """`shares` are places that roughly correspond, as shares of each one's width and height."""
    pair = one, other
    places = [part * each.rgb.shape[1::-1] - 0.5 for part, each in zip(shares, pair, strict=True)]
    laid = Overlay.of(one.rgb, other.rgb, *places)
    if (
        not laid
        or not (around := surroundings(laid))
        or not (within := differences(laid, roughness))
    ):
        return None
    flaws = around[0] | within[0], around[1] | within[1]
    fineness = [pair[n].length / max(side.rgb.shape) for n, side in enumerate(laid.sides)]
    fine = int(np.argmax(fineness))
    scale = fineness[fine] / fineness[1 - fine]
    if "cropped" in flaws[fine]:
        return flaws if scale < FINEST_CROP else None
    if scale > FINER:
        if not any(around) and _was_enlarged(pair[fine], pair[1 - fine], scale):
            flaws[fine].add("enlarged")
        else:
            flaws[1 - fine].add("smaller")
    return flaws


def _was_enlarged(large: Still, small: Still, scale: float) -> bool:
    side = round(small.length * min(scale, 2))
    if side > LARGEST_SIDE:
        return False
    fine = large.rgb if side <= SIDE else large.within(side)
    coarse = small.rgb if small.length <= SIDE else small.within(LARGEST_SIDE)
    return is_enlarged(fine[..., 1], coarse[..., 1], max(fine.shape) / max(coarse.shape))
