"""Filled outlines, of a model from all round and of a drawing, for the light field descriptors."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from suchlike.vectors import Array
from suchlike_model3d.features.mesh import Mesh
from suchlike_model3d.features.rendering import camera, render

SIDE = 128
GOLDEN = (1 + 5**0.5) / 2
DIRECTIONS = np.array(
    [
        *((1, y, z) for y in (1, -1) for z in (1, -1)),
        *(np.roll((0, 1 / GOLDEN, sign * GOLDEN), shift) for sign in (1, -1) for shift in range(3)),
    ]
)
"""Half of a dodecahedron's 20 vertices. From the others the silhouettes are their mirror images."""
SMALLEST_PART = 0.05
"""Of the largest part's outline. Anything shorter is a speck."""
PEN_GAP = 7


@dataclass(frozen=True)
class Silhouette:
    outlines: list[Array]
    """(N, 2) pixel coordinates around each separate part, the longest first."""

    @classmethod
    def of(cls, covered: Array) -> Self:
        import cv2

        found, _ = cv2.findContours(
            covered.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE
        )
        ordered = sorted((outline[:, 0] for outline in found), key=len, reverse=True)
        return cls([each for each in ordered if len(each) >= SMALLEST_PART * len(ordered[0])])

    def filled(self) -> Array:
        """(N, 2): the pixels inside the outlines."""
        import cv2

        canvas = np.zeros((SIDE + 2 * PEN_GAP,) * 2, np.uint8)
        cv2.drawContours(canvas, self.outlines, -1, 1, cv2.FILLED)
        return cv2.findNonZero(canvas).reshape(-1, 2)


def light_field(mesh: Mesh) -> list[Silhouette]:
    views = (render(mesh, camera(direction, (0, 1, 0)), SIDE) for direction in DIRECTIONS)
    return [each for view in views if (each := Silhouette.of(view.silhouette)).outlines]


def traced(drawing: object) -> list[Silhouette]:
    """What a sketch encloses, with small gaps in its lines closed."""
    import cv2

    from suchlike_image.features.drawing import INK_CONTRAST, ink
    from suchlike_image.features.picture import Picture

    if not isinstance(drawing, Picture):
        return []
    inked = ink(drawing) > INK_CONTRAST
    left, top, width, height = cv2.boundingRect(inked.view(np.uint8))
    if max(width, height) < 2:
        return []
    scale = SIDE / max(width, height)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    cut = inked[top : top + height, left : left + width].astype(np.float32)
    lines = np.pad(cv2.resize(cut, size, interpolation=cv2.INTER_AREA) > 0, PEN_GAP)
    pen = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (PEN_GAP, PEN_GAP))
    return [Silhouette.of(cv2.morphologyEx(lines.view(np.uint8), cv2.MORPH_CLOSE, pen))]
