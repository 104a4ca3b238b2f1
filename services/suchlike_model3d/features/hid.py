"""Histograms of inverted distances (generative paper, 4).

A posed model is voxelised, and each voxel gets max(1 - d / cut, 0) for its distance d to the
surface (equation 1). Each cubic cell has a histogram of those. A class has a Gaussian density for
each cell (2), and a model's likelihood is their product (3), here a mean of logarithms.

Like things often get their axes in another order or sense. That only shuffles the cells, so samples
and models are first brought into the best of the 48 arrangements.
"""

from collections.abc import Mapping
from functools import cache

import numpy as np

from suchlike.clusters import closeness
from suchlike.feature import Calibration
from suchlike.store import Space
from suchlike.vectors import Array, Vectors
from suchlike_model3d.features.density import Density, distinct, kernel_distance, typical
from suchlike_model3d.features.mesh import Mesh
from suchlike_model3d.features.model import Model
from suchlike_model3d.features.pose import AXIS_MAPS
from suchlike_model3d.features.voxels import voxelise

GRID, CELLS, BINS, CUT, SIGMA = 48, 8, 4, 12, 0.05
"""The paper's R, p, k, cut (in voxels) and sigma, to which it gives no values."""
FILL, STRETCH = 0.92, 0.7
"""The longest side spans this much of the grid. A stretch of 1 would make the others as long."""
STRAY_SHARE = 0.002
"""Of the surface may lie beyond each side of the box, so that an aerial does not set its size."""
WHOLE = 255
"""A histogram's sum, as stored."""
EXACTLY_RANKED = 256
"""Models that are further from the samples than this many others go by the nearest sample alone.

Tags are judged in batches of no more, so they do not depend on the batch."""


def boxed(mesh: Mesh) -> Mesh:
    """Within -1 to 1. Unlike its centre of gravity, a model's box ignores what is inside it."""
    low, high = np.quantile(mesh.sample(16_000), (STRAY_SHARE, 1 - STRAY_SHARE), axis=0)
    longest = (high - low).max()
    reach = longest / 2 / FILL * ((high - low) / longest + 0.01) ** STRETCH
    return Mesh((mesh.vertices - (low + high) / 2) / reach, mesh.faces)


def histograms(mesh: Mesh) -> Array:
    """(cells, bins) for a posed mesh. A value is shared between its two nearest bins."""
    from suchlike_model3d.features.kernels import cell_counts, squared_distances

    squares = squared_distances(voxelise(boxed(mesh), GRID, 1), CUT)
    inverted = 1 - np.sqrt(np.arange(CUT**2 + 1)) / CUT
    shares = (1 - np.abs(inverted[:, None] * (BINS - 1) - np.arange(BINS))).clip(0)
    return np.asarray(cell_counts(squares, CELLS, len(inverted)) @ shares / (GRID // CELLS) ** 3)


@cache
def arrangements() -> Array:
    """(48, cells): how each way to reorder and flip the axes shuffles the cells."""
    middle, shape = (CELLS - 1) / 2, (CELLS,) * 3
    moved = (np.indices(shape).reshape(3, -1).T - middle) @ AXIS_MAPS + middle
    return np.asarray(np.ravel_multi_index(np.moveaxis(np.rint(moved).astype(int), 2, 0), shape))


def nearness(cells: Array) -> Array:
    """Each cell's mean inverted distance."""
    return np.asarray(cells @ np.linspace(0, 1, BINS, dtype=np.float32))


def lined_up(samples: Array) -> Array:
    """Each sample in the arrangement that is nearest to one of those before it."""
    lined, outlines = samples.copy(), nearness(samples)
    for row in range(1, len(samples)):
        best = closeness(outlines[:row], outlines[row, arrangements()])
        best -= (outlines[:row] ** 2).sum(axis=1, keepdims=True) / 2
        order = arrangements()[best.max(axis=0).argmax()]
        lined[row], outlines[row] = samples[row, order], outlines[row, order]
    return lined


class Hid(Density):
    name = "hid"
    reads = Model
    terms = ("model3d", "class")
    space = Space(CELLS**3 * BINS, "euclid", "uint8")
    least_candidates = 200
    density_calibrations: Mapping[str, Calibration] = {
        "model3d": Calibration(near=0.2, far=0.47),
        "class": Calibration(near=0.024, far=0.19),
    }

    def extract(self, decoded: Model) -> Vectors:
        shares = histograms(decoded.posed).reshape(1, -1)
        return Vectors.at(0, np.rint(WHOLE * shares).astype(np.uint8))

    def lookups(self, samples: Array) -> Array:
        known = lined_up(samples.reshape(len(samples), -1, BINS))
        centres = typical(known.reshape(samples.shape), 2).reshape(-1, CELLS**3, BINS)
        shuffled = np.rint(centres[:, arrangements()]).reshape(-1, self.space.size)
        return distinct(shuffled, np.tile(known.mean(axis=(0, 1)), CELLS**3))

    def distances(self, rows: Array, samples: Array) -> Array:
        known = lined_up(samples.reshape(len(samples), -1, BINS) / WHOLE)
        cells = rows.reshape(len(rows), -1, BINS) / WHOLE
        poses = nearness(known)[:, np.argsort(arrangements())].reshape(-1, CELLS**3)
        nearest, order = np.divmod(closeness(nearness(cells), poses).argmax(axis=1), len(AXIS_MAPS))
        cells = cells[np.arange(len(cells))[:, None], arrangements()[order]]

        distances: Array = ((cells - known[nearest]) ** 2).sum(axis=2).mean(axis=1)
        close = np.argsort(distances)[:EXACTLY_RANKED]
        distances += 2 * SIGMA**2 * np.log(len(known))
        distances[close] = _by_cell(cells[close], known)
        return distances


def _by_cell(cells: Array, known: Array) -> Array:
    """Equations 2 and 3, a slab of cells at a time to stay in the processor's cache."""
    slabs = (np.split(part.transpose(1, 0, 2), CELLS**2) for part in (cells, known))
    total = np.zeros(len(cells))
    for models, samples in zip(*slabs, strict=True):
        squares = (samples**2).sum(axis=2)[..., None] - 2 * samples @ models.transpose(0, 2, 1)
        total += kernel_distance(squares.transpose(0, 2, 1), 2 * SIGMA**2).sum(axis=0)
    return np.asarray((total + (cells**2).sum(axis=(1, 2))) / CELLS**3)
