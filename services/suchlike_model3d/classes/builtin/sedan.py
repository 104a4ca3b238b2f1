"""The paper's example: a car with six parameters."""

import numpy as np
from trimesh import Trimesh

from suchlike_model3d.classes import generator
from suchlike_model3d.classes.parts import lathed, loft, mirrored

AXLES = -0.3, 0.28


@generator(
    width=(0.36, 0.47),
    height=(0.26, 0.35),
    cabin=(0.48, 0.62),
    wheel=(0.062, 0.08),
    roundness=(0.0, 1.0),
    underbody=[True, True, False],
)
def sedan(
    width: float, height: float, cabin: float, wheel: float, roundness: float, underbody: bool
) -> list[Trimesh]:
    """A passenger car with a bonnet, a closed cabin and a separate boot.

    Its length is 1, along y. Many models are only a shell, with nothing to see from below.
    """
    waist, floor = 0.67 * height, 0.65 * wheel
    roof_length = 0.55 - 0.12 * roundness
    pillars = 0.06 + cabin / 2 * np.array([-1, 0.05 - roof_length, 0.05 + roof_length, 1])
    sections = []
    for y in np.sin(np.linspace(-1.2, 1.2, 61)) / np.sin(1.2) / 2:
        end = abs(2 * y)
        side = width / 2 * (1 - (0.04 + 0.08 * roundness) * end**3 - 0.2 * roundness * end**16)
        droop = (0.1 + 0.16 * roundness) * (1 if y < 0 else 0.4)
        belt = waist * (1 - droop * end**3 - 0.12 * end**30)
        sill = floor + 0.025 * end**6
        gap = (1.12 * wheel) ** 2 - min(abs(y - axle) for axle in AXLES) ** 2
        arch = wheel + np.sqrt(gap) if gap > 0 else sill
        rise = np.interp(y, pillars, (0, 1, 1, 0)) ** (1 - 0.25 * roundness)
        roof = belt + rise * (height - waist) * (1 - 1.5 * (y - pillars.mean()) ** 2)
        eaves = side * (0.88 - (0.14 + 0.06 * roundness) * rise)
        half = [
            (0.6 * side, sill),
            (0.6 * side, arch),
            (0.96 * side, arch),
            (side, max(arch, 0.55 * belt + 0.45 * sill)),
            (0.97 * side, max(arch, 0.9 * belt)),
            (0.91 * side, belt),
            (eaves, roof - 0.012 * rise + 0.001),
            (0.7 * eaves, roof + 0.003),
            (0.25 * eaves, roof + 0.007),
        ]
        sections.append([(-x, y, z) for x, z in half] + [(x, y, z) for x, z in half[::-1]])
    body = loft(*sections)
    if not underbody:
        body.update_faces(body.face_normals[:, 2] > -0.7)
    profile = (0, 0), (0.95, 0), (1, 0.1), (1, 0.6), (0.92, 0.7), (0.66, 0.7), (0.6, 0.6), (0, 0.68)
    tyre = lathed(*np.multiply(profile, wheel), sides=20)
    inside = 0.48 * width - 0.7 * wheel
    hubs = [(inside, axle, wheel) for axle in AXLES]
    wheels = [Trimesh(tyre.vertices[:, [2, 0, 1]] + hub, tyre.faces) for hub in hubs]
    return [body, *mirrored(*wheels)]
