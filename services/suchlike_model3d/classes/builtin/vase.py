"""A smooth outline through five radii, turned about the z axis. Its height is 1."""

from itertools import pairwise

import numpy as np
from scipy.interpolate import PchipInterpolator
from trimesh import Trimesh

from suchlike_model3d.classes import generator
from suchlike_model3d.classes.parts import around, lathed, rod


@generator(
    belly=(0.17, 0.48),
    belly_height=(0.25, 0.62),
    foot=(0.35, 0.7),
    neck=(0.28, 0.75),
    flare=(1.05, 1.8),
    stand=[False, False, True],
    handles=[0, 0, 0, 0, 2],
    sides=[12, 16, 24, 48],
)
def vase(
    belly: float,
    belly_height: float,
    foot: float,
    neck: float,
    flare: float,
    stand: bool,
    handles: int,
    sides: int,
) -> list[Trimesh]:
    """An open vessel with a rounded belly, a narrower neck and a flared lip."""
    radii = np.array([foot, foot * 0.6 if stand else (1 + 2 * foot) / 3, 1, neck, neck * flare])
    outline = PchipInterpolator([0, 0.08, belly_height, 0.87, 1], belly * radii.clip(max=1.1))
    heights = np.linspace(0, 1, 25)
    outside = np.column_stack([outline(heights), heights])
    inside = outside[:1:-1] - (0.015, 0)
    shares = np.linspace(0, 1, 9)
    levels = 0.9 + shares * (belly_height - 0.82)
    bend = np.column_stack(
        [outline(levels) + 0.11 * np.sin(np.pi * shares**0.7), 0 * shares, levels]
    )
    handle = (rod(start, end, 0.016, 8) for start, end in pairwise(bend))
    return [
        lathed((0, 0), *outside, *inside, (0, heights[2]), sides=sides),
        *around(handles, *handle),
    ]
