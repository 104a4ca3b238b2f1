"""Solids to build generated models from, with z up. They may overlap."""

from collections.abc import Sequence

import numpy as np
import trimesh
from numpy.typing import ArrayLike
from trimesh import Trimesh, creation

from suchlike.vectors import Array

Point = Sequence[float] | Array


def block(size: Point, centre: Point) -> Trimesh:
    box: Trimesh = creation.box(bounds=np.add(centre, np.outer((-0.5, 0.5), size)))
    return box


def rod(start: Point, end: Point, radius: float, sides: int = 24) -> Trimesh:
    segment = np.array([start, end])
    cylinder: Trimesh = creation.cylinder(radius, segment=segment, sections=sides)
    return cylinder


def hull(*points: Point) -> Trimesh:
    """The convex body of the points and their mirror images across x = 0."""
    half = np.array(points)
    body: Trimesh = trimesh.convex.convex_hull(np.vstack([half, half * (-1, 1, 1)]))
    return body


def lathed(*profile: Point, sides: int = 48) -> Trimesh:
    """Points of (radius, height), turned about the z axis."""
    return creation.revolve(np.array(profile), sections=sides)


def ring(radii: ArrayLike, height: ArrayLike, sides: int | None = None) -> Array:
    """Points spaced evenly about the z axis: one for each radius, or `sides` of them."""
    angles = np.linspace(0, 2 * np.pi, sides or np.size(radii), endpoint=False)
    columns = np.broadcast_arrays(np.cos(angles) * radii, np.sin(angles) * radii, height)
    return np.column_stack(columns)


def loft(*rings: ArrayLike, capped: bool = True) -> Trimesh:
    """A skin over closed rings that each have the same number of points."""
    points = np.array(rings, float)
    grid: Array = np.arange(points[..., 0].size).reshape(points.shape[:2])
    if capped:  # A ring whose points are all the centre of its neighbour closes that end.
        centres = np.full((2, grid.shape[1]), grid.size) + np.array([[0], [1]])
        grid = np.vstack([centres[0], grid, centres[1]])
    after = np.roll(grid, -1, axis=1)
    quads = np.stack([grid[:-1], after[:-1], after[1:], grid[1:]], axis=2)
    faces = quads[..., [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    vertices = np.vstack([points.reshape(-1, 3), points[[0, -1]].mean(axis=1)])
    return Trimesh(vertices, faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)], process=False)


def mirrored(*parts: Trimesh) -> list[Trimesh]:
    """The parts and their mirror images across x = 0."""
    images = (Trimesh(part.vertices * (-1, 1, 1), part.faces[:, ::-1]) for part in parts)
    return [*parts, *images]


def around(count: int, *parts: Trimesh) -> list[Trimesh]:
    """So many copies of the parts, spaced evenly about the z axis."""
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    turns = [trimesh.transformations.rotation_matrix(angle, (0, 0, 1)) for angle in angles]
    return [part.copy().apply_transform(turn) for turn in turns for part in parts]
