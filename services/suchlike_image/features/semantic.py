"""What a picture shows: its SigLIP embedding, which text and line sketches can be compared with.

Stored vectors are raw. From a query's, the mean embedding of its kind is taken off: all sketches
share a direction that says "a sketch", which would otherwise find drawings and not their subject.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from suchlike.feature import Calibration, Feature
from suchlike.feature_files import StoredFeature
from suchlike.store import Space
from suchlike.vectors import Array, Description, Matches, Neighbours, Rows, Vectors
from suchlike_image.features import siglip
from suchlike_image.features.codebooks import shipped
from suchlike_image.features.drawing import is_line_drawing
from suchlike_image.features.picture import Picture

# How much of the mean is taken off. Some of what pictures or texts share is meaning.
USUAL_CENTRING = 0.6
PAINTING = "painting"
"""As evidence, marks a sketch that is no line drawing."""
RECOGNISED = Calibration(near=0.6, far=0.8)
"""For a painting. Most show nothing that SigLIP knows, and its guesses must not outvote colour."""


class Semantic(Feature[Any]):
    name = "semantic"
    reads: type[Any] = Picture
    terms: tuple[str, ...] = ("image", "sketch", "video", "text")
    space = Space(siglip.SIZE, "cosine")
    neural = described_aside = True
    efforts: Mapping[str, float] = {"image": 0.7, "video": 0.7, "sketch": 6, "text": 6}
    """A picture's neighbours lie in a few cells, while those of words and drawings are strewn."""
    calibration = Calibration(near=0.5, far=0.745)
    calibrations: Mapping[str, Calibration] = {
        "sketch": Calibration(near=0.75, far=0.95),
        "text": Calibration(near=0.92, far=1.06),
    }
    """For the types of term that lie further from pictures than other pictures do."""

    def prepare(self) -> None:
        siglip.MODEL.folder()

    def anticipate(self, term: str) -> None:
        if term != "text":
            siglip.start_loading_vision()

    def extract(self, decoded: Any) -> Vectors | None:
        if decoded.is_blank:
            return None
        return Vectors.at(decoded.time, siglip.embed_pictures([decoded.rgb]))

    def describe(self, decoded: object, term: str) -> Vectors | None:
        if isinstance(decoded, str):
            words = siglip.embed_text(decoded)
            return None if words is None else Vectors.at(0, _centred(words, "text", 0.7))
        if not isinstance(decoded, Picture) or decoded.is_blank:
            return None
        if term == "sketch" and is_line_drawing(decoded):
            lines = siglip.embed_pictures([decoded.rgb], siglip.PLAIN_GROUND_MERGES)
            return Vectors.at(decoded.time, _centred(lines, "lines", 1))
        share = 1 if term == "sketch" else USUAL_CENTRING
        rows = _centred(siglip.embed_pictures([decoded.rgb]), "picture", share)
        marks = {PAINTING: Rows.at(decoded.time, [[1]])} if term == "sketch" else {}
        return Vectors(rows, np.array([decoded.time], float), marks)

    def recall(self, stored: StoredFeature, start: float, end: float) -> Vectors | None:
        span = super().recall(stored, start, end)
        return span and Vectors(_centred(span.values, "picture"), span.times, span.evidence)

    def rate(self, query: Description, neighbours: Neighbours) -> Matches:
        usual = self.calibrations.get(query.term, self.calibration)
        calibration = RECOGNISED if PAINTING in query.evidence else usual
        at = neighbours.times - query.times[neighbours.query_rows]
        return Matches.of(neighbours.segments, calibration(neighbours.distances), at)


def _centred(rows: Array, kind: str, share: float = USUAL_CENTRING) -> Array:
    return siglip.unit(rows - share * shipped("semantic_means")[kind])
