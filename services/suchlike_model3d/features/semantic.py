"""What a model shows: the mean SigLIP embedding of a few views, for words, photos and sketches.

SigLIP knows things best the right way up. Files have either y or z up, and often not the one that
their format suggests, so both are tried. One view is a line drawing, which draws sketches nearer.
A query makes do with the upright portrait, which finds nearly as much in half the time.
"""

from collections.abc import Iterable, Mapping

import numpy as np

from suchlike.feature import Calibration
from suchlike.feature_files import StoredFeature
from suchlike.vectors import Array, Vectors
from suchlike_image.features import siglip
from suchlike_image.features.semantic import Semantic
from suchlike_model3d.features.mesh import Mesh
from suchlike_model3d.features.model import Model
from suchlike_model3d.features.priors import prior
from suchlike_model3d.features.rendering import orbiting, outlined, shaded

BENEFIT_OF_DOUBT = 0.03
"""How much more upright the other stance must look to overrule the format's."""
TIPPED_WEIGHT = 0.5


def cameras(mesh: Mesh) -> tuple[Array, Array, Array]:
    """Obliquely from the front and from behind, and square on to the broad side."""
    across, up, along = np.diag(mesh.second_moments())
    front, back, side = (60, 290, 85) if along > 1.3 * across else (30, 160, 5)
    lies_flat = up < 0.3 * min(across, along)
    return orbiting(front, 20), orbiting(back, 12), orbiting(side, 55 if lies_flat else 8)


def embed_portraits(model: Model) -> Array:
    """One view of each stance."""
    return _embedded(shaded(mesh, cameras(mesh)[0], siglip.SIDE) for mesh in model.stances)


def _more_upright(portraits: Array) -> int:
    return int(np.argmax(portraits @ prior("semantic_upright") + (BENEFIT_OF_DOUBT, 0)))


def _embedded(greys: Iterable[Array]) -> Array:
    pictures = (np.dstack([grey] * 3) for grey in greys)
    return siglip.embed_pictures(pictures, siglip.PLAIN_GROUND_MERGES)


class ModelSemantic(Semantic):
    reads = Model
    terms = ("image", "sketch", "text", "model3d")
    calibration = Calibration(near=0.6, far=0.76)
    calibrations: Mapping[str, Calibration] = {
        "sketch": Calibration(near=0.817, far=0.97),
        "text": Calibration(near=0.9, far=1.0),
        "model3d": Calibration(near=0.15, far=0.28),
    }

    def anticipate(self, term: str) -> None:
        if term != "class":  # It brings its own vectors.
            super().anticipate(term)

    def extract(self, decoded: Model) -> Vectors:
        portraits = embed_portraits(decoded)
        best = _more_upright(portraits)
        mesh = decoded.stances[best]
        _, back, side = cameras(mesh)
        more = _embedded([shaded(mesh, back, siglip.SIDE), outlined(mesh, side, siglip.SIDE)])
        total = portraits[best] + TIPPED_WEIGHT * portraits[1 - best] + more.sum(axis=0)
        return Vectors.at(0, siglip.unit(total[None]))

    def describe(self, decoded: object, term: str) -> Vectors | None:
        if isinstance(decoded, Model):
            portraits = embed_portraits(decoded)
            return Vectors.at(0, portraits[[_more_upright(portraits)]])
        return super().describe(decoded, term)

    def recall(self, stored: StoredFeature, start: float, end: float) -> Vectors:
        """As it is stored, without the centring that suits a photo."""
        return stored.vectors(start, end)
