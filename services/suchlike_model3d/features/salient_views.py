"""Salient local visual features (generative paper, 5, after Ohbuchi and others, 2008).

SIFT finds features in 42 range images, seen from the corners of a once subdivided icosahedron. The
vector is the share of them that is nearest to each of 1,024 words. A class has a Laplacian kernel
density on the L1 distance: equation 4 calls that distance itself a similarity.
"""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import combinations, product

import numpy as np

from suchlike.clusters import nearest_centres
from suchlike.feature import Calibration
from suchlike.store import Space
from suchlike.vectors import Array, Vectors
from suchlike_model3d.features.density import Density, class_prior, kernel_distance
from suchlike_model3d.features.mesh import Mesh
from suchlike_model3d.features.model import Model
from suchlike_model3d.features.rendering import camera, render

SIDE, MARGIN = 96, 1.1
FAINTEST, LONGEST, BLUR = 0.01, 15, 1.1
"""SIFT's contrast and edge thresholds and first blur. Range images are smooth, and these small."""
WORDS = 1024
SIGMA = 0.02


@cache
def cameras() -> list[Array]:
    golden = (1 + 5**0.5) / 2
    signs = product((1, -1), (1, -1), range(3))
    corners = [np.roll((0, one, other * golden), shift) for one, other, shift in signs]
    edges = [one + other for one, other in combinations(corners, 2) if one @ other > 1]
    # SIFT ignores a picture's rotation, so any direction that no camera looks along may be up.
    return [camera(position, (0.13, 0.21, 1)) for position in corners + edges]


def range_images(mesh: Mesh) -> Iterator[Array]:
    """(SIDE, SIDE) uint8: the nearer the brighter, on black."""
    import cv2

    centre = (mesh.vertices.min(axis=0) + mesh.vertices.max(axis=0)) / 2
    mesh = Mesh(mesh.vertices - centre, mesh.faces)
    reach = MARGIN * np.linalg.norm(mesh.vertices, axis=1).max()
    for axes in cameras():
        depth = render(mesh, axes, 2 * SIDE, reach).depth
        grey = (255 * (0.5 - MARGIN * depth / len(depth))).clip(0, 255).astype(np.uint8)
        yield cv2.resize(grey, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def descriptors(mesh: Mesh) -> Array:
    """Rows of 128 from all views, as RootSIFT (Arandjelovic and Zisserman, 2012)."""
    import cv2

    sift = cv2.SIFT.create(0, 3, FAINTEST, LONGEST, BLUR, enable_precise_upscale=True)
    found = (sift.detectAndCompute(image, None) for image in range_images(mesh))
    rows = np.vstack([np.empty((0, 128), np.float32), *(rows for points, rows in found if points)])
    return np.asarray(np.sqrt(rows / rows.sum(axis=1, keepdims=True).clip(1)))


class SalientViews(Density):
    name = "salientviews"
    reads = Model
    terms = ("model3d", "class")
    space = Space(WORDS, "manhattan")
    density_calibrations: Mapping[str, Calibration] = {
        "model3d": Calibration(near=1.06, far=1.54),
        "class": Calibration(near=1.0, far=1.5),
    }

    def extract(self, decoded: Model) -> Vectors | None:
        if not len(rows := descriptors(decoded.posed)):
            return None
        words = nearest_centres(rows, class_prior(self.name))
        return Vectors.at(0, [np.bincount(words, minlength=WORDS) / len(rows)])

    def distances(self, rows: Array, samples: Array) -> Array:
        manhattan = np.column_stack([np.abs(rows - sample).sum(axis=1) for sample in samples])
        return kernel_distance(manhattan, SIGMA)
