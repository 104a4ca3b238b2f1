"""A helical thread as a stack of rings. The shank's radius is 1."""

import numpy as np
from trimesh import Trimesh

from suchlike_model3d.classes import generator
from suchlike_model3d.classes.parts import lathed, loft, ring

SIDES, RINGS_A_TURN = 16, 4


@generator(
    head=["hexagon", "hexagon", "flange", "socket", "dome"],
    length=(4.0, 16.0),
    threaded=[0.0, 0.45, 0.7, 1.0],
    pitch=(0.3, 0.55),
    head_size=(1.55, 1.95),
)
def bolt(
    head: str, length: float, threaded: float, pitch: float, head_size: float
) -> list[Trimesh]:
    """A fastener: a threaded or plain shank under a hexagonal, socket or domed head."""
    rings = [ring(0.75, -length - 0.2, SIDES)]
    for turns in np.arange(0, threaded * length / pitch, 1 / RINGS_A_TURN):
        phases = 2 * np.pi * (turns - np.arange(SIDES) / SIDES)
        rings.append(ring(1 - 0.3 * pitch * (1 + np.cos(phases)), turns * pitch - length))
    parts = [loft(*rings, ring(1, (threaded - 1) * length, SIDES), ring(1, 0, SIDES))]
    if head == "socket":
        cup = (0, 0), (head_size - 0.2, 0), (head_size - 0.2, 2), (0.85, 2), (0.85, 0.8), (0, 0.8)
        return [*parts, lathed(*cup, sides=24)]
    if head == "dome":
        arc = np.linspace(0, np.pi / 2, 7)
        dome = np.column_stack([(head_size + 0.2) * np.cos(arc), np.sin(arc)])
        return [*parts, lathed((0, 0), *dome, sides=24)]
    if head == "flange":
        parts.append(lathed((0, 0), (head_size + 0.4, 0), (head_size + 0.4, 0.2), (0, 0.5)))
    edges = (head_size, 0), (head_size, 1.2), (0.85 * head_size, 1.35)
    return [*parts, loft(*(ring(radius, level, 6) for radius, level in edges))]
