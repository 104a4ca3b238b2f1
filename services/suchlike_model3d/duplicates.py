"""Duplicate models: `same_shape` proposes them, and every part of the originals must agree.

A search verifies a shape on 99% of 2,048 points, which passes another engraving, one more small
hole or a slightly longer bolt.
"""

import math
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from suchlike.duplicates import MOST_SUSPECTS, CopyCheck, Flaws, Suspect
from suchlike.feature_files import StoredFeature
from suchlike.index import Index
from suchlike.vectors import Array
from suchlike_model3d.features.mesh import Mesh
from suchlike_model3d.features.pose import AXIS_TURNS
from suchlike_model3d.features.same_shape import FARTHEST, SameShape, Surface
from suchlike_model3d.reading import gltf, read_model

FEW, MANY = 256, 40_000
"""Points that align two surfaces, and that judge them."""
PROMISING, TURNS_REFINED = 0.9, 3
LEAST_SHARE = 0.9998
MOST_STRETCH = 0.01
"""Of a side of the bounding box, or of a tenth of the longest."""
BARE_FORMATS = ("stl", "off", "xyz")
"""They hold no materials, parts or units."""


class SuspectModel(Suspect):
    @cached_property
    def surface(self) -> Surface:
        return Surface.unpacked(self.stored.vectors().evidence)

    @cached_property
    def mesh(self) -> Mesh:
        """Posed as `surface` is."""
        with self.opened() as source:
            return read_model(source)[0].posed

    @cached_property
    def points(self) -> Array:
        return self.mesh.sample(MANY)

    @cached_property
    def paint(self) -> set[str]:
        """A glTF's colours, and what tells its textures apart."""
        if self.metadata.get("format") not in ("gltf", "glb"):
            return set()
        with self.opened() as source:
            header = gltf.read_header(source.path)
        surfaces = (each.get("pbrMetallicRoughness", {}) for each in header.get("materials", []))
        colours = (each["baseColorFactor"] for each in surfaces if "baseColorFactor" in each)
        textures = (
            image.get("uri") or header["bufferViews"][image["bufferView"]]["byteLength"]
            for image in header.get("images", [])
        )
        return {*(str(np.round(colour, 2)) for colour in colours), *map(str, textures)}


class ModelCopies(CopyCheck[SuspectModel]):
    feature = SameShape()
    suspect = SuspectModel

    def suspects(self, number: int, stored: StoredFeature, index: Index) -> Iterable[int]:
        found = index.nearest(stored.rows().values, MOST_SUSPECTS + 1)
        return list(found.objects[found.distances < FARTHEST].tolist())

    def compare(self, one: SuspectModel, other: SuspectModel) -> Flaws | None:
        if not any(_coincide(one, other, *placing) for placing in _placings(one, other)):
            return None
        if one.paint and other.paint and one.paint != other.paint:
            return None
        sizes = [
            sorted(map(each.number, ("width", "height", "depth")))[-1] for each in (one, other)
        ]
        # Turning alone changes the longest side by no more than this.
        rescaled = {"rescaled"} if max(sizes) > math.sqrt(3) * min(sizes) else set()
        return rescaled, rescaled

    def quality(self, suspect: SuspectModel) -> float:
        """By detail, of which cutting flat triangles finer adds none, and then by the format."""
        faces = len(suspect.mesh.faces)
        thinned = max(suspect.number("triangles") / faces, 1)
        detail = math.log2((1 + _corners(suspect.mesh)) * thinned**0.5 / faces**0.1)
        rich = suspect.metadata.get("format") not in BARE_FORMATS
        return detail + 0.02 * rich + 0.2 * bool(suspect.paint)


def _placings(one: SuspectModel, other: SuspectModel) -> Iterable[tuple[Array, Array]]:
    """The matrices and shifts that may bring one onto the other, by the stored surfaces alone."""
    few, surface = one.surface.points[:FEW], other.surface
    shares = np.array([surface.share_near(few @ turn) for turn in AXIS_TURNS])
    order = np.argsort(-shares, kind="stable")
    # Of a nearly symmetric shape, any turn may be the one that fits its small marks.
    close = order[shares[order] > PROMISING]
    yield from ((turn, np.zeros(3)) for turn in AXIS_TURNS[close])
    for turn in AXIS_TURNS[order[:TURNS_REFINED]]:
        yield surface.aligning(few, turn)


def _coincide(one: SuspectModel, other: SuspectModel, matrix: Array, shift: Array) -> bool:
    def shared(ours: Array, theirs: Array) -> float:
        back = (theirs - shift) @ np.linalg.inv(matrix)
        return min(other.surface.share_near(ours @ matrix + shift), one.surface.share_near(back))

    if shared(one.surface.points, other.surface.points) < 0.998:
        return False
    sides = np.ptp(other.mesh.vertices, axis=0)
    stretch = np.abs(np.ptp(one.mesh.vertices @ matrix, axis=0) - sides)
    if (stretch > MOST_STRETCH * sides.clip(sides.max() / 10)).any():
        return False
    return shared(one.points, other.points) >= LEAST_SHARE


def _corners(mesh: Mesh) -> float:
    """The vertices at which the surface bends, each by the root of its angle defect."""
    edges = np.roll(mesh.corners, -1, axis=0) - mesh.corners
    products = -(edges * np.roll(edges, 1, axis=0)).sum(axis=2)
    turns = np.bincount(mesh.faces.T.ravel(), np.arctan2(2 * mesh.areas, products).ravel())
    # A vertex within a flat face adds up to two half turns, and one on a straight rim to one.
    return float(np.sqrt(np.abs((turns + np.pi / 2) % np.pi - np.pi / 2)).sum())
