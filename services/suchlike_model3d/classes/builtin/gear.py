"""A whole number as a parameter. The teeth end at a radius of 1."""

import numpy as np
from numpy.typing import ArrayLike
from trimesh import Trimesh

from suchlike_model3d.classes import generator
from suchlike_model3d.classes.parts import around, block, loft, ring


@generator(
    teeth=range(8, 41),
    depth=(2.5, 4.5),
    thickness=(0.1, 0.55),
    bore=(0.08, 0.4),
    web=["solid", "solid", "hub", "recessed", "spokes"],
)
def gear(teeth: int, depth: float, thickness: float, bore: float, web: str) -> list[Trimesh]:
    """A toothed wheel with a hole for its axle."""
    root = 1 - min(depth / teeth, 0.3)
    flank = 0.6 + 0.4 * root
    outline = np.tile([root, root, flank, 1, 1, 1, flank], teeth)

    def washer(outer: ArrayLike, inner: float, height: float) -> Trimesh:
        corners = (outer, -1), (outer, 1), (inner, 1), (inner, -1), (outer, -1)
        rings = [ring(radii, side * height / 2, len(outline)) for radii, side in corners]
        return loft(*rings, capped=False)

    if web == "solid":
        return [washer(outline, bore, thickness)]
    hub = washer(bore + 0.13, bore, thickness * (1.9 if web == "hub" else 1))
    if web == "hub":
        return [washer(outline, bore + 0.13, thickness), hub]
    rim = washer(outline, root - 0.13, thickness)
    if web == "recessed":
        return [rim, hub, washer(root - 0.13, bore + 0.13, 0.4 * thickness)]
    spoke = block((root - bore - 0.1, 0.15, 0.6 * thickness), ((root + bore) / 2, 0, 0))
    return [rim, hub, *around(4 + teeth % 3, spoke)]
