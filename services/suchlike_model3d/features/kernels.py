"""The compiled inner loops. Import this where it is first used: numba is slow to load."""

import math

import numpy as np
from numba import njit

from suchlike.vectors import Array

REACH = 0.501
"""Half a voxel and a little, so that rounding does not pick a side for a face between two."""


@njit(cache=True, error_model="numpy")
def mark_voxels(points: Array, faces: Array, grid: Array) -> None:
    """Sets each voxel that a triangle touches. Voxel centres lie at whole coordinates.

    The overlap test is that of Schwarz and Seidel (2010): the triangle's plane, and its edges as
    seen along each axis. Only the columns along the normal's largest part are walked.
    """
    last = grid.shape[0] - 1
    normal, edges = np.empty(3), np.empty((3, 3, 3))
    low, high, cell = np.empty(3, np.int64), np.empty(3, np.int64), np.empty(3, np.int64)
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        w = 0
        for axis in range(3):
            u, v = (axis + 1) % 3, (axis + 2) % 3
            normal[axis] = (points[b, u] - points[a, u]) * (points[c, v] - points[a, v]) - (
                points[b, v] - points[a, v]
            ) * (points[c, u] - points[a, u])
            if abs(normal[axis]) > abs(normal[w]):
                w = axis
            along = points[a, axis], points[b, axis], points[c, axis]
            low[axis] = max(math.ceil(min(along) - REACH), 0)
            high[axis] = min(math.floor(max(along) + REACH), last)
            side = 1.0 if normal[axis] >= 0 else -1.0
            for edge in range(3):
                p, q = faces[face, edge], faces[face, (edge + 1) % 3]
                du, dv = side * (points[p, v] - points[q, v]), side * (points[q, u] - points[p, u])
                slack = REACH * (abs(du) + abs(dv)) - du * points[p, u] - dv * points[p, v]
                edges[axis, edge, 0], edges[axis, edge, 1], edges[axis, edge, 2] = du, dv, slack
        if normal[w] == 0:
            continue
        u, v = (w + 1) % 3, (w + 2) % 3
        slope_u, slope_v = -normal[u] / normal[w], -normal[v] / normal[w]
        thickness = REACH * (1 + abs(slope_u) + abs(slope_v))
        for i in range(low[u], high[u] + 1):
            for j in range(low[v], high[v] + 1):
                cell[u], cell[v] = i, j
                if not _within_edges(edges, w, cell):
                    continue
                level = points[a, w] + slope_u * (i - points[a, u]) + slope_v * (j - points[a, v])
                first = max(math.ceil(level - thickness), low[w])
                for k in range(first, min(math.floor(level + thickness), high[w]) + 1):
                    cell[w] = k
                    if _within_edges(edges, u, cell) and _within_edges(edges, v, cell):
                        grid[cell[0], cell[1], cell[2]] = True


@njit(cache=True, inline="always")
def _within_edges(edges: Array, axis: int, cell: Array) -> bool:
    u, v = cell[(axis + 1) % 3], cell[(axis + 2) % 3]
    inside = True
    for edge in range(3):
        inside &= edges[axis, edge, 0] * u + edges[axis, edge, 1] * v + edges[axis, edge, 2] >= 0
    return inside


@njit(cache=True, error_model="numpy")
def draw_triangles(points: Array, faces: Array, light: Array, depth: Array, lit: Array) -> None:
    """Scan-converts triangles given as (column, row, depth), with pixel centres at whole numbers.

    Where a triangle is nearest so far, `lit` gets the cosine of `light` to its visible side.
    """
    last = depth.shape[0] - 1
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        if points[a, 1] > points[b, 1]:
            a, b = b, a
        if points[b, 1] > points[c, 1]:
            b, c = c, b
        if points[a, 1] > points[b, 1]:
            a, b = b, a
        ax, ay, az = points[a, 0], points[a, 1], points[a, 2]
        top, bottom = max(math.ceil(ay), 0), min(math.ceil(points[c, 1]) - 1, last)
        if top > bottom:
            continue
        bx, by, bz = points[b, 0] - ax, points[b, 1] - ay, points[b, 2] - az
        cx, cy, cz = points[c, 0] - ax, points[c, 1] - ay, points[c, 2] - az
        area = bx * cy - by * cx
        if abs(area) < 1e-9:
            continue
        slope_x, slope_y = (bz * cy - by * cz) / area, (bx * cz - bz * cx) / area
        cosine = (slope_x * light[0] + slope_y * light[1] - light[2]) / math.sqrt(
            slope_x * slope_x + slope_y * slope_y + 1
        )
        for row in range(top, bottom + 1):
            y = row - ay
            long = cx * y / cy
            short = bx * y / by if y < by else bx + (cx - bx) * (y - by) / (cy - by)
            left = max(math.ceil(ax + min(long, short)), 0)
            right = min(math.floor(ax + max(long, short)), last)
            for column in range(left, right + 1):
                z = az + slope_x * (column - ax) + slope_y * y
                if z < depth[row, column]:
                    depth[row, column], lit[row, column] = z, cosine


@njit(cache=True, error_model="numpy", fastmath=True)
def expand_shells(points: Array, shells: int, degree: int) -> Array:
    """(shells, l, m) sums of the spherical harmonics, m >= 0, over points shared between shells.

    Shell s has radius s + 1. The orthonormal Legendre functions come from their recurrence in l.
    """
    size = degree + 1
    rise, fall, diagonal = np.zeros((size, size)), np.zeros((size, size)), np.ones(size)
    for m in range(size):
        diagonal[m] = math.sqrt((2 * m + 3) / (2 * m + 2))
        for n in range(m + 1, size):
            rise[m, n] = math.sqrt((4 * n * n - 1) / (n * n - m * m))
            fall[m, n] = 1 / rise[m, n - 1] if n > m + 1 else 0.0
    sums = np.zeros((shells + 2, size, size), np.complex128)
    for point in range(len(points)):
        x, y, z = points[point, 0], points[point, 1], points[point, 2]
        radius = max(math.sqrt(x * x + y * y + z * z), 1e-9)
        inner = int(radius)
        if inner > shells:
            continue
        outward, around, height = radius - inner, complex(x, y) / radius, z / radius
        sectoral = 1 + 0j
        for m in range(size):
            before, legendre = 0.0, 1.0
            for n in range(m, size):
                if n > m:
                    before, legendre = (
                        legendre,
                        rise[m, n] * (height * legendre - fall[m, n] * before),
                    )
                sums[inner, n, m] += sectoral * (legendre * (1 - outward))
                sums[inner + 1, n, m] += sectoral * (legendre * outward)
            sectoral *= around * diagonal[m]
    return sums[1:-1]


@njit(cache=True)
def nearest_voxels(points: Array, grid: Array, radius: int) -> Array:
    """For each point, the nearest set voxel in a cube around it, or infinities if there is none."""
    nearest, last = np.full(points.shape, np.inf), len(grid) - 1
    for point in range(len(points)):
        x, y, z = points[point, 0], points[point, 1], points[point, 2]
        least = np.inf
        for i in range(max(round(x) - radius, 0), min(round(x) + radius, last) + 1):
            for j in range(max(round(y) - radius, 0), min(round(y) + radius, last) + 1):
                for k in range(max(round(z) - radius, 0), min(round(z) + radius, last) + 1):
                    far = (i - x) ** 2 + (j - y) ** 2 + (k - z) ** 2
                    if grid[i, j, k] and far < least:
                        least = far
                        nearest[point, 0], nearest[point, 1], nearest[point, 2] = i, j, k
    return nearest


@njit(cache=True)
def squared_distances(surface: Array, cut: int) -> Array:
    """From each voxel to the nearest set one, exactly, up to `cut` squared. One pass an axis."""
    size = len(surface)
    squares = np.where(surface, np.int16(0), np.int16(cut * cut))
    for _ in range(3):
        planes = squares.reshape(size, size * size)
        least = planes.copy()
        for here in range(size):
            target = least[here]
            for there in range(max(here - cut + 1, 0), min(here + cut, size)):
                source, step = planes[there], np.int16((here - there) ** 2)
                for place in range(size * size):
                    target[place] = min(target[place], np.int16(source[place] + step))
        squares = np.ascontiguousarray(least.T).reshape(size, size, size)
    return squares


@njit(cache=True)
def cell_counts(grid: Array, cells: int, values: int) -> Array:
    """(cells ** 3, values): how often each value occurs in each cubic cell of a grid."""
    side, counts = len(grid) // cells, np.zeros((cells, cells, cells, values), np.float32)
    for i in range(len(grid)):
        for j in range(len(grid)):
            for k in range(len(grid)):
                counts[i // side, j // side, k // side, grid[i, j, k]] += 1
    return counts.reshape(-1, values)
