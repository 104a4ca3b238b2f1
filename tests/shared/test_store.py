"""One contract for Qdrant Edge, qdrant-client's local mode and, if a URL is set, a server."""

import os
import uuid

import numpy as np
import pytest
from qdrant_client import QdrantClient
from scipy.spatial.distance import cdist

from suchlike.errors import Unavailable
from suchlike.store import Selection, Space
from suchlike.store.edge import EdgeStore
from suchlike.store.server import ServerStore
from suchlike.vectors import Points, segment_keys

SERVER = os.environ.get("SUCHLIKE_TEST_QDRANT_URL")
SPACE = Space(8, "euclid", "float32")
EVERYTHING = Selection()

pytestmark = pytest.mark.filterwarnings("ignore:.*local.*:UserWarning", "ignore:Local mode")


@pytest.fixture(params=["edge", "client", *(["server"] if SERVER else [])])
def reopen(request, tmp_path):
    """Opens the store, after closing it if it is open."""
    prefix, opened = f"test-{uuid.uuid4().hex}-", []

    def open_store():
        if opened:
            opened.pop().close()
        if request.param == "edge":
            opened.append(EdgeStore(tmp_path))
        else:
            where = {"url": SERVER} if request.param == "server" else {"path": str(tmp_path)}
            opened.append(ServerStore(QdrantClient(**where), prefix))
        return opened[0]

    yield open_store
    for collection in opened[0].collections():
        opened[0].drop(collection)
    opened[0].close()


def fill(store, space=SPACE):
    """Ten objects of two segments of two rows."""
    values = np.random.default_rng(1).integers(1, 255, (40, space.size)).astype(space.dtype)
    rows = np.arange(40)
    points = Points(segment_keys(rows // 4 + 1, rows % 4 // 2), rows % 4 * 1.25, rows % 4)
    store.add("c", space, points, values)
    return points, values


@pytest.mark.parametrize(
    ("space", "metric"),
    [
        (Space(8, "cosine", "float32"), "cosine"),
        (Space(8, "euclid", "float32"), "euclidean"),
        (Space(8, "euclid", "uint8"), "euclidean"),
        (Space(8, "manhattan", "float16"), "cityblock"),
    ],
)
def test_lookup_equals_brute_force(reopen, space, metric):
    store = reopen()
    points, values = fill(store, space)
    found = store.nearest("c", space, values[[3, 22]], 5, EVERYTHING)
    distances = cdist(values[[3, 22]], values, metric)
    # Equal distances may come in any order, so each point is checked by what it says it is.
    which = (found.objects - 1) * 4 + found.rows
    assert found.query_rows.tolist() == [0] * 5 + [1] * 5
    assert found.segments.tolist() == points.segments[which].tolist()
    assert found.times.tolist() == points.times[which].tolist()
    assert found.distances == pytest.approx(distances[found.query_rows, which], abs=1e-3)
    assert found.distances == pytest.approx(np.sort(distances)[:, :5].ravel(), abs=1e-3)


def test_sparse_rows_add_repeated_indices_and_ignore_padding(reopen):
    store, space = reopen(), Space(3, "sparse")
    values = np.array([[(5, 0.25), (5, 0.25), (0, 0)], [(0, 1), (9, 1), (5, 0.1)]], np.float32)
    store.add("c", space, Points(segment_keys([1, 2], 0), np.zeros(2), np.zeros(2, int)), values)
    found = store.nearest("c", space, np.array([[(5, 1), (0, 0), (0, 0)]]), 5, EVERYTHING)
    assert found.objects.tolist() == [1, 2]
    assert found.distances == pytest.approx([0.5, 0.9])


def test_selections_apply_before_the_limit(reopen):
    store = reopen()
    points, values = fill(store)

    def search(**selection):
        return store.nearest("c", SPACE, values[:1], 4, Selection(**selection))

    assert search(objects=[7]).objects.tolist() == [7] * 4
    assert search(without_objects=range(1, 10)).objects.tolist() == [10] * 4
    assert search(segments=[int(points.segments[39])]).rows.size == 2
    assert search(objects=[]).rows.size == 0


def test_vectors_come_back_in_order_or_as_a_sample(reopen):
    store = reopen()
    points, values = fill(store)
    wanted = Selection(segments=points.segments[[30, 4]].tolist())
    assert store.vectors("c", SPACE, wanted)[1].tolist() == values[[4, 5, 30, 31]].tolist()
    assert store.vectors("c", SPACE, EVERYTHING, sample=100)[1].tolist() == values.tolist()
    assert len(store.vectors("c", SPACE, EVERYTHING, sample=7)[1]) == 7


def test_writes_repeat_safely_and_last(reopen):
    store = reopen()
    fill(store)
    _, values = fill(store)
    store.remove("c", [1, 2])
    store.flush()
    store = reopen()
    assert store.count("c") == 32
    assert set(store.nearest("c", SPACE, values[:1], 99, EVERYTHING).objects) == set(range(3, 11))


def test_the_census_counts_each_objects_points(reopen):
    store = reopen()
    assert store.census("c", EVERYTHING) == {}
    fill(store)
    store.remove("c", [2])
    assert store.census("c", Selection(objects=[1, 2, 3])) == {1: 4, 3: 4}
    assert sum(store.census("c", EVERYTHING).values()) == 36


def test_a_missing_collection_is_empty(reopen):
    store = reopen()
    _, values = fill(store)
    assert store.collections() == ["c"]
    store.drop("c")
    store.remove("c", [1])
    assert (store.collections(), store.count("c")) == ([], 0)
    assert store.nearest("c", SPACE, values, 3, EVERYTHING).rows.size == 0
    assert store.vectors("c", SPACE, EVERYTHING)[1].shape == (0, 8)


def test_the_embedded_store_has_one_owner(tmp_path):
    owner = EdgeStore(tmp_path)
    with pytest.raises(Unavailable, match="Another process owns"):
        EdgeStore(tmp_path, wait=0)
    owner.close()


@pytest.mark.parametrize("values", [np.zeros((1, 7)), np.full((1, 8), np.nan)])
def test_rows_that_do_not_fit_are_refused(values):
    with pytest.raises(ValueError, match=r"fit|finite"):
        SPACE.conform(values)
