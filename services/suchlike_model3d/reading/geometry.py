"""What a reader gets out of a file."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from suchlike.api import Metadata
from suchlike.errors import TooLarge, Unreadable
from suchlike.vectors import Array

MAX_BYTES = 2 << 30
MAX_TRIANGLES = 40_000_000


@dataclass(frozen=True)
class Geometry:
    vertices: Array
    """(N, 3) floats in the file's units."""
    faces: Array = field(default_factory=lambda: np.empty((0, 3), np.int32))
    """(M, 3) int32. A point cloud has none."""
    up: Literal["y", "z"] = "y"
    """As the format declares, or else as is usual for it."""
    metadata: Metadata = field(default_factory=dict)


def check_size(triangles: int = 0, length: int = 0) -> None:
    if length > MAX_BYTES:
        raise TooLarge(f"The model holds more than {MAX_BYTES >> 30} GiB.")
    if triangles > MAX_TRIANGLES:
        raise TooLarge(f"The model has {triangles:,} triangles; the limit is {MAX_TRIANGLES:,}.")


def check_corners(corners: Array, vertices: int) -> None:
    if corners.size and not 0 <= corners.min() <= corners.max() < vertices:
        raise Unreadable("A face refers to a vertex that the file does not have.")


def from_polygons(vertices: Array, corners: Array, sides: Array) -> Geometry:
    """`corners` lists the vertices of all polygons in turn, `sides[i]` of them for polygon i."""
    from suchlike_model3d.reading.kernels import triangulate

    check_corners(corners, len(vertices))
    check_size(triangles=len(corners) - 2 * len(sides))
    points = np.ascontiguousarray(vertices, np.float64)
    return Geometry(points, triangulate(points, corners.astype(np.int32), sides.astype(np.int32)))


def cut_short(name: str) -> Unreadable:
    return Unreadable(f"The {name} file is cut short: it holds less than it announces.")
