"""A surface as a grid of voxels."""

import numpy as np
from numpy.typing import ArrayLike

from suchlike.vectors import Array
from suchlike_model3d.features.mesh import Mesh


def voxelise(mesh: Mesh, size: int, reach: ArrayLike) -> Array:
    """(size, size, size) bool: where the surface passes, from -reach to reach on each axis."""
    from suchlike_model3d.features.kernels import mark_voxels

    grid = np.zeros((size, size, size), bool)
    mark_voxels(mesh.vertices * (size / 2 / np.asarray(reach)) + (size - 1) / 2, mesh.faces, grid)
    return grid


def voxel_centres(grid: Array) -> Array:
    """(N, 3): the set voxels, in voxels from the middle of the grid."""
    centres: Array = np.column_stack(np.unravel_index(np.flatnonzero(grid), grid.shape))
    return centres - (len(grid) - 1) / 2
