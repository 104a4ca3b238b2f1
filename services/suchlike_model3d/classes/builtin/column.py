"""The classical orders, simplified. The shaft's radius is 1 at its foot."""

import numpy as np
from trimesh import Trimesh

from suchlike_model3d.classes import generator
from suchlike_model3d.classes.parts import around, block, lathed, loft, mirrored, ring, rod


@generator(
    order=["doric", "tuscan", "ionic", "corinthian"],
    height=(8.0, 19.0),
    taper=(0.75, 0.95),
    flutes=[0, 16, 20, 24],
    slab=(2.4, 3.1),
)
def column(order: str, height: float, taper: float, flutes: int, slab: float) -> list[Trimesh]:
    """An architectural column: a plain or fluted shaft with a capital, mostly on a base."""
    grooves = np.tile([1, 0.94, 0.92, 0.94], flutes) if flutes else np.ones(32)
    shares = np.linspace(0, 1, 6)
    parts = [loft(*(ring(grooves * (1 - (1 - taper) * up**1.6), up * height) for up in shares))]
    if order != "doric":
        torus = (1.3, -0.55), (1.38, -0.4), (1.3, -0.25), (1.12, -0.2), (1.2, -0.08), (1, 0.05)
        parts += [lathed(*torus, sides=32), block((slab, slab, 0.45), (0, 0, -0.77))]
    capital = 2.0 if order == "corinthian" else 0.7
    bell = (1, -0.15), (1.12, -0.05), (1, 0.05), (1.1, 0.55 * capital), (1.45, capital)
    parts += [lathed(*[(taper * radius, height + level) for radius, level in bell], sides=32)]
    parts += [block((slab * taper * 1.1, slab * taper * 1.1, 0.4), (0, 0, height + capital + 0.2))]
    if order == "ionic":
        parts += mirrored(
            rod((1.3 * taper, -1, height + 0.2), (1.3 * taper, 1, height + 0.2), 0.55)
        )
    if order == "corinthian":
        for level in height + np.array([0.1, 0.9]):
            parts += around(8, rod((0.9 * taper, 0, level), (1.35 * taper, 0, level + 0.8), 0.2, 6))
    return parts
