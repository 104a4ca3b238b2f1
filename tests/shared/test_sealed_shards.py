"""The embedded store past the size at which it seals rows and indexes them."""

import shutil
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import pytest
from pyroaring import BitMap
from scipy.spatial.distance import cdist

from suchlike.errors import Unavailable
from suchlike.store import Selection, Space, cell_index, edge, sealed, shards
from suchlike.store.coarse import BUCKETS
from suchlike.store.edge import EdgeStore
from suchlike.store.exact import widened
from suchlike.vectors import Points, segment_keys
from tests.support import eventually

EVERYTHING = Selection()
BYTES = Space(16, "euclid", "uint8")
ROWS_EACH = 4
METRICS = {"cosine": "cosine", "euclid": "euclidean", "manhattan": "cityblock"}


@pytest.fixture(autouse=True)
def small(monkeypatch):
    monkeypatch.setattr(edge, "SEAL_ROWS", 400)
    monkeypatch.setattr(edge, "ROWS_PER_NEIGHBOUR", 60)
    monkeypatch.setattr(sealed, "EXACT_ROWS", 100)
    monkeypatch.setattr(sealed, "MOST_MAPPED_BYTES", 10_000)


def rows_of(space, count):
    """Clustered, and in fewer directions than they have numbers, as real rows are."""
    rng = np.random.default_rng(1)
    if space.distance == "sparse":
        words = rng.choice(2**24, 2000)[rng.integers(0, 2000, (count, space.size))]
        return np.dstack([words, rng.uniform(0.1, 1, words.shape)]).astype(np.float32)
    inner = rng.normal(0, 20, (30, 8))[rng.integers(0, 30, count)] + rng.normal(0, 8, (count, 8))
    rows = inner @ rng.normal(0, 0.35, (8, space.size)) + rng.normal(128, 1, (count, space.size))
    return rows.clip(0, 255).astype(space.dtype)


def add(store, space, values, first=0, stop=None):
    """Row `i` belongs to object `i // ROWS_EACH`."""
    rows = np.arange(len(values))[first:stop]
    inner = rows % ROWS_EACH
    points = Points(segment_keys(rows // ROWS_EACH, inner // 2), inner * 1.25, inner)
    store.add("c", space, points, values[rows])
    store.flush()


def which(points):
    return points.objects * ROWS_EACH + points.rows


def true_distances(space, queries, values):
    if space.distance != "sparse":
        return cdist(queries.astype(float), values.astype(float), METRICS[space.distance])
    words, columns = np.unique(np.concatenate([queries, values])[..., 0], return_inverse=True)
    dense = np.zeros((len(queries) + len(values), len(words)))
    weights = np.concatenate([queries, values])[..., 1]
    np.add.at(dense, (np.arange(len(dense))[:, None], columns.reshape(weights.shape)), weights)
    return 1 - dense[: len(queries)] @ dense[len(queries) :].T


def settle(store):
    eventually(lambda: not store.unsettled())


@pytest.mark.parametrize(
    "space", [BYTES, Space(12, "manhattan", "float32"), Space(192, "cosine"), Space(20, "sparse")]
)
def test_lookups_agree_with_brute_force_under_every_filter(tmp_path, space):
    values = rows_of(space, 4000)
    queries, numbers = values[::400], np.arange(4000) // ROWS_EACH
    selections = [
        (EVERYTHING, numbers >= 0, 0.9),
        (Selection(without_objects=range(0, 1000, 100)), numbers % 100 > 0, 0.9),
        (Selection(without_objects=[0, 200]), ~np.isin(numbers, [0, 200]), 0.9),
        (Selection(objects=BitMap(range(0, 1000, 2))), numbers % 2 == 0, 0.9),
        (Selection(objects=BitMap(range(900))), numbers < 900, 0.9),
        (Selection(BitMap(range(0, 1000, 50)), without_objects=[0]), numbers % 50 == 0, 1),
    ]
    selections[-1][1][:ROWS_EACH] = False
    truth = true_distances(space, queries, values)
    with closing(EdgeStore(tmp_path)) as store:
        # Through the writable shard, straight to a sealed one, and left in the writable one.
        for first, stop in ((0, 300), (300, 600), (600, 3900), (3900, 4000)):
            add(store, space, values, first, stop)
        for _ in ("scanned", "indexed"):
            for among, allowed, least_recall in selections:
                found = store.nearest("c", space, queries, 5, among)
                wanted = np.sort(np.where(allowed, truth, np.inf))[:, :5]
                assert allowed[which(found)].all()
                assert found.times.tolist() == (found.rows * 1.25).tolist()
                said = truth[found.query_rows, which(found)]
                assert found.distances == pytest.approx(
                    said, rel=2e-3, abs=0.1 if said.max() > 9 else 2e-3
                )
                near = said <= wanted[found.query_rows, -1] + 1e-3
                assert near.sum() >= least_recall * (wanted != 1).sum()
            settle(store)
        assert store.census("c", EVERYTHING) == dict.fromkeys(range(1000), ROWS_EACH)


@pytest.mark.parametrize("space", [BYTES, Space(20, "sparse")])
def test_an_index_built_in_pieces_finds_the_same(tmp_path, monkeypatch, space):
    values, found = rows_of(space, 3000), []
    for most, segments in ((3000, 1), (800, 4)):
        monkeypatch.setattr(cell_index, "SEGMENT_ROWS", most)
        cell_index.build_index(folder := tmp_path / str(most), space, values)
        assert len([*folder.glob("qdrant/segments/*")]) == segments + 1  # And an empty one.
        with closing(cell_index.CellIndex(folder, space)) as index:
            index.remove(np.arange(0, 3000, 2))
        with closing(cell_index.CellIndex(folder, space)) as index:
            _, places, distances = index.nearest(values[::125], 5, None, 400)
        assert (places % 2).all()
        assert np.isin(range(125, 3000, 250), places).mean() >= 0.9
        found.append(distances)
    assert found[0] == pytest.approx(found[1], abs=1e-4)


@pytest.mark.parametrize("space", [BYTES, Space(192, "cosine"), Space(20, "sparse")])
def test_each_row_of_given_segments_gets_its_nearest_query(tmp_path, space):
    values = rows_of(space, 1000)
    queries, segments = values[3::90], segment_keys(range(0, 250, 3), 1)
    truth = true_distances(space, queries, values)
    with closing(EdgeStore(tmp_path)) as store:
        add(store, space, values, 0, 800)
        add(store, space, values, 800)
        found = store.closest("c", space, queries, 1000, Selection(segments=segments.tolist()))
    rows = np.arange(1000)
    wanted = rows[(rows % 12 // 2 == 1) & (truth.min(axis=0) != 1)]
    assert sorted(set(which(found))) == wanted.tolist()
    np.minimum.at(least := np.full(1000, np.inf), which(found), found.distances)
    assert least[wanted] == pytest.approx(truth.min(axis=0)[wanted], rel=2e-3, abs=2e-3)
    said = truth[found.query_rows, which(found)]
    assert found.distances == pytest.approx(said, rel=2e-3, abs=0.1 if said.max() > 9 else 2e-3)


def test_indices_that_no_row_has_do_not_crowd_out_a_true_match(tmp_path):
    space, values = Space(2, "sparse"), np.ones((1000, 2, 2), np.float32)
    values[..., 0] = 1, 2
    values[500, :, 0] = 3, 4
    query = np.array([[(1 + BUCKETS, 1), (2 + BUCKETS, 1), (3, 1)], [(5, 1)] * 3], np.float32)
    with closing(EdgeStore(tmp_path)) as store:
        add(store, space, values)
        settle(store)
        found = store.nearest("c", space, query, 5, EVERYTHING)
        assert (which(found).tolist(), found.query_rows.tolist()) == ([500], [0])
        assert not len(store.nearest("c", space, query[1:], 5, EVERYTHING).rows)


def test_every_finite_half_is_widened_exactly():
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    finite = halves[np.isfinite(halves)]
    assert widened(finite).tobytes() == finite.astype(np.float32).tobytes()


def test_rows_are_read_back_from_every_shard(tmp_path):
    values = rows_of(BYTES, 1000)
    with closing(EdgeStore(tmp_path)) as store:
        add(store, BYTES, values, 200)
        add(store, BYTES, values, 0, 200)
        among = Selection(segments=segment_keys([240, 3, 100], [1, 0, 1]).tolist())
        points, rows = store.vectors("c", BYTES, among)
        assert which(points).tolist() == [12, 13, 402, 403, 962, 963]
        assert rows.tolist() == values[which(points)].tolist()
        assert sorted(which(store.nearest("c", BYTES, values[:1], 99, among))) == [*which(points)]
        points, rows = store.vectors("c", BYTES, EVERYTHING, sample=100)
        assert (len(rows), (points.objects < 50).sum()) == (100, 20)


def test_what_is_removed_or_replaced_during_a_merge_stays_so(tmp_path):
    values = rows_of(BYTES, 2000)
    with closing(EdgeStore(tmp_path)) as store:
        add(store, BYTES, values)
        eventually(lambda: any(tmp_path.glob(".unfinished/*/values.npy")) or not store.unsettled())
        store.remove("c", [0, 7])
        add(store, BYTES, 255 - values, 0, ROWS_EACH)
        settle(store)
        store.remove("c", [9])
    with closing(EdgeStore(tmp_path)) as store:
        found = store.nearest("c", BYTES, values[[0, 28, 36]], 2000, EVERYTHING)
        assert len(found.rows) == 3 * store.count("c") == 3 * (2000 - 2 * ROWS_EACH)
        assert not {7, 9} & set(found.objects)
        assert found.distances.min() > 0
    (kept,) = (np.load(path) for path in tmp_path.rglob("values.npy"))
    assert cdist(values[[0, 28, 36]], kept).min() > 0


def test_removing_most_rows_gives_the_space_back(tmp_path):
    with closing(EdgeStore(tmp_path)) as store:
        add(store, BYTES, rows_of(BYTES, 800))
        settle(store)
        store.remove("c", range(150))
        settle(store)
        assert [len(np.load(path)) for path in tmp_path.rglob("values.npy")] == [200]
        store.remove("c", range(200))
        store.flush()
        eventually(lambda: not any(tmp_path.rglob("values.npy")))


def test_shards_that_a_crash_left_beside_their_merger_are_not_counted(tmp_path):
    home = tmp_path / "store/.sealed/c"
    with closing(EdgeStore(tmp_path / "store")) as store:
        points = Points(segment_keys(np.arange(500), 0), np.zeros(500), np.zeros(500, int))
        store.add("c", BYTES, points, rows_of(BYTES, 500))
        shutil.copytree(home, tmp_path / "before")
        settle(store)
    shutil.copytree(tmp_path / "before", home, dirs_exist_ok=True)
    with closing(EdgeStore(tmp_path / "store")) as store:
        assert (store.count("c"), store.unsettled(), len([*home.iterdir()])) == (500, 0, 1)


WRITER = """
import itertools, pathlib, sys
from suchlike.store import edge
from tests.shared.test_sealed_shards import BYTES, add, rows_of
edge.SEAL_ROWS = 400
store, values = edge.EdgeStore(pathlib.Path(sys.argv[1])), rows_of(BYTES, 100_000)
for first in itertools.count(0, 240):
    add(store, BYTES, values, first, first + 240)
    print(first + 240, flush=True)
"""


def test_every_flushed_row_survives_a_kill(tmp_path):
    command = [sys.executable, "-c", WRITER, tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        eventually(lambda: any(tmp_path.glob(".sealed/c/*/index")))
        time.sleep(np.random.default_rng().uniform(0, 0.1))
        writer.kill()
        flushed = int(writer.stdout.read().split()[-1]) // ROWS_EACH
    with closing(EdgeStore(tmp_path)) as store:
        settle(store)
        census = store.census("c", Selection(objects=range(flushed)))
        assert census == dict.fromkeys(range(flushed), ROWS_EACH)


def test_a_damaged_collection_is_named_and_can_be_dropped(tmp_path):
    values = rows_of(BYTES, 500)
    with closing(EdgeStore(tmp_path)) as store:
        add(store, BYTES, values)
        settle(store)
    for path in tmp_path.rglob("segment.json"):
        path.write_text("damaged")
    with closing(EdgeStore(tmp_path)) as store:
        with pytest.raises(Unavailable, match=r"collection c cannot be read.*check --repair"):
            store.census("c", EVERYTHING)
        store.drop("c")
        assert (store.collections(), store.count("c")) == ([], 0)


def test_the_files_that_are_read_ahead_hold_the_indexed_rows(tmp_path):
    values = rows_of(BYTES, 800)
    with closing(EdgeStore(tmp_path)) as store:
        add(store, BYTES, values)
        settle(store)
    (folder,) = tmp_path.glob(".sealed/c/*/index/qdrant")
    content = b"".join(path.read_bytes() for path in shards.searched_files(folder))
    assert all(row.tobytes() in content for row in values)
