"""Runs the product as users do: by its command, and through a server on a free port."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from suchlike import Client

COMMAND = [sys.executable, "-m", "suchlike_gateway"]
PATIENCE_SECONDS = 300


def eventually(check):
    """The first true result of `check`."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def settled(client):
    """The status, once nothing is pending."""
    return eventually(lambda: (status := client.status()).pending == 0 and status)


@contextmanager
def launched(command, log, stop=signal.SIGTERM, **options):
    """A process in the background. Its `said()` is what it has printed so far."""
    with open(log, "wb") as output:
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output, **options)
    process.said = lambda: Path(log).read_text(errors="replace")
    try:
        yield process
    finally:
        process.send_signal(stop)
        process.wait(PATIENCE_SECONDS)


class Product:
    """One library with its settings, such as `services="image"`."""

    def __init__(self, library, **settings):
        self.library = Path(library)
        self.environment = {
            **os.environ,
            "SUCHLIKE_LIBRARY": str(library),
            **{f"SUCHLIKE_{name.upper()}": str(value) for name, value in settings.items()},
        }

    def run(self, *arguments, status=0):
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)],
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def json(self, *arguments, status=0):
        return json.loads(self.run(*arguments, "--json", status=status).stdout)

    @contextmanager
    def started(self, *arguments):
        """A command in the background. Its `said()` is what it has printed so far."""
        log = self.library.with_name(f"{arguments[0]}-{time.monotonic_ns()}.log")
        with launched([*COMMAND, *arguments], log, env=self.environment) as process:
            yield process
        assert "Traceback" not in process.said(), process.said()

    @contextmanager
    def serving(self, *folders, command="serve"):
        """A client of a server, with the server's address as `url`."""
        with self.started(command, *folders, "--port", 0) as process:
            url = announced(process, r"at (http://\S+)\. ")
            with Client(url, self.environment.get("SUCHLIKE_TOKEN")) as client:
                client.url, client.process = url, process
                yield client


def announced(process, pattern):
    def heard():
        assert process.poll() is None, process.said()
        return re.search(pattern, process.said())

    return eventually(heard)[1]
