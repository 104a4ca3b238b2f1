"""Altered copies of Princeton's models, among the others and among parts that barely differ."""

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation
from trimesh.creation import box, cylinder

from tests.benchmarks.data import link, read_csv

FAMILIES, UNRELATED, EACH_NEGATIVE = 70, 130, 5
FORMATS = ("stl", "obj", "ply", "glb", "3mf")
LOSSLESS = ("original", "converted", "turned")


def converted(mesh, rng):
    return mesh


def turned(mesh, rng):
    """And moved, in other units."""
    vertices = Rotation.random(rng=rng).apply(mesh.vertices) * 10 ** rng.uniform(-1, 3) + 5
    return trimesh.Trimesh(vertices, mesh.faces, process=False)


def subdivided(mesh, rng):
    return turned(mesh.subdivide(np.arange(len(mesh.faces) // 2)), rng)


def rounded(mesh, rng):
    """To a two-thousandth of its size."""
    step = mesh.extents.max() / 2000
    return trimesh.Trimesh((mesh.vertices / step).round() * step, mesh.faces, process=False)


def write_models(bench, folder):
    rng = np.random.default_rng(bench.seed)
    split = "train" if bench.quick else "test"
    rows = [
        row for row in read_csv(bench.sources / "model3d/psb/labels.csv") if row["split"] == split
    ]
    # Whole classes, so that each model has its likes about it.
    classes = rng.permutation(sorted({row["class"] for row in rows})).tolist()
    rows = sorted(rows, key=lambda row: classes.index(row["class"]))[: FAMILIES + UNRELATED]
    # Princeton holds some meshes more than once.
    meshes = [trimesh.load_mesh(bench.data / split / row["file"], process=False) for row in rows]
    keys = [(len(mesh.faces), round(mesh.area, 2)) for mesh in meshes]
    rows = list(dict(zip(keys, rows, strict=True)).values())
    alterations, made = [converted, turned, subdivided, rounded], 0
    for family, row in enumerate(rng.permutation(rows)):
        link(path := bench.data / split / row["file"], folder / f"{family} original{path.suffix}")
        for _ in range(1 + family % 2 if family < FAMILIES else 0):
            alter, made = alterations[made % 4], made + 1
            copy = alter(trimesh.load_mesh(path, process=False), rng)
            copy.export(folder / f"{family} {alter.__name__}.{FORMATS[made % 5]}")
    for make in (bolts, rods, bores, gears, tags, hands):
        for number in range(EACH_NEGATIVE):
            for part, mesh in enumerate(make(rng, number)):
                mesh.export(folder / f"{make.__name__}{number}-{part} {make.__name__}.stl")


def bolt(length, radius=3.0):
    head = cylinder(1.7 * radius, 1.3 * radius, sections=6)
    return head + cylinder(radius, length).apply_translation([0, 0, length / 2 + 0.65 * radius])


def gear(teeth, thickness=4.0):
    tooth = box([3, 60 / teeth, thickness]).apply_translation([21, 0, 0])
    turns = (
        trimesh.transformations.rotation_matrix(2 * np.pi * n / teeth, [0, 0, 1])
        for n in range(teeth)
    )
    wheel = trimesh.creation.annulus(4, 20, thickness, sections=48)
    return trimesh.util.concatenate(
        [wheel, *(tooth.copy().apply_transform(turn) for turn in turns)]
    )


def bolts(rng, number):
    """Each 4% longer than the last."""
    return [bolt((12 + 11 * number) * 1.04**step) for step in range(3)]


def rods(rng, number):
    length = rng.uniform(100, 400)
    return [cylinder(3 + number, length * factor) for factor in (1, 1.01)]


def bores(rng, number):
    """A spacer, for a tight and a loose fit."""
    height = rng.uniform(3, 6) + 4 * number
    return [trimesh.creation.annulus(bore / 2, 6, height) for bore in (4, 4.2)]


def gears(rng, number):
    """Each with one more tooth."""
    return [gear(12 + 7 * number + step, 3 + number) for step in range(2)]


def tags(rng, number):
    """One plate, with other raised dots that make up a hundredth of its surface."""
    for _ in range(2):
        dots = [box([2, 2, 1]).apply_translation([*rng.uniform(-10, 10, 2), 2]) for _ in range(3)]
        yield trimesh.util.concatenate([box([50 + 6 * number, 30, 3]), *dots])


def hands(rng, number):
    """A left and a right bracket. With two arms of one length, they would be the same."""
    lengths = rng.uniform((15, 31, 47), (28, 44, 60))
    arms = [box(np.roll([length, 4, 4], axis)) for axis, length in enumerate(lengths)]
    left = trimesh.util.concatenate([arm.apply_translation(arm.extents / 2) for arm in arms])
    return left, left.copy().apply_scale([-1, 1, 1])
