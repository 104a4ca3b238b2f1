import numpy as np

from suchlike.store import Selection, Space
from suchlike.store.edge import EdgeStore
from suchlike.vectors import Points, segment_keys


def add(folder, *numbers):
    store, first = EdgeStore(folder), np.zeros(1, int)
    for number in numbers:
        points = Points(segment_keys(number, first), np.zeros(1), first)
        store.add("c", Space(1, "euclid", "float32"), points, np.ones((1, 1), np.float32))
    store.close()


def test_points_of_a_flush_that_was_cut_short_can_be_removed(tmp_path):
    add(tmp_path, 1)
    written_last = next(tmp_path.rglob("segment.json"))
    before = written_last.read_bytes()
    add(tmp_path, 2, 3, 4, 5)
    written_last.write_bytes(before)
    store = EdgeStore(tmp_path)
    store.remove("c", [5])
    assert store.census("c", Selection()).keys() == {1, 2, 3, 4}
    store.close()
