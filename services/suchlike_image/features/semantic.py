"""What a picture shows: its SigLIP embedding, which text and line sketches can be compared with."""

from collections.abc import Mapping
from typing import Any

from suchlike.feature import Calibration, Feature
from suchlike.store import Space
from suchlike.vectors import Description, Matches, Neighbours, Vectors
from suchlike_image.features import siglip
from suchlike_image.features.picture import Picture


class Semantic(Feature[Any]):
    name = "semantic"
    reads: type[Any] = Picture
    terms: tuple[str, ...] = ("image", "sketch", "video", "text")
    space = Space(siglip.SIZE, "cosine")
    neural = True
    calibration = Calibration(near=0.31, far=0.52)
    calibrations: Mapping[str, Calibration] = {
        "sketch": Calibration(near=0.42, far=0.54),
        "text": Calibration(near=0.95, far=1.05),
    }
    """For the types of term that lie further from pictures than other pictures do."""

    def prepare(self) -> None:
        siglip.MODEL.folder()

    def extract(self, decoded: Any) -> Vectors | None:
        if decoded.is_blank:
            return None
        return Vectors.at(decoded.time, siglip.embed_pictures([decoded.rgb]))

    def describe(self, decoded: object, term: str) -> Vectors | None:
        if isinstance(decoded, str):
            words = siglip.embed_text(decoded)
            return None if words is None else Vectors.at(0, words)
        if not isinstance(decoded, Picture):
            return None
        return Semantic.extract(self, decoded)

    def rate(self, query: Description, neighbours: Neighbours) -> Matches:
        calibration = self.calibrations.get(query.term, self.calibration)
        at = neighbours.times - query.times[neighbours.query_rows]
        return Matches.of(neighbours.segments, calibration(neighbours.distances), at)
