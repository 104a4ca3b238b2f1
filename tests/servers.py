"""Real servers on loopback, for as long as a test needs them."""

import glob
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager

import pytest

from tests.support import announced

PLACES = [os.path.dirname(sys.executable), "/usr/sbin", *glob.glob("/usr/lib/postgresql/*/bin")]


def program(name):
    path = os.pathsep.join([os.environ["PATH"], *PLACES])
    return shutil.which(name, path=path) or pytest.skip(f"{name} is not installed")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def _running(command, ready, **options):
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options) as process:
        try:
            yield next(found for line in process.stderr if (found := re.search(ready, line)))
        finally:
            process.send_signal(2)
            process.communicate()


@contextmanager
def nats():
    command = [program("nats-server"), "--addr", "127.0.0.1", "--port", "-1"]
    with (
        tempfile.TemporaryDirectory() as folder,
        _running([*command, "-js", "-sd", folder], r"client connections on (\S+)") as found,
    ):
        yield f"nats://{found[1]}"


@contextmanager
def postgres():
    as_user = {"user": "nobody", "cwd": "/"} if os.geteuid() == 0 else {}  # It refuses root.
    with tempfile.TemporaryDirectory() as folder:
        if as_user:
            shutil.chown(folder, "nobody")
        initdb = [program("initdb"), folder, "--no-sync", "-U", "test", "-E", "UTF8", "--no-locale"]
        subprocess.run(initdb, check=True, capture_output=True, **as_user)
        port = str(free_port())
        command = [program("postgres"), "-D", folder, "-h", "127.0.0.1", "-p", port, "-k", "", "-F"]
        with _running(command, "ready to accept connections", **as_user):
            yield f"postgresql+psycopg://test@127.0.0.1:{port}/postgres"


@contextmanager
def deployed(product, transport, services):
    """Starts the services as a transport needs them, and points the product at them."""
    with ExitStack() as stack:
        processes = {}
        if transport == "nats":
            product.environment["SUCHLIKE_NATS_URL"] = stack.enter_context(nats())
        for name in services if transport != "local" else ():
            port = ["--port", 0] if transport == "http" else []
            processes[name] = stack.enter_context(product.started("service", name, *port))
        places = {
            name: announced(one, r"listening on (\S+)\.\n") for name, one in processes.items()
        }
        if transport == "http":
            urls = ",".join(f"{name}={url}" for name, url in places.items())
            product.environment["SUCHLIKE_SERVICE_URLS"] = urls
        try:
            yield processes
        finally:
            product.environment.pop("SUCHLIKE_NATS_URL", None)
            product.environment.pop("SUCHLIKE_SERVICE_URLS", None)
