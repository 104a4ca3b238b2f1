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
from suchlike_model3d.features.model import Model
from suchlike_model3d.features.pose import AXIS_TURNS
from suchlike_model3d.features.same_shape import FARTHEST, SameShape, Surface
from suchlike_model3d.finish import ANIMATION, Finish, finish_of
from suchlike_model3d.reading import read_model

FEW, MANY = 256, 40_000
"""Points that align two surfaces, and that judge them."""
PROMISING, TURNS_REFINED = 0.9, 3
LEAST_SHARE = 0.9998
MOST_STRETCH = 0.01
"""Of a side of the bounding box, or of a tenth of the longest."""
EXACT, ROUNDED, SAME_SIZE = 2e-5, 6e-4, 2e-3
"""Shares of the size: that 32-bit floats lose, that rounding may, and that is no rescaling."""
SAME_UNITS = 0.1
RINGS = 8
COARSE_GRID = 1e-4
"""Of the size."""
WIDER_GRID, FEWER_TRIANGLES = 2, 4
"""Times, from which a copy is rounded or coarser."""
BARE_FORMATS = ("stl", "off", "xyz")
"""They hold no materials, parts or units."""


class SuspectModel(Suspect):
    @cached_property
    def surface(self) -> Surface:
        return Surface.unpacked(self.stored.vectors().evidence)

    @cached_property
    def model(self) -> Model:
        with self.opened() as source:
            return read_model(source)[0]

    @property
    def mesh(self) -> Mesh:
        """Posed as `surface` is."""
        return self.model.posed

    @cached_property
    def points(self) -> Array:
        return self.mesh.sample(MANY)

    @property
    def sides(self) -> Array:
        return np.array([self.number(side) for side in ("width", "height", "depth")])

    @cached_property
    def radius(self) -> float:
        """The surface's root mean square radius, in the file's units."""
        return float(self.sides.max() / np.ptp(self.model.mesh.vertices, axis=0).max())

    @cached_property
    def offsets(self) -> Array:
        """Of the vertices from their mean, in the file's frame and units."""
        vertices = self.model.mesh.vertices
        return np.asarray(self.radius * (vertices - vertices.mean(axis=0)))

    @cached_property
    def radii(self) -> Array:
        return np.sort(np.linalg.norm(self.offsets, axis=1))

    @cached_property
    def measures(self) -> Array:
        """Lengths that no turn or order of the vertices changes, and noise hardly does."""
        count = len(self.radii)
        rings = [ring.mean() for ring in np.array_split(self.radii, min(RINGS, count))]
        return np.append(rings, np.linalg.svd(self.offsets, compute_uv=False) / math.sqrt(count))

    @property
    def is_regular(self) -> bool:
        """Whether the vertices lie on a few exact spheres, which rounding would have spoilt."""
        steps = np.diff(self.radii) > EXACT / 10 * self.sides.max()
        return bool(np.count_nonzero(steps) < min(RINGS, len(self.radii) / RINGS - 1))

    @cached_property
    def grid(self) -> float:
        """The least difference between two coordinates, as a share of the size."""
        steps = np.diff(np.sort(self.offsets, axis=0), axis=0) / self.sides.max()
        return float(steps[steps > EXACT / 10].min())

    @cached_property
    def integrals(self) -> Array:
        """Of the surface. Placing it or cutting it finer changes none, while rounding does."""
        mesh = self.model.mesh
        return np.append(np.linalg.eigvalsh(mesh.second_moments()), np.log(mesh.areas.sum()))

    @property
    def proportions(self) -> Array:
        """Of its box, whatever the units and whichever axis is up."""
        return np.asarray(np.sort(self.sides) / self.sides.max())

    @property
    def tilt(self) -> float:
        """In bits: how much larger its box is on the file's axes than on its own."""
        filed, own = (np.ptp(mesh.vertices, axis=0).sum() for mesh in (self.model.mesh, self.mesh))
        return math.log2(filed / own)

    @cached_property
    def detail(self) -> float:
        """In bits. Cutting flat triangles finer adds none."""
        faces = len(self.mesh.faces)
        thinned = max(self.number("triangles") / faces, 1)
        return math.log2((1 + _corners(self.mesh)) * thinned**0.5 / faces**0.1)

    @cached_property
    def finish(self) -> Finish:
        with self.opened() as source:
            return finish_of(source, str(self.metadata["format"]))

    @property
    def paints(self) -> set[str]:
        return self.finish.keys() - {ANIMATION}


class ModelCopies(CopyCheck[SuspectModel]):
    feature = SameShape()
    suspect = SuspectModel

    def suspects(self, number: int, stored: StoredFeature, index: Index) -> Iterable[int]:
        found = index.nearest(stored.rows().values, MOST_SUSPECTS + 1)
        return list(found.objects[found.distances < FARTHEST].tolist())

    def compare(self, one: SuspectModel, other: SuspectModel) -> Flaws | None:
        if not any(_coincide(one, other, *placing) for placing in _placings(one, other)):
            return None
        shared = one.finish.keys() & other.finish.keys()
        if _is_edited(one, other) or any(one.finish[k] != other.finish[k] for k in shared):
            return None
        return _shortcomings(one, other), _shortcomings(other, one)

    def quality(self, suspect: SuspectModel) -> float:
        """By detail, then by how squarely it lies on the file's axes, and by the format."""
        is_rich = suspect.metadata["format"] not in BARE_FORMATS
        return suspect.detail - 0.1 * suspect.tilt + 0.01 * is_rich


def _shortcomings(ours: SuspectModel, theirs: SuspectModel) -> set[str]:
    fewer = FEWER_TRIANGLES * ours.number("triangles") < theirs.number("triangles")
    flaws = {
        "rounded": _is_rounded(ours, theirs),
        "rescaled": not math.isclose(ours.radius, theirs.radius, rel_tol=SAME_SIZE),
        "coarser": fewer and ours.detail + 1 < theirs.detail,
        "unpainted": theirs.paints and not ours.paints,
        "repainted": theirs.paints and ours.paints and ours.paints.isdisjoint(theirs.paints),
        "unanimated": ANIMATION in theirs.finish and ANIMATION not in ours.finish,
    }
    return {flaw for flaw, applies in flaws.items() if applies}


def _is_rounded(ours: SuspectModel, theirs: SuspectModel) -> bool:
    """A part that was drawn on a grid is not, though a finer cut or a turn would hide that grid."""
    return (
        np.allclose(ours.proportions, theirs.proportions, atol=SAME_SIZE)
        and ours.grid > max(COARSE_GRID, WIDER_GRID * theirs.grid)
        and not np.allclose(ours.integrals, theirs.integrals, rtol=0, atol=EXACT / 4)
    )


def _is_edited(one: SuspectModel, other: SuspectModel) -> bool:
    """Whether the same vertices have moved, as for a wider bore, by less than voxels can show."""
    if len(one.mesh.vertices) != len(other.mesh.vertices):
        return False
    size = one.sides.max()
    scale = one.measures.sum() / other.measures.sum()
    if (gap := np.abs(one.measures - scale * other.measures).max()) < EXACT * size:
        return False
    if one.is_regular and other.is_regular:
        return True
    # Scaled down, a slightly longer rod would differ only in its thickness.
    if abs(scale - 1) < SAME_UNITS:
        gap = np.abs(one.measures - other.measures).max()
    return bool(gap > ROUNDED * size)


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
