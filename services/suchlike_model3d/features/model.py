"""What 3D features read. The work that they share is cached on it."""

from functools import cached_property

import numpy as np

from suchlike.vectors import Array
from suchlike_model3d.features.mesh import Mesh
from suchlike_model3d.features.pose import centred, own_axes
from suchlike_model3d.features.silhouettes import Silhouette, light_field
from suchlike_model3d.features.voxels import voxel_centres, voxelise

REACH = 2.0
"""How far from the centre, in root mean square radii, the fixed grids extend."""
Z_TO_Y = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])


class Model:
    def __init__(self, mesh: Mesh, up: str = "y") -> None:
        """Every triangle of `mesh` must have an area. `up` is the likelier of "y" and "z"."""
        self.mesh, self.up = centred(mesh), up
        self._voxels: dict[int, Array] = {}

    @cached_property
    def stances(self) -> tuple[Mesh, Mesh]:
        """Stood on the file's likelier up axis and on the other one, which becomes y."""
        tipped = self.mesh.turned(Z_TO_Y)
        return (tipped, self.mesh) if self.up == "z" else (self.mesh, tipped)

    @property
    def upright(self) -> Mesh:
        return self.stances[0]

    @cached_property
    def posed(self) -> Mesh:
        """On its own axes: the same however the file placed, scaled or turned it."""
        return self.mesh.turned(own_axes(self.mesh))

    @cached_property
    def silhouettes(self) -> list[Silhouette]:
        return light_field(self.posed)

    def harmonics(self, grid: int, shells: int, degree: int) -> Array:
        """(shells, l, m) spherical harmonics of the voxelised surface, about its longest axis."""
        from suchlike_model3d.features.kernels import expand_shells

        if grid not in self._voxels:
            self._voxels[grid] = voxel_centres(voxelise(self.posed, grid, REACH))
        return expand_shells(
            np.roll(self._voxels[grid], -1, 1) * (2 * shells / grid), shells, degree
        )
