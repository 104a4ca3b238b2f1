"""Which features propose candidates, and that all of them score every one."""

from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest

from suchlike import messages
from suchlike.feature import Calibration, Feature
from suchlike.runtime.matching import match
from suchlike.store import Space
from suchlike.store.edge import EdgeStore
from suchlike.vectors import Description, Points, objects_of, segment_keys

VERSIONS = {"heavy": "1", "light": "1"}


class Position(Feature):
    space = Space(1, "euclid", "float32")
    calibration = Calibration(near=100, far=500)

    def extract(self, decoded):
        return None


@pytest.mark.parametrize(
    ("weight", "heavy_objects", "proposed"),
    [(1, 500, 100), (0.1, 500, 40), (0.01, 500, 0), (0.01, 200, 20), (0.01, 50, 100)],
)
def test_a_light_feature_proposes_less_unless_the_heavy_one_lags(
    tmp_path, weight, heavy_objects, proposed
):
    with closing(EdgeStore(tmp_path)) as store:
        for name, count in {"heavy": heavy_objects, "light": 500}.items():
            numbers = np.arange(count)
            points = Points(segment_keys(numbers, 0), np.zeros(count), np.zeros(count, int))
            store.add(f"{name}-v1", Position.space, points, numbers[:, None].astype(np.float32))
        context = SimpleNamespace(
            store=store, blobs=None, fits={}, feature=lambda *_: Position(), alive=lambda: None
        )
        asked = {
            name: Description(np.array([[at]], np.float32), np.zeros(1), term="place")
            for name, at in {"heavy": 0, "light": 500}.items()
        }
        term = messages.MatchTerm(asked, weights={"heavy": 1, "light": weight})
        (found,) = match(context, messages.Match([term], VERSIONS, 10)).terms
    candidates = {*range(min(heavy_objects, 100)), *range(500 - proposed, 500)}
    assert set(objects_of(found["light"].segments)) == candidates
    assert set(objects_of(found["heavy"].segments)) == candidates & {*range(heavy_objects)}
