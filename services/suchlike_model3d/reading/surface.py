"""Whatever a file holds, as a clean surface of bounded size."""

import numpy as np

from suchlike.errors import Unreadable
from suchlike.vectors import Array
from suchlike_model3d.features.mesh import Mesh
from suchlike_model3d.features.pose import centred
from suchlike_model3d.reading.geometry import Geometry

CELL_BITS = 21
DETAILED_ENOUGH = 400_000
"""Triangles. Larger meshes are thinned, which no descriptor or thumbnail is fine enough to see."""
FARTHEST_PART = 12
"""Root mean square radii. Less than 1% of any surface can lie beyond."""
CHUNK = 1 << 18
CLOUD_POINTS = 30_000
NEIGHBOURS = 10


def welded(geometry: Geometry) -> Mesh:
    """Without repeated, unused or non-finite vertices, and without collapsed faces."""
    mesh = Mesh(geometry.vertices, geometry.faces)
    finite = np.asarray(np.isfinite(mesh.vertices).all(axis=1))
    if len(mesh.faces):
        mesh = mesh.keeping(np.asarray(finite[mesh.faces].all(axis=1)))
    else:
        mesh = Mesh(mesh.vertices[finite], mesh.faces)
    if not len(mesh.vertices):
        raise Unreadable("The file holds no triangles or points.")
    return _clustered(mesh, 0.0)


def is_watertight(mesh: Mesh) -> bool:
    """Whether every edge of a welded mesh joins two faces, or more pairs where bodies touch."""
    others = np.roll(mesh.faces, 1, axis=1)
    edges = np.minimum(mesh.faces, others).ravel().astype(np.int64) << 32
    edges |= np.maximum(mesh.faces, others).ravel()
    edges.sort()
    return len(edges) > 0 and np.array_equal(edges[::2], edges[1::2])


def surface_of(mesh: Mesh) -> Mesh:
    """Triangles that all have an area, near the origin and about 1 across."""
    size = float(np.ptp(mesh.vertices, axis=0).max())
    if not 0 < size < np.inf:
        raise Unreadable("The model has no size: all of its points coincide.")
    mesh = Mesh((mesh.vertices - mesh.vertices[0]) / size, mesh.faces)
    mesh = thinned(mesh, DETAILED_ENOUGH) if len(mesh.faces) else _patches(mesh.vertices)
    solid = mesh.areas > 1e-14
    if not solid.any():
        raise Unreadable("The model has no surface: all of its triangles are lines.")
    return _without_strays(mesh if solid.all() else mesh.keeping(solid))


def thinned(mesh: Mesh, triangles: int) -> Mesh:
    """With about that many triangles, if it has more."""
    if len(mesh.faces) <= triangles:
        return mesh
    starts = range(0, len(mesh.faces), CHUNK)
    area = sum(Mesh(mesh.vertices, mesh.faces[at : at + CHUNK]).areas.sum() for at in starts)
    return _clustered(mesh, np.sqrt(3 * area / triangles))


def _without_strays(mesh: Mesh) -> Mesh:
    """A speck far off, as scans and careless exports have, would shrink the model in every view."""
    radii = np.linalg.norm(centred(mesh).vertices, axis=1)
    near = np.asarray((radii < FARTHEST_PART)[mesh.faces].any(axis=1))
    return mesh if near.all() else mesh.keeping(near)


def _clustered(mesh: Mesh, cell: float) -> Mesh:
    """Joins the vertices in each cell of a grid (Rossignac and Borrel 1993)."""
    low = mesh.vertices.min(axis=0).astype(float)
    cell = max(cell, (mesh.vertices.max(axis=0) - low).max() / (2**CELL_BITS - 2), 1e-300)
    keys = np.zeros(len(mesh.vertices), np.int64)
    for axis in range(3):
        keys <<= CELL_BITS
        keys |= ((mesh.vertices[:, axis] - low[axis]) / cell + 0.5).astype(np.int64)
    order = np.argsort(keys)
    keys.sort()
    clusters = np.zeros(len(keys), np.int32)
    clusters[order[1:]] = np.cumsum(keys[1:] != keys[:-1], dtype=np.int32)
    del keys, order
    sums = np.column_stack([np.bincount(clusters, column) for column in mesh.vertices.T])
    faces = clusters[mesh.faces]
    whole = (faces != np.roll(faces, 1, axis=1)).all(axis=1)
    return Mesh(sums / np.bincount(clusters)[:, None], faces[whole])


def _patches(points: Array) -> Mesh:
    """A small square at each point, along its neighbours and large enough to close the gaps."""
    from scipy.spatial import KDTree

    points = np.random.default_rng(0).permutation(points)[:CLOUD_POINTS]
    count = min(NEIGHBOURS + 1, len(points))
    distances, nearest = KDTree(points).query(points, count)
    around = points[nearest] - points[nearest].mean(axis=1, keepdims=True)
    tangents = np.linalg.eigh(around.transpose(0, 2, 1) @ around)[1][:, :, 1:]
    # A stray point is far from all others, and must not outweigh them.
    reach = 0.8 * np.minimum(distances[:, -1], 2 * np.median(distances[:, -1]))
    square = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
    corners = points[:, None] + reach[:, None, None] * (square @ tangents.transpose(0, 2, 1))
    faces = 4 * np.arange(len(points))[:, None, None] + np.array([[0, 1, 2], [0, 2, 3]])
    return Mesh(corners.reshape(-1, 3), faces.reshape(-1, 3).astype(np.int32))
