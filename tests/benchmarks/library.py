"""A library as a user has it: indexed by the command, and searched through the client."""

import json
import os
import random
import shutil
import socket
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import numpy as np

from suchlike import Client
from suchlike.api import MAX_LIMIT
from suchlike_gateway.evaluation.metrics import Ranking
from tests.benchmarks.data import link, made_once
from tests.benchmarks.usage import Usage, Watched, run
from tests.servers import free_port

SUCHLIKE = Path(sys.executable).with_name("suchlike")
KEPT_SETTINGS = ("SUCHLIKE_WORKERS", "SUCHLIKE_MODELS")
"""They describe the machine. All other settings keep their defaults."""
SOME_FILES_FAILED = 3
STAGES = ("describe", "match", "fuse")
START_SECONDS = 120


@contextmanager
def listening(command, port, log, **options):
    """Runs a server, from when it accepts connections."""
    with (
        log.open("a") as output,
        Watched(command, stdout=output, stderr=subprocess.STDOUT, **options) as server,
    ):
        deadline = time.monotonic() + START_SECONDS
        while True:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            if not server.running or time.monotonic() > deadline:
                raise RuntimeError(f"{command} did not start: see {log}")
            time.sleep(0.1)
        yield server


class Library:
    """Files are given and returned by their original paths. The product sees only numbers."""

    def __init__(self, folder, files):
        self.folder = folder
        self.media = folder / "media"
        self.state = folder / "library"
        self.log = folder / "server.log"
        # Ties go by the order of indexing, so that order must not follow the labels either.
        shuffled = random.Random(0).sample(files, len(files))
        self.links = {
            path: self.media / f"{number:06}{path.suffix}" for number, path in enumerate(shuffled)
        }
        made_once(self.media, lambda _: [link(*pair) for pair in self.links.items()])
        self.indexing = None
        self.client = None
        self._servers = []
        self._ids, self._sources, self._media_types = {}, {}, set()
        self._timings, self._cpu_when_warm = [], 0.0

    def environment(self, **settings):
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("SUCHLIKE_") or name in KEPT_SETTINGS
        }
        inherited.pop("PYTHONDONTWRITEBYTECODE", None)  # users' installs are compiled
        settings = {"config": os.devnull, "library": self.state} | settings
        return inherited | {f"SUCHLIKE_{key.upper()}": str(item) for key, item in settings.items()}

    def run(self, *arguments):
        """Runs a `suchlike` command on this library, and returns its `Usage`."""
        return run(SUCHLIKE, *arguments, allowed=(0, SOME_FILES_FAILED), env=self.environment())

    def index(self, options, fresh):
        """Brings the library up to date. `indexing` stays what its first indexing cost."""
        record = self.folder / "indexing.json"
        if fresh or not record.exists():
            record.unlink(missing_ok=True)
            shutil.rmtree(self.state, ignore_errors=True)
        usage = self.run("index", self.media, *options)
        if not record.exists():
            record.write_text(json.dumps(asdict(usage)))
        self.indexing = Usage(**json.loads(record.read_text()))

    @contextmanager
    def served(self, *others, **settings):
        """Runs the server that searches go to. `others` are processes that work for it."""
        port = free_port()
        arguments = [SUCHLIKE, "serve", "--port", port]
        with (
            listening(arguments, port, self.log, env=self.environment(**settings)) as server,
            Client(f"http://127.0.0.1:{port}") as self.client,
        ):
            self._servers, self._timings = [server, *others], []
            self._list_objects()
            yield self

    def id(self, path):
        """The id of an indexed file. Identical files share one."""
        return self._ids[path]

    def source(self, hit):
        """The original path of a result."""
        return self._sources[hit.id]

    def search(self, *query, **options):
        """`Client.search`, timed."""
        started = time.perf_counter()
        reply = self.client.search(*query, **options)
        self._timings.append(reply.timings | {"total": time.perf_counter() - started})
        if self._media_types.intersection(reply.missing):
            raise RuntimeError(f"No answer for {', '.join(reply.missing)}: see {self.log}")
        if len(self._timings) == 1:
            self._cpu_when_warm = self._cpu()
        return reply

    def ranking(self, reply, relevant, ignored=()):
        """A reply judged by original paths. A file that failed to index counts as missed."""
        skipped = {self._ids.get(path) for path in ignored}
        return Ranking.of(
            [hit.id for hit in reply.results if hit.id not in skipped],
            {self._ids.get(path, path) for path in relevant} - skipped,
        )

    def leave_one_out(self, labels, queries=None, **options):
        """A `Ranking` for each file, or each of `queries`, whose label another object shares."""
        classes = defaultdict(list)
        for path, label in labels.items():
            classes[label].append(path)
        options = {"limit": min(len(self.links), MAX_LIMIT)} | options
        rankings = []
        for path in labels if queries is None else queries:
            members = classes[labels[path]]
            if any(self._ids.get(member) != self.id(path) for member in members):
                reply = self.search(like=[self.id(path)], **options)
                rankings.append(self.ranking(reply, members, ignored=[path]))
        return rankings

    def latency(self):
        """A table row for the searches since the last call, but for the first, which warms up."""
        timings, self._timings = self._timings[1:], []
        row = {"Searches": len(timings)}
        for stage in ("total", *STAGES):
            median, slow = np.percentile([1000 * timing[stage] for timing in timings], [50, 95])
            row[f"{stage.title()} ms, median / p95"] = f"{median:.1f} / {slow:.1f}"
        row["CPU ms a search"] = 1000 * (self._cpu() - self._cpu_when_warm) / len(timings)
        row["Peak MB"] = round(sum(server.usage.memory for server in self._servers))
        return row

    def _cpu(self):
        return sum(server.sample().cpu for server in self._servers)

    def _list_objects(self):
        originals = {numbered.name: path for path, numbered in self.links.items()}
        after = None
        while True:
            page = self.client.objects(limit=500, after=after)
            for listed in page.results:
                self._media_types.add(listed.media_type)
                for path in (originals[Path(numbered).name] for numbered in listed.paths):
                    self._ids[path], self._sources[listed.id] = listed.id, path
            if not (after := page.next):
                break
