"""Which way is up, for thumbnails and `semantic`."""

import numpy as np

from suchlike_model3d.features.mesh import Mesh

Z_TO_Y = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])


def stood_up(mesh: Mesh, declared: str | None, format_name: str) -> Mesh:
    """With y up."""
    up = declared or ("z" if format_name in ("stl", "xyz") else "y")
    return mesh.turned(Z_TO_Y) if up == "z" else mesh
