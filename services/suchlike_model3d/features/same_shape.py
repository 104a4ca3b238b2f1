"""The same shape in another file, however it was turned, scaled, cut into triangles or rounded.

Candidates come from the energy of each spherical-harmonic degree on 16 shells, which no rotation
changes (Kazhdan, Funkhouser and Rusinkiewicz 2003). One is verified if, once the two are aligned,
nearly all of either surface lies within about 1% of the other. Mirror images are not the same.
"""

import zlib
from dataclasses import dataclass
from typing import Self

import numpy as np

from suchlike.feature import Calibration, Feature
from suchlike.index import Index
from suchlike.store import Space
from suchlike.vectors import Array, Description, Matches, Rows, Vectors
from suchlike_model3d.features.mesh import Mesh
from suchlike_model3d.features.model import Model
from suchlike_model3d.features.pose import AXIS_TURNS
from suchlike_model3d.features.voxels import voxelise

SHELLS, DEGREES = 16, 9
GRID = 128
SAMPLES = 2048
THINNEST_BOX = 0.2
"""Of the longest side. Each side has `GRID` voxels, so a blade is judged finer across."""
TOLERANCE = 1.25
"""Voxels, to the nearest one's centre. An exact copy stays within 0.87."""
LEAST_SHARE = 0.99
FARTHEST = 0.16
"""A rough copy's energies lie within this distance of its original's."""
MOST_REFUSALS = 24
SEARCH_RADIUS = 3
ALIGNMENT_SAMPLES, ALIGNMENT_STEPS, TURNS_REFINED = 256, 12, 3


@dataclass(frozen=True)
class Surface:
    """A posed surface, as points on it and as voxels in a box from -reach to reach."""

    points: Array
    grid: Array
    reach: Array

    @classmethod
    def of(cls, mesh: Mesh) -> Self:
        extents = np.abs(mesh.vertices).max(axis=0)
        reach = 1.02 * extents.clip(THINNEST_BOX * extents.max())
        return cls(mesh.sample(SAMPLES), voxelise(mesh, GRID, reach), reach)

    @classmethod
    def unpacked(cls, evidence: dict[str, Rows]) -> Self:
        points, packed, reach = (evidence[kind].values[0] for kind in ("points", "grid", "reach"))
        bits = np.unpackbits(np.frombuffer(zlib.decompress(packed.tobytes()), np.uint8))
        return cls(points.astype(float), bits.view(bool).reshape(GRID, GRID, GRID), reach)

    def packed(self) -> dict[str, Rows]:
        grid = np.frombuffer(zlib.compress(np.packbits(self.grid).tobytes(), 3), np.uint8)
        arrays: dict[str, Array] = {
            "points": self.points.astype(np.float16),
            "grid": grid,
            "reach": self.reach,
        }
        return {kind: Rows.at(0, array[None]) for kind, array in arrays.items()}

    def offsets(self, points: Array, radius: int) -> Array:
        """From each point to this surface, in voxels. Infinite beyond the radius."""
        from suchlike_model3d.features.kernels import nearest_voxels

        cells = points * (GRID / 2 / self.reach) + (GRID - 1) / 2
        return np.asarray(nearest_voxels(cells, self.grid, radius) - cells)

    def share_near(self, points: Array) -> float:
        return float(np.mean(np.linalg.norm(self.offsets(points, 1), axis=1) < TOLERANCE))

    def aligning(self, points: Array, turn: Array) -> tuple[Array, Array]:
        """The matrix and shift that bring points here, by iterated closest points from `turn`."""
        matrix, shift = turn, np.zeros(3)
        for _ in range(ALIGNMENT_STEPS):
            moved = points @ matrix + shift
            offsets = self.offsets(moved, SEARCH_RADIUS)
            if (near := np.isfinite(offsets[:, 0])).mean() < 0.5:
                break
            targets = moved[near] + offsets[near] * (2 * self.reach / GRID)
            matrix, shift = _similarity(points[near], targets)
        return matrix, shift


def _similarity(points: Array, targets: Array) -> tuple[Array, Array]:
    """The scaled rotation and the shift that fit best (Umeyama 1991)."""
    spread = points - points.mean(axis=0)
    left, strengths, right = np.linalg.svd(spread.T @ targets)
    signs = np.array([1, 1, np.linalg.det(left @ right)])
    matrix = (left * signs) @ right * (strengths @ signs / (spread**2).sum())
    return matrix, targets.mean(axis=0) - points.mean(axis=0) @ matrix


def agreement(one: Surface, other: Surface) -> float:
    """The lesser of the shares of each surface that lie on the other, once aligned."""

    def shared(matrix: Array, shift: Array) -> float:
        back = (other.points - shift) @ np.linalg.inv(matrix)
        return min(other.share_near(one.points @ matrix + shift), one.share_near(back))

    few, best = one.points[:ALIGNMENT_SAMPLES], 0.0
    turns = sorted(AXIS_TURNS, key=lambda turn: -other.share_near(few @ turn))
    for turn in turns[:TURNS_REFINED]:
        if (best := max(best, shared(turn, np.zeros(3)))) >= LEAST_SHARE:
            break
        if (best := max(best, shared(*other.aligning(few, turn)))) >= LEAST_SHARE:
            break
    return best


class SameShape(Feature[Model]):
    name = "same_shape"
    reads = Model
    terms = ("model3d",)
    space = Space(SHELLS * DEGREES, "euclid")
    calibration = Calibration(near=0.33, far=0.61)
    verifies_only = True

    def extract(self, decoded: Model) -> Vectors:
        sums = decoded.harmonics(64, SHELLS, DEGREES - 1)
        energies = 2 * (np.abs(sums) ** 2).sum(axis=2) - np.abs(sums[:, :, 0]) ** 2
        row = np.sqrt(energies.ravel() / max(energies.sum(), 1e-9))
        return Vectors(row[None], np.zeros(1), Surface.of(decoded.posed).packed())

    def find(self, query: Description, index: Index, limit: int) -> Matches:
        found, surface = index.nearest(query.values, limit), Surface.unpacked(query.evidence)
        shares, refusals = np.zeros(len(found.rows)), 0
        for position in np.flatnonzero(found.distances < FARTHEST):
            if stored := index.stored(found.objects[position]):
                shares[position] = agreement(surface, Surface.unpacked(stored.vectors().evidence))
            # A library of screws has hundreds that come close, and copies are nearer than those.
            if (refusals := refusals + int(shares[position] < LEAST_SHARE)) == MOST_REFUSALS:
                break
        same, scores = shares >= LEAST_SHARE, shares * self.calibration(found.distances)
        return Matches.of(found.segments[same], scores[same], verified=True)
