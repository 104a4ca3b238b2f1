"""A few generated models, for `suchlike demo` and the tests. They are built with z up."""

from collections.abc import Callable
from itertools import product
from pathlib import Path

import numpy as np
import trimesh
from trimesh import Trimesh, creation

from suchlike_model3d.classes.parts import block, hull, lathed, rod
from suchlike_model3d.features.model import Z_TO_Y


def legs(width: float, depth: float, height: float) -> list[Trimesh]:
    feet = product((-width / 2, width / 2), (-depth / 2, depth / 2))
    return [rod((x, y, 0), (x, y, height), 0.025) for x, y in feet]


def chair(slats: int = 3) -> list[Trimesh]:
    posts = [rod((x, 0.19, 0.45), (x, 0.25, 0.95), 0.022) for x in (-0.19, 0.19)]
    heights = np.linspace(0.9, 0.62, slats)
    back = [block((0.38, 0.02, 0.18 / slats), (0, 0.136 + 0.12 * z, z)) for z in heights]
    return [block((0.46, 0.46, 0.04), (0, 0, 0.45)), *legs(0.38, 0.38, 0.45), *posts, *back]


def armchair() -> list[Trimesh]:
    rests = [block((0.06, 0.44, 0.025), (x, 0, 0.67)) for x in (-0.21, 0.21)]
    props = [rod((x, -0.18, 0.45), (x, -0.18, 0.67), 0.018) for x in (-0.21, 0.21)]
    return [*chair(slats=2), *rests, *props]


def table() -> list[Trimesh]:
    top, apron = block((1.4, 0.8, 0.04), (0, 0, 0.74)), block((1.22, 0.62, 0.08), (0, 0, 0.68))
    return [top, apron, *legs(1.2, 0.6, 0.72)]


def vase() -> list[Trimesh]:
    heights = np.linspace(0, 1, 33)
    outside = np.column_stack([0.19 + 0.11 * np.sin(6.6 * heights - 0.4), heights])
    return [lathed((0, 0), *outside, *(outside[:0:-1] - (0.015, 0)), (0, heights[1]))]


def wine_glass() -> list[Trimesh]:
    angles = np.linspace(0.1, 2.0, 17)
    bowl = np.column_stack([0.2 * np.sin(angles), 0.75 - 0.3 * np.cos(angles)])
    stem = [(0, 0), (0.17, 0), (0.17, 0.01), (0.03, 0.03), (0.015, 0.07), (0.015, 0.43)]
    return [lathed(*stem, *bowl, *(bowl[::-1] + np.array([-0.006, 0.004])), (0, 0.46))]


def mug() -> list[Trimesh]:
    angles = np.linspace(-1.6, 1.6, 17)
    bend = np.column_stack([0.38 + 0.3 * np.cos(angles), 0 * angles, 0.5 + 0.28 * np.sin(angles)])
    handle = [rod(bend[step], bend[step + 2], 0.05) for step in range(len(bend) - 2)]
    return [lathed((0, 0), (0.4, 0), (0.4, 1), (0.36, 1), (0.36, 0.06), (0, 0.06)), *handle]


def gear(teeth: int = 14) -> list[Trimesh]:
    outline = (0.1, 0.75), (0.1, 0.88), (0.045, 1.0)
    tooth = hull(*[(x, y, z) for x, y in outline for z in (-0.1, 0.1)])
    angles = np.arange(teeth) * 2 * np.pi / teeth
    turns = [trimesh.transformations.rotation_matrix(angle, (0, 0, 1)) for angle in angles]
    rings = (0.3, 0.82, 0.2), (0.16, 0.3, 0.4)
    discs = [creation.annulus(*ring, sections=4 * teeth) for ring in rings]
    return [*discs, *(tooth.copy().apply_transform(turn) for turn in turns)]


def airplane() -> list[Trimesh]:
    nose = [(0.1 * np.sin(angle), 0.75 + 0.25 * np.cos(angle)) for angle in np.linspace(1.5, 0, 8)]
    body = lathed((0, -1), (0.03, -1), (0.1, -0.45), *nose)
    body.vertices = body.vertices @ Z_TO_Y
    parts = [body, hull((0.012, 0.65, 0), (0.012, 0.97, 0), (0, 0.93, 0.4), (0, 1.04, 0.4))]
    for side, (span, front, chord) in product((-1, 1), ((1.0, -0.3, 0.42), (0.36, 0.72, 0.22))):
        tip, swept = side * span, front + 0.45 * span
        root = (0, front, -0.01), (0, front + 0.1, 0.03), (0, front + chord, -0.01)
        wing = np.array([*root, (tip, swept, 0.04), (tip, swept + chord / 3, 0.04)])
        parts.append(trimesh.convex.convex_hull(wing))
    return parts + [rod((x, -0.26, -0.06), (x, -0.02, -0.06), 0.05) for x in (-0.35, 0.35)]


def car() -> list[Trimesh]:
    side = (-2.1, 0.25), (2.1, 0.25), (-2.15, 0.62), (-0.9, 0.85), (2.1, 0.82)
    body = hull(*[(0.85, y, z) for y, z in side])
    cabin = hull((0.8, -0.95, 0.8), (0.8, 1.6, 0.8), (0.62, -0.3, 1.35), (0.62, 1.0, 1.35))
    hubs = product((-1, 1), (-1.35, 1.3))
    return [body, cabin, *(rod((0.65 * x, y, 0.34), (0.9 * x, y, 0.34), 0.34) for x, y in hubs)]


SAMPLES: dict[str, Callable[[], list[Trimesh]]] = {
    "airplane.glb": airplane,
    "armchair.obj": armchair,
    "car.glb": car,
    "chair.obj": chair,
    "gear.stl": gear,
    "mug.stl": mug,
    "table.off": table,
    "vase.ply": vase,
    "wine-glass.ply": wine_glass,
}


def write_samples(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, parts in SAMPLES.items():
        mesh = trimesh.Scene(parts()).to_mesh()
        if not name.endswith(".stl"):
            mesh.vertices = mesh.vertices @ Z_TO_Y.T
        mesh.export(folder / name)
