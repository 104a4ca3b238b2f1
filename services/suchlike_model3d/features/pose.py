"""Pose normalisation: a position, a scale and axes that depend on the shape alone.

The thesis (6.2.1) takes principal axes. Those are arbitrary for a cube or a square table, tilt a
chair, and have no sign or order. Here the normals have a say too, and higher moments do the rest.
"""

from itertools import islice, permutations, product

import numpy as np

from suchlike.vectors import Array
from suchlike_model3d.features.mesh import Mesh

NORMALS_WEIGHT = 1.0
SWEEPS = 12
PLANES = [0, 1], [0, 2], [1, 2]
UNDECIDED = 2e-3
"""A preference for one direction in a plane that is weaker than this may be rounding."""
HIGHEST_SYMMETRY = 64

AXIS_MAPS = np.array(
    [
        np.diag(signs)[list(order)]
        for order in permutations(range(3))
        for signs in product((1.0, -1.0), repeat=3)
    ]
)
"""The 48 ways to reorder and flip the axes, the identity first."""
AXIS_FLIPS = 8
"""So many of them come first that keep the order."""
AXIS_TURNS = AXIS_MAPS[np.linalg.det(AXIS_MAPS) > 0]
"""The 24 of them that do not mirror."""


def centred(mesh: Mesh) -> Mesh:
    """With the surface's centroid at the origin, and a root mean square radius of 1."""
    moved = Mesh(mesh.vertices - mesh.centroid(), mesh.faces)
    return Mesh(moved.vertices / np.sqrt(np.trace(moved.second_moments())), mesh.faces)


def own_axes(mesh: Mesh) -> Array:
    """A rotation whose rows are the axes of a centred mesh, the longest first."""
    spread = mesh.second_moments()
    normals = mesh.vector_areas / mesh.areas[:, None]
    pairs = (normals[:, :, None] * normals[:, None, :]).reshape(-1, 9)
    contrast = np.outer(spread, spread) + NORMALS_WEIGHT * (pairs.T * mesh.shares) @ pairs
    axes = _most_contrasting(contrast, _principal_axes(mesh, spread))
    axes = _signed_and_ordered(mesh, spread, _settled(mesh, contrast, axes))
    return _settled(mesh, contrast, axes)


def _principal_axes(mesh: Mesh, spread: Array) -> Array:
    variances, columns = np.linalg.eigh(spread)
    if np.ptp(variances) < UNDECIDED:
        # A regular solid has none, so its farthest corner stands in.
        corner = mesh.vertices[np.argmax(np.linalg.norm(mesh.vertices, axis=1))]
        columns = np.linalg.eigh(np.outer(corner, corner))[1]
        columns[:, 2] *= np.sign(corner @ columns[:, 2])
        columns[:, :2] = _spun(columns.T[:2], _symmetry_angle(mesh, columns.T[:2])).T
    columns[:, 1] *= np.sign(np.linalg.det(columns))
    return columns.T


def _most_contrasting(contrast: Array, axes: Array) -> Array:
    """Jacobi sweeps that maximise a fourth-order form, summed over the axes."""
    for _ in range(SWEEPS):
        angles = []
        for plane in PLANES:
            angles.append(float(np.angle(_preference(contrast, axes[plane]))) / 4)
            axes[plane] = _spun(axes[plane], angles[-1])
        if max(map(abs, angles)) < 1e-6:
            break
    return axes


def _settled(mesh: Mesh, contrast: Array, axes: Array) -> Array:
    """Spins the first pair of axes that the form leaves undecided."""
    for plane in PLANES:
        if not _preference(contrast, axes[plane]):
            axes[plane] = _spun(axes[plane], _symmetry_angle(mesh, axes[plane]))
            break
    return axes


def _preference(contrast: Array, plane: Array) -> complex:
    """How the form varies as two axes spin in their plane: a wave of four periods a turn."""
    direction = plane[0] + 1j * plane[1]
    square = np.outer(direction, direction).ravel()
    wave, projection = complex(square @ contrast @ square), (plane.T @ plane).ravel()
    return wave if abs(wave) > UNDECIDED * (projection @ contrast @ projection) else 0j


def _spun(plane: Array, angle: float) -> Array:
    cos, sin = np.cos(angle), np.sin(angle)
    spun: Array = np.array([[cos, sin], [-sin, cos]]) @ plane
    return spun


def _symmetry_angle(mesh: Mesh, plane: Array) -> float:
    """Towards a corner of a nut or a tooth of a gear: by the first moment that does not cancel."""
    points = mesh.vertices @ (plane[0] + 1j * plane[1])
    moments = zip(mesh.mean_powers(points), mesh.mean_powers(np.abs(points)), strict=True)
    for order, (moment, bound) in enumerate(islice(moments, HIGHEST_SYMMETRY), start=1):
        if abs(moment) > UNDECIDED * bound:
            return float(np.angle(moment)) / order
    return 0.0


def _signed_and_ordered(mesh: Mesh, spread: Array, axes: Array) -> Array:
    """Longest axis first and each towards its longer tail; ties go by an arbitrary fixed moment."""
    skews = AXIS_TURNS @ mesh.mean_power(mesh.vertices @ axes.T, 3)
    frames = AXIS_TURNS @ axes
    variances = np.einsum("fij,jk,fik->fi", frames, spread, frames)
    merits = 1000 * variances @ (2, 1, 0) + skews.sum(axis=1)
    tied = frames[merits > merits.max() - 0.02]
    oblique = mesh.mean_power(mesh.vertices @ (np.array([0.3, 0.5, 0.8]) @ tied).T + 0.5, 5)
    best: Array = tied[np.argmax(oblique > oblique.max() - 1e-4)]
    return best
