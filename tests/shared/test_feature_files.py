import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

from suchlike.array_files import ArrayFile, write_arrays
from suchlike.blobs import Blobs, object_key
from suchlike.errors import SuchlikeError
from suchlike.feature import Calibration
from suchlike.feature_files import FeatureFile, write_feature_file
from suchlike.settings import Settings
from suchlike.vectors import Rows, Vectors

SEGMENTS = np.array([(0.0, 2.0), (2.0, 4.0)])
TYPES = st.sampled_from(["u1", "i2", "u4", "i8", "f2", "f4", "f8", "?"])


@pytest.fixture(scope="module")
def blobs(tmp_path_factory):
    return Blobs(Settings(library=tmp_path_factory.mktemp("library")))


@given(npst.arrays(TYPES, npst.array_shapes(min_side=0)), st.integers(0, 6), st.integers(0, 6))
def test_any_slice_reads_back(blobs, array, start, stop):
    # The first array pushes the second past the part of the file that is read at once.
    write_arrays(blobs, "file", {"a": np.zeros(9000, np.uint64), "b": array})
    np.testing.assert_array_equal(
        ArrayFile(blobs, "file").read("b", start, stop), array[start:stop]
    )


def test_a_feature_is_added_or_replaced_beside_the_others(blobs):
    evidence = {"bits": Rows.at([0.5, 3.0], np.array([[1], [2]], np.uint8))}
    first = {
        "kept": Vectors(np.eye(2), np.array([1.0, 2.0]), evidence),
        "changed": Vectors.at(0, [[1.0]]),
    }
    write_feature_file(blobs, 1, SEGMENTS, {"kept": "1", "changed": "1"}, first, None)
    write_feature_file(blobs, 1, SEGMENTS, {"changed": "2"}, {}, FeatureFile(blobs, 1))
    file = FeatureFile(blobs, 1)
    assert file.versions == {"kept": "1", "changed": "2"}
    assert file.feature("changed") is None
    second_segment = file.feature("kept").vectors(*file.feature("kept").span_of(1))
    assert second_segment.values.tolist() == [[0, 1]]
    assert second_segment.evidence["bits"].values.tolist() == [[2]]
    key = object_key("features", 1)
    assert "kept/values" in safetensors.numpy.load(blobs.get(key, 0, blobs.size(key)))


def test_a_newer_format_is_refused(blobs):
    blobs.put("newer", safetensors.numpy.save({"a": np.zeros(1)}, {"format": "2"}))
    with pytest.raises(SuchlikeError, match="newer Suchlike"):
        ArrayFile(blobs, "newer")


def test_calibration_passes_through_its_anchors():
    scores = Calibration(near=0.4, far=0.9)(np.array([-1e-7, 0, 0.4, 0.9]))
    assert scores == pytest.approx([1, 1, 0.5, 0.1])
