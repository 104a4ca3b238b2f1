"""compose.yaml as Compose reads it, and its commands run as local processes."""

import json
from importlib.metadata import version
from pathlib import Path

import httpx
import pytest
from qdrant_client.common.version_check import is_compatible

from suchlike import Client
from tests import servers
from tests.deploy.compose import MEDIA, PROJECT, ROOT, SECRETS, composed, read_compose
from tests.support import settled
from tests.test_end_to_end import check, folder, queries  # noqa: F401 (fixtures)

VARIABLES = {"SUCHLIKE_MEDIA": "/somewhere", **SECRETS}


@pytest.mark.parametrize("name", VARIABLES)
def test_no_secret_has_a_default(name):
    done = read_compose({key: value for key, value in VARIABLES.items() if key != name})
    assert done.returncode
    assert name in done.stderr


def test_containers_are_pinned_checked_and_confined():
    services = json.loads(read_compose(VARIABLES).stdout)["services"]
    assert [name for name, service in services.items() if "ports" in service] == ["gateway"]
    for service in services.values():
        assert service["user"].partition(":")[0] not in ("0", "root")
        assert service["healthcheck"]["test"]
        assert "container_name" not in service, "it could not be scaled"
        if "build" in service:
            assert service["build"]["args"]["GROUP"] in PROJECT["dependency-groups"]
            assert Path(ROOT, service["build"]["dockerfile"]).is_file()
            assert all(one["read_only"] for one in service["volumes"] if one["type"] == "bind")
        else:
            assert "." in service["image"].partition(":")[2]


def test_the_qdrant_server_is_one_that_the_client_supports():
    image = json.loads(read_compose(VARIABLES).stdout)["services"]["qdrant"]["image"]
    assert is_compatible(version("qdrant-client"), image.partition(":v")[2])


def test_each_medium_finds_its_original(folder, queries, tmp_path):  # noqa: F811
    headers = {"authorization": f"Bearer {SECRETS['SUCHLIKE_TOKEN']}"}
    with servers.s3() as bucket, composed(tmp_path, folder, bucket) as stack:
        containers = stack.up(*MEDIA, "audio")
        (gateway,) = stack.up("gateway")
        with Client(gateway.url, SECRETS["SUCHLIKE_TOKEN"]) as client:
            status = settled(client)
        assert all(status.objects[medium] for medium in MEDIA)
        assert [failure.path for failure in status.failed] == [str(folder / "broken.jpg")]
        with httpx.Client(base_url=gateway.url, headers=headers, timeout=None) as http:
            for query, original in queries.items():
                reply = http.post("/v1/search", files={"file": (query.name, query.read_bytes())})
                check(reply.json(), query, original)
                assert http.get(reply.json()["results"][0]["thumbnail"]).content[:2] == b"\xff\xd8"
    for container in [*containers, gateway]:
        levels = {json.loads(line)["level"] for line in container.said().splitlines()}
        assert (container.returncode, "error" in levels) == (0, False), container.said()
