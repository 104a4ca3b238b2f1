"""What only a store on a server has to cope with: the size of a request, and outages."""

import numpy as np
import pytest
from pyroaring import BitMap
from scipy.spatial.distance import cdist

from suchlike.blobs import Blobs
from suchlike.errors import Unavailable
from suchlike.settings import Settings
from suchlike.store import Selection, Space, server
from suchlike.vectors import Points, segment_keys
from tests.deploy import qdrant as stand_in
from tests.servers import free_port

COUNT, LIMIT = 400, 2
VALUES = np.random.default_rng(1).normal(size=(COUNT, 4)).astype(np.float32)
NUMBERS = np.arange(1, COUNT + 1)


def connect(library, url, key):
    settings = Settings(library=library, qdrant_url=url, qdrant_api_key=key)
    Blobs(settings).claim("id")
    return server.ServerStore.connect(settings, "toy")


@pytest.fixture
def url():
    with stand_in.qdrant("key") as variables:
        yield variables["SUCHLIKE_QDRANT_URL"]


@pytest.mark.parametrize(
    ("distance", "metric", "passing"),
    [("cosine", "cosine", "most"), ("cosine", "cosine", "far"), ("euclid", "euclidean", "far")],
)
def test_a_filter_too_long_for_one_request_is_exact(
    distance, metric, passing, url, tmp_path, monkeypatch
):
    monkeypatch.setattr(stand_in, "MOST_BYTES", 1000)
    monkeypatch.setattr(server, "NUMBERS_PER_REQUEST", 100)
    store, space = connect(tmp_path, url, "key"), Space(4, distance, "float32")
    zeros = np.zeros(COUNT, np.int64)
    store.add("c", space, Points(segment_keys(NUMBERS, zeros), zeros * 0.0, zeros), VALUES)
    distances = cdist(VALUES[:3], VALUES, metric)
    allowed = (
        NUMBERS % 4 > 0 if passing == "most" else distances[0] > np.quantile(distances[0], 0.2)
    )
    allowed[5] = True
    among = Selection(BitMap(NUMBERS[allowed].tolist()), without_objects=[6])
    allowed[5] = False

    found = store.nearest("c", space, VALUES[:3], LIMIT, among)
    best = np.argsort(np.where(allowed, distances, np.inf))[:, :LIMIT]
    assert found.objects.tolist() == NUMBERS[best].ravel().tolist()


def test_a_server_that_is_down_or_refuses_the_key_is_unavailable(url, tmp_path):
    with pytest.raises(Unavailable, match="401"):
        connect(tmp_path, url, "another").collections()
    with pytest.raises(Unavailable, match="Cannot reach Qdrant"):
        connect(tmp_path, f"http://127.0.0.1:{free_port()}", "key").collections()
