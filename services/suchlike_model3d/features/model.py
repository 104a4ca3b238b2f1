"""What 3D features read. The work that they share is cached on it."""

from functools import cached_property

from suchlike.vectors import Array
from suchlike_model3d.features.mesh import Mesh
from suchlike_model3d.features.pose import centred, own_axes
from suchlike_model3d.features.voxels import voxel_centres, voxelise

REACH = 2.0
"""How far from the centre, in root mean square radii, the fixed grids extend."""


class Model:
    def __init__(self, mesh: Mesh) -> None:
        """Every triangle of `mesh` must have an area, and y should point up."""
        self.upright = centred(mesh)
        """Centred and scaled, but turned as its file has it."""
        self._voxels: dict[int, Array] = {}

    @cached_property
    def posed(self) -> Mesh:
        """On its own axes: the same however the file placed, scaled or turned it."""
        return self.upright.turned(own_axes(self.upright))

    def voxels(self, size: int) -> Array:
        """The centres of the voxels that the posed surface touches, in voxels."""
        if size not in self._voxels:
            self._voxels[size] = voxel_centres(voxelise(self.posed, size, REACH))
        return self._voxels[size]
