"""What the two light field descriptors share (thesis 6.3.2 and 6.3.3): a row for each silhouette.

A model is as far from the query as the query's silhouettes are, on average, from its nearest one.
That replaces the thesis's best single pair, which any two round or oblong outlines would win.
"""

from abc import abstractmethod
from typing import Any

import numpy as np

from suchlike.feature import Calibration, Feature
from suchlike.index import Index
from suchlike.vectors import Array, Description, Matches, Vectors
from suchlike_model3d.features.model import Model
from suchlike_model3d.features.silhouettes import Silhouette, traced
from suchlike_model3d.features.stored import candidates, row_sets


class LightField(Feature[Any]):
    reads = Model
    terms = ("model3d", "sketch")
    sketch_calibration: Calibration

    @abstractmethod
    def measure(self, silhouette: Silhouette) -> Array:
        """Magnitudes that ignore position, size, rotation and mirroring."""

    def extract(self, decoded: Model) -> Vectors | None:
        return self._rows(decoded.silhouettes)

    def describe(self, decoded: object, term: str) -> Vectors | None:
        return self.extract(decoded) if isinstance(decoded, Model) else self._rows(traced(decoded))

    def find(self, query: Description, index: Index, limit: int) -> Matches:
        return self.score(query, index, candidates(index, query.values, limit))

    def score(self, query: Description, index: Index, segments: Array) -> Matches:
        segments, rows = row_sets(index, segments)
        asked = query.values.astype(np.float32)
        squares = (rows**2).sum(axis=2)[..., None] + (asked**2).sum(axis=1) - 2 * rows @ asked.T
        distances = np.sqrt(squares.min(axis=1).clip(0)).mean(axis=1)
        calibration = self.sketch_calibration if query.term == "sketch" else self.calibration
        return Matches.of(segments, calibration(distances))

    def _rows(self, silhouettes: list[Silhouette]) -> Vectors | None:
        # Square roots keep the lowest orders from deciding alone.
        rows = [np.sqrt(self.measure(silhouette)) for silhouette in silhouettes]
        return Vectors.at(0, rows) if rows else None
