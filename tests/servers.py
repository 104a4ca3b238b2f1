"""Real servers on loopback, for as long as a test needs them."""

import glob
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest

from tests.support import announced, launched

PLACES = [
    os.path.dirname(sys.executable),
    os.path.join(sys.prefix, "conda", "bin"),
    "/usr/sbin",
    *glob.glob("/usr/lib/postgresql/*/bin"),
]
BUCKET, ACCESS_KEY, SECRET_KEY = "suchlike", "dummy-key", "dummy-secret"


def program(name):
    path = os.pathsep.join([os.environ["PATH"], *PLACES])
    return shutil.which(name, path=path) or pytest.skip(f"{name} is not installed")


def free_port():
    """Left in TIME_WAIT, so that for a minute only a server that names it can have it."""
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(listener.getsockname()),
    ):
        listener.accept()[0].close()
        return listener.getsockname()[1]


@contextmanager
def _running(command, ready, stop=signal.SIGINT, **options):
    with (
        tempfile.NamedTemporaryFile() as log,
        launched(command, log.name, stop, **options) as process,
    ):
        yield announced(process, re.compile(ready, re.DOTALL))


@contextmanager
def handling(handle):
    """A loopback server of `handle(method, target, headers, body) -> (status, headers, body)`."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def answer(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            status, headers, reply = handle(self.command, self.path, self.headers, body)
            self.send_response(status)
            for name, value in {**headers, "content-length": len(reply)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(reply)

        do_GET = do_PUT = do_POST = do_PATCH = do_DELETE = answer  # noqa: N815

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def nats(port=-1, folder=None, jetstream=True):
    """Started again with the same port and folder, it is the same server."""
    with tempfile.TemporaryDirectory() as scratch:
        command = [program("nats-server"), "--addr", "127.0.0.1", "--port", port]
        command += ["--jetstream", "--store_dir", folder or scratch] if jetstream else []
        with _running(command, r"client connections on (\S+)\n.*Server is ready") as address:
            yield f"nats://{address}"


@contextmanager
def postgres(user="test"):
    """Its database has the user's name, and it takes any password."""
    as_user = {"user": "nobody", "cwd": "/"} if os.geteuid() == 0 else {}  # It refuses root.
    with tempfile.TemporaryDirectory() as folder:
        if as_user:
            shutil.chown(folder, "nobody")
        initdb = [program("initdb"), folder, "--no-sync", "-U", user, "-E", "UTF8", "--no-locale"]
        subprocess.run(initdb, check=True, capture_output=True, **as_user)
        port = str(free_port())
        command = [program("postgres"), "-D", folder, "-h", "127.0.0.1", "-p", port, "-k", "", "-F"]
        with _running(command, "(ready to accept connections)", **as_user):
            create = [program("createdb"), "-h", "127.0.0.1", "-p", port, "-U", user]
            subprocess.run([*create, user], check=True)
            yield f"postgresql+psycopg://{user}@127.0.0.1:{port}/{user}"


@contextmanager
def s3():
    """SeaweedFS with an empty bucket. Yields the variables that lead a process to it."""
    from obstore.store import S3Store

    parts = [
        f"{part}.port{kind}"
        for part in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    ]
    ports = {part: free_port() for part in parts}
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    keys = [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]
    identity = {"name": "test", "credentials": keys, "actions": ["Admin", "Read", "Write", "List"]}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "s3.json").write_text(json.dumps({"identities": [identity]}))
        options = ports | {
            "dir": folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 256,
            "filer.localSocket": f"{folder}/filer.sock",
            "s3": "true",
            "s3.config": f"{folder}/s3.json",
            "s3.localSocket": f"{folder}/s3.sock",
            "s3.port.iceberg": 0,
        }
        command = [program("weed"), "server", *(f"-{k}={v}" for k, v in options.items())]
        alone = {"cwd": folder, "env": {"HOME": folder, "AWS_EC2_METADATA_DISABLED": "true"}}
        with _running(command, "(Start Seaweed S3 API Server)", signal.SIGKILL, **alone):
            bucket = f"http://127.0.0.1:{ports['filer.port']}/buckets/{BUCKET}/"
            httpx.post(bucket, trust_env=False).raise_for_status()
            store = S3Store(
                BUCKET,
                endpoint=endpoint,
                region="us-east-1",
                access_key_id=ACCESS_KEY,
                secret_access_key=SECRET_KEY,
                client_options={"allow_http": True},
            )
            store.put("probe", b"The first write waits for a volume.")
            store.delete("probe")
            yield {
                "SUCHLIKE_BLOB_URL": f"s3://{BUCKET}",
                "AWS_ENDPOINT": endpoint,
                "AWS_ALLOW_HTTP": "true",
                "AWS_REGION": "us-east-1",
                "AWS_ACCESS_KEY_ID": ACCESS_KEY,
                "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
                "AWS_EC2_METADATA_DISABLED": "true",
            }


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
