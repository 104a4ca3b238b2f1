"""Common shapes that resemble a built-in class without being in it. They guard its tags."""

import numpy as np
from trimesh import Trimesh

from suchlike_model3d.classes import generator
from suchlike_model3d.classes.parts import block, lathed, mirrored, rod


@generator(hole=[0.0, 0.15, 0.3, 0.45, 0.6], thickness=(0.08, 0.6), groove=[0.0, 0.0, 0.15])
def disc(hole: float, thickness: float, groove: float) -> Trimesh:
    """Or a washer, or a pulley: a gear without teeth."""
    rim = (1, 0), (1 - groove, thickness / 2), (1, thickness)
    return lathed((hole, 0), *rim, (hole, thickness), (hole, 0))


@generator(hole=[0.0, 0.0, 0.7], length=(5.0, 22.0), tip=[1.0, 1.0, 0.75])
def pole(hole: float, length: float, tip: float) -> Trimesh:
    """Or a tube: a bolt without a head, and a column without a capital."""
    return lathed((hole, 0), (1, 0), (tip, length), (hole * tip, length), (hole, 0))


@generator(length=(1.0, 2.2), height=(0.3, 1.0), wall=(0.03, 0.09), closed=[False, True])
def channel(length: float, height: float, wall: float, closed: bool) -> list[Trimesh]:
    """Or an open box: a table without legs."""
    parts = [block((length, 1, wall), (0, 0, height))]
    parts += mirrored(block((wall, 1, height), ((length - wall) / 2, 0, height / 2)))
    sides = (wall - 1) / 2, (1 - wall) / 2
    return parts + [block((length, wall, height), (0, y, height / 2)) for y in sides if closed]


@generator(girth=(0.25, 0.5), taper=(0.0, 0.25))
def egg(girth: float, taper: float) -> Trimesh:
    """Or a ball: a vase without a neck."""
    arc = np.linspace(0, np.pi, 25)
    radii = girth * np.sin(arc) * (1 + taper * np.cos(arc))
    return lathed(*np.column_stack([radii, -np.cos(arc) / 2]))


@generator(girth=(0.11, 0.2), shoulder=(0.5, 0.7), slope=(0.08, 0.2))
def bottle(girth: float, shoulder: float, slope: float) -> list[Trimesh]:
    curve = (girth, shoulder), (0.8 * girth, shoulder + slope / 2), (0.045, shoulder + slope)
    return [lathed((0, 0), (girth, 0), *curve, (0.04, 1)), rod((0, 0, 0.96), (0, 0, 1), 0.048)]


LOOKALIKES = disc, pole, channel, egg, bottle
