"""Four kinds of aircraft from the same parts. The fuselage runs from y = 0 to y = 1."""

import numpy as np
from trimesh import Trimesh

from suchlike_model3d.classes import generator
from suchlike_model3d.classes.parts import Point, block, loft, mirrored, ring, rod

AEROFOIL = np.array([(0, 0), (0.08, 0.035), (0.35, 0.05), (1, 0), (0.35, -0.025), (0.08, -0.02)])


def wing(root: Point, tip: Point, chord: float, taper: float) -> Trimesh:
    """Between two points of the leading edge. A fin is a wing that rises more than it spans."""
    across = (1, 0, 0) if tip[2] - root[2] > tip[0] - root[0] else (0, 0, 1)
    section = AEROFOIL @ np.array([(0, 1, 0), across]) * chord
    return loft(section + root, section * taper + tip)


def pod(nose: Point, length: float, radius: float, *outline: tuple[float, float]) -> Trimesh:
    """A body along y, whose outline has shares of the length and of the radius."""
    rings = [ring(radius * share, length * along, 14)[:, [0, 2, 1]] for along, share in outline]
    return loft(*np.add(rings, nose))


BLUNT = (0, 0.1), (0.02, 0.5), (0.06, 0.82), (0.13, 1), (0.68, 1), (0.85, 0.68), (1, 0.15)
POINTED = (0, 0.02), (0.08, 0.45), (0.2, 0.8), (0.4, 1), (0.85, 1), (1, 0.7)
TAPERED = (0, 0.25), (0.03, 0.7), (0.12, 0.95), (0.3, 1), (0.55, 0.5), (1, 0.15)
SPINDLE = (0, 0.05), (0.15, 0.7), (0.4, 1), (0.7, 0.8), (1, 0.1)


@generator(
    kind=[
        "fighter",
        "fighter",
        "fighter",
        "airliner",
        "airliner",
        "biplane",
        "propeller",
        "glider",
    ],
    span=(0.85, 1.2),
    girth=(0.8, 1.25),
    chord=(0.8, 1.25),
    sweep=(0.0, 1.0),
    twin=[False, True],
)
def airplane(
    kind: str, span: float, girth: float, chord: float, sweep: float, twin: bool
) -> list[Trimesh]:
    """A fixed-wing aircraft: an airliner, a jet fighter, a propeller plane or a glider."""
    if kind == "fighter":
        return fighter(0.35 * span, 0.043 * girth, 0.38 * chord, sweep, twin)
    if kind == "airliner":
        return airliner(0.47 * span, 0.05 * girth, 0.2 * chord, sweep, twin)
    reach, radius, depth = (0.95, 0.045, 0.12) if kind == "glider" else (0.64, 0.07, 0.2)
    reach, radius, depth = reach * span, radius * girth, depth * chord
    levels = [-0.8 * radius, 0.15] if kind == "biplane" else [radius * (0.9 if twin else -0.6)]
    taper = 0.95 if kind == "biplane" else 0.85 - 0.45 * sweep
    halves = [wing((0, 0.2, z), (reach, 0.22, z + 0.03), depth, taper) for z in levels]
    halves.append(wing((0, 0.85, 0.01), (0.2, 0.89, 0.01), 0.14, 0.6))
    if kind == "biplane":
        feet = [(x * reach, 0.21 + y * depth) for x in (0.15, 0.75) for y in (0.15, 0.7)]
        halves += [rod((x, y, levels[0]), (x, y, 0.17), 0.005, 6) for x, y in feet]
    if kind != "glider":
        halves.append(block((0.16, 0.006, 0.025), (0.08, 0, 0)))
        halves.append(rod((0.03, 0.2, 0), (0.11, 0.18, -0.17), 0.007, 6))
        halves.append(rod((0.1, 0.18, -0.17), (0.125, 0.18, -0.17), 0.042, 12))
    fin = wing((0, 0.83, 0), (0, 0.92, 0.17), 0.17, 0.5)
    canopy = pod((0, 0.14, 0.7 * radius), 0.28, 0.6 * radius, *SPINDLE)
    return [pod((0, 0, 0), 1, radius, *TAPERED), fin, canopy, *mirrored(*halves)]


def airliner(reach: float, radius: float, chord: float, sweep: float, twin: bool) -> list[Trimesh]:
    """With two engines or four."""
    root, tip = np.array([(0, 0.33, -0.5 * radius), (reach, 0.47 + 0.2 * sweep, 0.02)])
    halves = [wing(root, tip, chord, 0.25), wing((0, 0.84, 0.01), (0.18, 0.96, 0.02), 0.12, 0.35)]
    for share in (0.35,) if twin else (0.35, 0.62):
        intake = root + share * (tip - root) - (0, 0.06, 0.025)
        halves.append(pod(intake, 0.11, 0.022, (0, 0.9), (0.3, 1), (0.7, 0.9), (1, 0.4)))
    fin = wing((0, 0.78, 0.02), (0, 0.95, 0.2), 0.18, 0.35)
    return [pod((0, 0, 0), 1, radius, *BLUNT), fin, *mirrored(*halves)]


def fighter(reach: float, radius: float, chord: float, sweep: float, twin: bool) -> list[Trimesh]:
    """With one fin or two, and a delta wing where the sweep is greatest."""
    delta = sweep > 0.75
    root, tip, chord = (0.36, 0.84, 0.55) if delta else (0.4, 0.58 + 0.2 * sweep, chord)
    outboard = 1.4 * radius if twin else 0.0
    halves = [
        wing((0, root, 0), (reach, tip, 0), chord, 0.12 if delta else 0.24),
        wing((0, 0.2, 0.005), (2.4 * radius, 0.48, 0.005), 0.5, 0.4),
        wing((outboard, 0.7, 0.02), (1.5 * outboard, 0.91, 0.19 - outboard / 2), 0.24, 0.3),
        pod(((0.5 + 0.5 * twin) * radius, 0.36, -0.012), 0.62, 0.8 * radius, (0, 0.9), (1, 0.8)),
        pod((0.6 * reach, tip - 0.18, -0.025), 0.24, 0.01, *SPINDLE),
    ]
    if not delta:
        halves.append(wing((0, 0.78, 0), (0.55 * reach, 0.96, 0), 0.21, 0.3))
    canopy = pod((0, 0.14, 0.7 * radius), 0.26, 0.65 * radius, *SPINDLE)
    return [pod((0, 0, 0), 1, radius, *POINTED), canopy, *mirrored(*halves)]
