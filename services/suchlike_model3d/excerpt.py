"""A model as a binary STL that is small enough for a browser: centred, with y up."""

import numpy as np

from suchlike.service import Excerpt, Source
from suchlike_model3d.reading import read_model
from suchlike_model3d.reading.plain import STL_FACET
from suchlike_model3d.reading.surface import thinned

TRIANGLES = 100_000
HEADER_BYTES = 80


def excerpt(source: Source, start: float, end: float) -> Excerpt:
    mesh = thinned(read_model(source)[0].upright, TRIANGLES)
    facets = np.zeros(len(mesh.faces), STL_FACET)
    facets["corners"] = mesh.vertices[mesh.faces]
    header = bytes(HEADER_BYTES) + len(facets).to_bytes(4, "little")
    return Excerpt(header + facets.tobytes(), "model/stl")
