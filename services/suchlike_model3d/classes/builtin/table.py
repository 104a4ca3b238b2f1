"""A top that is 1 deep, on one of several bases."""

import numpy as np
from trimesh import Trimesh

from suchlike_model3d.classes import generator
from suchlike_model3d.classes.parts import around, block, lathed, loft, mirrored, ring, rod


@generator(
    base=["legs", "legs", "apron", "apron", "shelf", "trestle", "pedestal", "round"],
    length=(1.0, 2.2),
    height=(0.45, 1.0),
    thickness=(0.02, 0.08),
    leg=(0.02, 0.06),
    overhang=(0.0, 0.14),
)
def table(
    base: str, length: float, height: float, thickness: float, leg: float, overhang: float
) -> list[Trimesh]:
    """A flat top, rectangular or round, on legs, trestles or a pedestal."""
    if base in ("pedestal", "round"):
        top = rod((0, 0, height), (0, 0, height + 0.7 * thickness), 0.55, 32)
        if base == "round":
            post = rod((0.48 - overhang, 0, 0), (0.42 - overhang, 0, height), 0.7 * leg, 8)
            return [top, *around(4, post)]
        stem = rod((0, 0, 0.1), (0, 0, height), leg, 12)
        if length > 1.6:
            return [top, stem, lathed((0, 0), (0.28, 0), (0.28, 0.02), (leg, 0.06), (leg, 0.1))]
        return [top, stem, *around(4, rod((0, 0, 0.18), (0.36, 0, 0), 0.6 * leg, 8))]

    x, y = length / 2 - leg - overhang, 0.5 - leg - overhang
    parts = [block((length, 1, thickness), (0, 0, height + thickness / 2))]
    if base == "trestle":
        end = block((leg, 1.4 * y, height), (0.85 * x, 0, height / 2))
        foot = block((2 * leg, 2 * y, 0.06), (0.85 * x, 0, 0.03))
        return [*parts, *mirrored(end, foot), block((1.7 * x, leg, 0.08), (0, 0, 0.35 * height))]
    square = ring(leg, 0, 8)[1::2] * 2**0.5
    foot_size = 0.65 if base == "apron" else 1
    for side in (-y, y):
        post = loft(square * foot_size, np.add(square, (0, 0, height)))
        parts += mirrored(post.apply_translation((x, side, 0)))
    if base != "legs":
        parts += [block((2 * x + leg, leg, 0.09), (0, side, height - 0.045)) for side in (-y, y)]
        parts += mirrored(block((leg, 2 * y, 0.09), (x, 0, height - 0.045)))
    if base == "shelf":
        parts.append(block((2 * x, 2 * y, 0.02), (0, 0, 0.3 * height)))
    return parts
