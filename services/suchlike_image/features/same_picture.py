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

SIDE, PRINT_SIDE, LARGEST_SIDE = 1024, 2048, 4096
"""At which pictures are compared, and small print, and up to which an enlargement can be told."""
FINER, FAR_FINER = 1.15, 2.5
PAPER_LEVELS, LEAST_PAPER = 5, 0.4
FIRST_LOOK = 2.0
"""The roughness of a first look at print, which spares most pairs the closer one."""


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

    @cached_property
    def is_print(self) -> bool:
        """Whether much of it is one plain ground, as on a page or a screen."""
        counts = np.bincount(self.rgb[::3, ::3, 1].ravel())
        return bool(np.convolve(counts, np.ones(PAPER_LEVELS)).max() > LEAST_PAPER * counts.sum())


def picture_differences(
    one: Still, other: Still, shares: tuple[Array, Array], roughness: float = 1.0
) -> Flaws | None:
    """`shares` are places that roughly correspond, as shares of each one's width and height."""
    pair = one, other
    closer = max(one.length, other.length) > FINER * SIDE and (one.is_print or other.is_print)
    if not (laid := _overlaid([one.rgb, other.rgb], shares)) or not (around := surroundings(laid)):
        return None
    within = differences(laid, roughness * (FIRST_LOOK if closer else 1))
    lengths = [max(side.rgb.shape) for side in laid.sides]
    fineness = [each.length / length for each, length in zip(pair, lengths, strict=True)]
    if within and closer:
        zoom = min(*fineness, PRINT_SIDE / max(lengths))
        laid = _overlaid([pair[n].within(round(zoom * lengths[n])) for n in (0, 1)], shares)
        within = differences(laid, roughness) if laid else None
    if not within:
        return None
    flaws = around[0] | within[0], around[1] | within[1]
    fine = int(np.argmax(fineness))
    if (scale := fineness[fine] / fineness[1 - fine]) > FINER:
        if not any(around) and _was_enlarged(pair[fine], pair[1 - fine], scale):
            flaws[fine].add("enlarged")
        elif scale > FAR_FINER:
            flaws[1 - fine].add("tiny")
        elif "cropped" not in flaws[fine]:
            flaws[1 - fine].add("smaller")
    return flaws


def _overlaid(pictures: list[Array], shares: tuple[Array, Array]) -> Overlay | None:
    here, there = (shares[n] * pictures[n].shape[1::-1] - 0.5 for n in (0, 1))
    return Overlay.of(pictures[0], pictures[1], here, there)


def _was_enlarged(large: Still, small: Still, scale: float) -> bool:
    side = round(small.length * min(scale, 2))
    if side > LARGEST_SIDE:
        return False
    fine = large.rgb if side <= SIDE else large.within(side)
    coarse = small.rgb if small.length <= SIDE else small.within(LARGEST_SIDE)
    return is_enlarged(fine[..., 1], coarse[..., 1], max(fine.shape) / max(coarse.shape))
