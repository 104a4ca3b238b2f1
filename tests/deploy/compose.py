"""Runs what compose.yaml names as local processes, since no Docker engine is at hand.

Commands, variables, health checks and the NATS configuration are Compose's own reading of the
file. Only addresses and mount points are changed, to loopback ports and temporary folders.
"""

import json
import os
import subprocess
import sys
import tomllib
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from tests import servers
from tests.deploy.qdrant import qdrant
from tests.support import announced, eventually, launched

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
MEDIA = ["image", "audio", "video", "model3d"]
SECRETS = {
    name: f"{name.lower().replace('_', '')}123"
    for name in ("SUCHLIKE_TOKEN", "NATS_TOKEN", "QDRANT_API_KEY", "POSTGRES_PASSWORD")
}


def read_compose(variables):
    command = [servers.program("docker-compose"), "--env-file", os.devnull, "config"]
    return subprocess.run(
        [*command, "--format", "json"], cwd=ROOT, env=variables, capture_output=True, text=True
    )


def outside_environment():
    return {k: v for k, v in os.environ.items() if not k.startswith(("SUCHLIKE_", "AWS_"))}


def in_this_environment(group):
    """How an image starts a command, and the variables that it sets."""
    return [], {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


class Stack:
    def __init__(self, exits, scratch, media, image, bucket):
        self._exits, self._scratch, self._image = exits, scratch, image
        variables = {"SUCHLIKE_MEDIA": str(media), **SECRETS, **bucket}
        (scratch / "blobs").mkdir()
        config = json.loads(read_compose(variables).stdout)
        self._services = config["services"]
        user = self._services["postgres"]["environment"]["POSTGRES_USER"]
        key = self._services["qdrant"]["environment"]["QDRANT__SERVICE__API_KEY"]
        database, store = map(exits.enter_context, (servers.postgres(user), qdrant(key)))
        client_port, monitor_port = servers.free_port(), servers.free_port()
        self._places = {
            "/media": str(media),
            "file:///blobs": (scratch / "blobs").as_uri(),
            "/var/tmp": str(scratch / "jetstream"),
            "/etc/nats/suchlike.conf": str(scratch / "nats.conf"),
            "postgres:5432": f"127.0.0.1:{urlsplit(database).port}",
            "http://qdrant:6333": store["SUCHLIKE_QDRANT_URL"],
            "@nats:": "@127.0.0.1:",
            "0.0.0.0": "127.0.0.1",
            ":4222": f":{client_port}",
            ":8222": f":{monitor_port}",
        }
        (scratch / "nats.conf").write_text(self._here(config["configs"]["nats"]["content"]))
        name, *arguments = map(self._here, self._services["nats"]["command"])
        nats = launched([servers.program(name), *arguments], scratch / "nats.log")
        announced(exits.enter_context(nats), "(Server is ready)")

    def up(self, *names):
        """Starts one more container of each, and returns when all pass their health checks."""
        containers = [self._start(name) for name in names]
        for container in containers:
            announced(container, "(listening on NATS|Serving)")
            eventually(container.is_healthy)
        return containers

    def _start(self, name):
        service, port = self._services[name], servers.free_port()
        entry, variables = self._image(service["build"]["args"]["GROUP"])
        own = self._scratch / f"{name}-{port}"
        environment = {
            **outside_environment(),
            **variables,
            "AWS_EC2_METADATA_DISABLED": "true",
            "SUCHLIKE_CONFIG": os.devnull,
            "SUCHLIKE_LIBRARY": str(own),
            **{key: self._here(value) for key, value in service["environment"].items() if value},
        }
        command, check = (
            [self._here(word.replace("4567", str(port))) for word in words]
            for words in (service["command"], service["healthcheck"]["test"][1:])
        )
        started = launched([*entry, *command], f"{own}.log", env=environment)
        container = self._exits.enter_context(started)
        container.url = f"http://127.0.0.1:{port}"
        container.is_healthy = lambda: not subprocess.run(check, env=environment).returncode
        return container

    def _here(self, text):
        for theirs, ours in self._places.items():
            text = text.replace(theirs, ours)
        return text


@contextmanager
def composed(scratch, media, bucket, image=in_this_environment):
    """NATS, PostgreSQL and the stand-in for Qdrant. An empty `bucket` leaves blobs in a volume."""
    with ExitStack() as exits:
        yield Stack(exits, scratch, media, image, bucket)
