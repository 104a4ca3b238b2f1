import threading
from dataclasses import replace

import pytest

from suchlike.errors import BadRequest
from suchlike.feature import Category
from suchlike.feature_files import FeatureFile
from suchlike.messages import Describe, Extract, MediaRef
from suchlike.runtime import Runtime
from suchlike.settings import Settings
from tests.toy.toy_service import SERVICE, Neural, Value, read_term


def test_a_kept_term_is_decoded_once_and_serves_only_its_own_next_request(tmp_path):
    reads = []
    service = replace(SERVICE, terms={"toy": lambda term: reads.append(term) or read_term(term)})
    runtime = Runtime(service, Settings(library=tmp_path))

    def describe(number, feature, keep=False):
        (path := tmp_path / f"{number}.toy").write_text(f"TOY {number}")
        request = Describe("toy", {feature: "1"}, MediaRef(bytes(path)), keep=keep)
        return runtime.handle(request).features[feature].values.item(), len(reads)

    assert [describe(7, "value", keep=True), describe(7, "neural")] == [(7, 1), (7, 1)]
    assert [describe(7, "value", keep=True), describe(8, "neural")] == [(7, 2), (8, 3)]


def test_a_neural_feature_that_previews_cannot_serve_reads_the_original(tmp_path):
    (path := tmp_path / "a.toy").write_text("TOY 7")
    runtime = Runtime(replace(SERVICE, revive=lambda _: "no number"), Settings(library=tmp_path))
    for feature, fresh in (("value", True), ("neural", False)):
        runtime.handle(Extract(1, MediaRef(bytes(path)), {feature: "1"}, fresh))
    assert FeatureFile(runtime.blobs, 1).feature("neural").rows().values.item() == 7


def test_a_feature_is_described_aside_once_it_is_warm_and_its_errors_come_back(tmp_path):
    threads = []

    class Aside(Neural):
        name, described_aside = "aside", True

        def describe(self, decoded, term):
            threads.append(threading.current_thread())
            if decoded.value == 3:
                raise BadRequest("Not three.")
            return super().describe(decoded, term)

    service = replace(SERVICE, categories=[Category("both", "", {Value(): 1, Aside(): 1})])
    runtime = Runtime(service, Settings(library=tmp_path))

    def describe(text):
        request = Describe("text", {"value": "1", "aside": "1"}, text=text)
        return {
            n: one.values.ravel().tolist() for n, one in runtime.handle(request).features.items()
        }

    assert describe("1") == {"value": [1], "aside": [1]}
    assert describe("2 4") == {"value": [2, 4], "aside": [2, 4]}
    assert [one is threading.current_thread() for one in threads] == [True, False, False]
    with pytest.raises(BadRequest, match="Not three"):
        describe("3")
