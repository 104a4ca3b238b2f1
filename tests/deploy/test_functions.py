"""The functions of infra/lambda.yaml in awslambdaric, with the toy service in the image's place."""

import json
import random

import httpx
import pytest

from suchlike import Client
from suchlike.transports import MAX_ATTEMPTS
from tests import servers
from tests.deploy.aws_lambda import MOST_BYTES, TOKEN, functions, parameters
from tests.deploy.qdrant import qdrant
from tests.support import eventually


@pytest.fixture(scope="module")
def cloud(make_toys, tmp_path_factory):
    toys = make_toys(scratch := tmp_path_factory.mktemp("cloud"))
    with servers.s3() as bucket, servers.postgres() as database, qdrant("key") as store:
        given = parameters(database, store)
        with functions(scratch, given, bucket) as made:
            toys.api, toys.ingest, toys.service = made["Api"], made["Ingest"], made["Image"]
            for function in made.values():
                function.environment |= toys.variables | {
                    "SUCHLIKE_SERVICES": "toy",
                    "SUCHLIKE_SERVICE_URLS": f"toy={toys.service.url}",
                    "SUCHLIKE_PART_SECONDS": "1e-9",
                }
            with Client(toys.api.url, TOKEN) as toys.client:
                yield toys


def on_schedule(cloud):
    def tick():
        assert cloud.ingest.invoke({}) == b"null", cloud.ingest.said()
        return (status := cloud.client.status()).pending == 0 and status

    return eventually(tick)


def best(cloud, *query, **options):
    return cloud.client.search(*query, categories={"value": 1}, **options).results[0].name


def test_an_upload_waits_for_the_schedule_and_is_read_in_parts(cloud):
    upload = cloud.client.upload(cloud.write("long.toy", 10, 20, 30))
    assert (cloud.client.status().pending, cloud.extracted()) == (1, {})
    on_schedule(cloud)
    assert cloud.extracted() == {"value": 3, "neural": 3}
    logged = map(json.loads, cloud.service.said().splitlines())
    assert sum(line.get("verb") == "extract" for line in logged) > 6
    assert len(cloud.client.object(upload.id).segments) == 3
    assert best(cloud, text="30") == "long.toy"
    assert cloud.client.thumbnail(upload.id, 2) == b"30.0"


def test_bodies_past_six_megabytes_pass_both_ways(cloud):
    path = cloud.write("large.toy", 5000, "".join(random.Random(1).choices(" \n", k=1000)) * 7000)
    content = path.read_bytes()
    assert len(content) > MOST_BYTES
    route = f"/v1/objects/{cloud.client.upload(path).id}/content"
    on_schedule(cloud)
    assert best(cloud, path) == "large.toy"
    assert cloud.client.request("GET", route) == content
    part = cloud.client.request("GET", route, headers={"range": "bytes=100-"})
    assert 0 < len(part) < MOST_BYTES
    assert part == content[100 : 100 + len(part)]


def test_each_function_wants_its_own_token(cloud):
    assert httpx.get(f"{cloud.api.url}/v1/status").status_code == 401
    for headers in ({}, {"authorization": f"Bearer {TOKEN}"}):
        assert httpx.post(f"{cloud.service.url}/v1/manifest", headers=headers).status_code == 401


def test_a_file_that_kills_the_function_is_reported(cloud):
    cloud.client.upload(cloud.write("poison.toy", "crash"))
    (failure,) = on_schedule(cloud).failed
    assert "died" in failure.reason
    assert sum(one.process.poll() is not None for one in cloud.service.sandboxes) == MAX_ATTEMPTS


def test_a_container_host_calls_the_step_over_http(toys):
    toys.environment["SUCHLIKE_SERVERLESS"] = "true"
    with toys.serving(command="gateway") as client:
        client.upload(toys.write("a.toy", 1))
        assert (client.status().pending, toys.extracted()) == (1, {})
        status = json.loads(client.request("POST", "/v1/ingest"))
    assert (status["objects"], status["pending"]) == ({"toy": 1}, 0)
