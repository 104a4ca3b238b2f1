"""Orthographic views of a mesh, drawn in software.

A camera is a rotation whose rows point right, down and away from the viewer.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from suchlike.vectors import Array
from suchlike_model3d.features.mesh import Mesh

LIGHT = np.array([-0.35, -0.55, -0.76])
"""Towards the lamp, above the viewer's left shoulder."""
FILL = 0.94
"""How much of the picture a fitted view spans."""


@dataclass(frozen=True)
class View:
    depth: Array
    """(size, size) float32: pixels behind the origin, and infinite where nothing is."""
    lit: Array
    """(size, size) float32: the cosine between the surface and the lamp."""

    @property
    def silhouette(self) -> Array:
        covered: Array = np.isfinite(self.depth)
        return covered

    def steps(self) -> Array:
        """The second differences of depth, which are large where one part hides another."""
        import cv2

        return cv2.Laplacian(np.minimum(self.depth, np.float32(50 * len(self.depth))), cv2.CV_32F)


def camera(position: ArrayLike, up: ArrayLike) -> Array:
    """Looks at the origin from `position`."""
    away = -np.asarray(position, float)
    right = np.cross(away, np.asarray(up, float))
    axes = np.array([right, np.cross(away, right), away])
    rotation: Array = axes / np.linalg.norm(axes, axis=1, keepdims=True)
    return rotation


def orbiting(azimuth: float, elevation: float) -> Array:
    """A camera with y up, in degrees from the z axis."""
    around, above = np.radians([azimuth, elevation])
    return camera((np.sin(around), np.tan(above), np.cos(around)), (0, 1, 0))


def render(mesh: Mesh, axes: Array, size: int, reach: float | None = None) -> View:
    """Shows from -reach to reach about the origin, or else fits the mesh to the picture."""
    from suchlike_model3d.features.kernels import draw_triangles

    points = axes @ mesh.vertices.T
    if reach is None:
        low, high = points[:2].min(axis=1), points[:2].max(axis=1)
        points[:2] -= (low + high)[:, None] / 2
        reach = max((high - low).max() / 2 / FILL, 1e-6)
    points *= size / 2 / reach
    points[:2] += (size - 1) / 2
    view = View(np.full((size, size), np.inf, np.float32), np.zeros((size, size), np.float32))
    draw_triangles(np.asfortranarray(points.T), mesh.faces, LIGHT, view.depth, view.lit)
    return view


def shaded(mesh: Mesh, axes: Array, size: int) -> Array:
    """(size, size) uint8: grey clay on white, with a dark line where one part hides another."""
    import cv2

    view = render(mesh, axes, 2 * size)
    grey = np.where(view.silhouette, 95 + 125 * view.lit.clip(-0.3), np.float32(255))
    grey[view.steps() > 0.04 * size] *= 0.35
    return cv2.resize(grey.astype(np.uint8), (size, size), interpolation=cv2.INTER_AREA)


def outlined(mesh: Mesh, axes: Array, size: int) -> Array:
    """(size, size) uint8: contours and creases in black on white, as a pen would draw them."""
    import cv2

    view, pen = render(mesh, axes, 2 * size), np.ones((2, 2), np.uint8)
    creases = cv2.morphologyEx(view.lit, cv2.MORPH_GRADIENT, pen) > 0.4
    lines = cv2.dilate((creases | (np.abs(view.steps()) > 0.02 * size)).view(np.uint8), pen)
    return cv2.resize(255 - 255 * lines, (size, size), interpolation=cv2.INTER_AREA)
