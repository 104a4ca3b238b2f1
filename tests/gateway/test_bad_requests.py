"""Generated requests and stream messages: none may be a fault of the server, or cost an object."""

import pytest

from tests import fuzzing
from tests.support import settled


@pytest.fixture(scope="module")
def site(make_toys, tmp_path_factory):
    toys = make_toys(tmp_path_factory.mktemp("site"))
    files = [toys.write(f"{number}.toy", *range(number, number + 3)) for number in range(20)]
    with toys.serving(toys.folder) as client:
        settled(client)
        yield client, fuzzing.vocabulary(client, files[:2])
        assert client.check().problems == []


def test_a_socket_outlasts_bad_messages(site):
    statuses = fuzzing.send_bad_messages(*site, count=200, seed=1)
    assert {200, 400, 404} <= statuses.keys()
    assert max(statuses) < 500


def test_every_operation_withstands_schemathesis(site, tmp_path):
    found = fuzzing.schemathesis(*site, tmp_path, seed=1, examples=8, phases="fuzzing")
    assert (found["not reached"], found["lost"]) == ([], 0)
    assert all(route.startswith("/v1/classes") for route in found["unavailable"])  # No 3D service.
