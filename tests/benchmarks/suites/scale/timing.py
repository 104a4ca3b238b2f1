"""How long queries take: alone, beside other work, and many at once."""

import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import numpy as np
import psutil

from suchlike import Client
from suchlike.errors import SuchlikeError
from suchlike.store import merging
from tests.benchmarks.data import link
from tests.benchmarks.library import SUCHLIKE
from tests.benchmarks.suites import audio, image
from tests.benchmarks.suites.scale.building import FULL, TENTH, THESIS, grown, largest
from tests.benchmarks.suites.scale.queries import (
    TARGET_MS,
    examples,
    of_every_kind,
    real_objects,
    served,
)
from tests.benchmarks.usage import Watched
from tests.support import eventually

WARMING = 3
CLIENTS = 16


def timings(server, kinds):
    """Milliseconds by kind, once each is warm."""
    times = {}
    for kind, queries in kinds.items():
        times[kind] = [server.timed(query)[0] for query in queries][WARMING:]
    return times


def latency(bench):
    """Latency

    40 queries of each kind, description included. Audio excerpts, images and clips are those of
    all conditions of their suites, absent ones included. Half of the sketches are paintings, half
    line drawings. "More like this" has 400 whole objects, of each medium in its share of the
    library, so nine in ten are photos; the last table takes the media one by one. The first answer
    is to a photo. Three queries of each kind warm the server up, and nothing holds its files in the
    system's cache. Memory is the resident size of all processes, mapped files included.
    """
    times, costs = {}, []
    for share in (TENTH,) if bench.quick else (TENTH, FULL):
        with grown(bench, share) as library, served(library) as server:
            server.timed({"query": image.altered_queries(replace(bench, quick=False))[0][0]})
            first = time.perf_counter() - server.started
            server.settle()
            kinds = of_every_kind(bench, server.client, WARMING + (8 if bench.quick else 40))
            chance = random.Random(bench.seed)
            liked = examples(server.client, 40 if bench.quick else 400, chance)
            kinds["More like this"] = [{"like": id} for id in liked]
            times[share] = timings(server, kinds)
            by_medium = timings(server, likes_by_medium(server.client, chance))
            costs.append(
                {
                    "Objects": sum(server.client.status().objects.values()),
                    "From start to the first answer, s": first,
                    "Peak MB, all processes": round(server.server.sample().memory),
                }
            )
    bench.table(
        {
            "Query": kind,
            "Target ms": TARGET_MS[kind],
            "Median ms": (median := np.median(each)),
            "p95 ms": (slow := np.percentile(each, 95)),
            "p95 over median": slow / median,
            "Median at a tenth": (tenth := np.median(times[TENTH][kind])),
            "Full over a tenth": median / tenth,
        }
        for kind, each in times[max(times)].items()
    )
    bench.table(costs)
    medians = {medium: np.median(each) for medium, each in by_medium.items()}
    bench.table([{"More like a whole": "Median ms"} | medians])


def likes_by_medium(client, chance):
    return {
        medium: [{"like": id} for id in real_objects(client, medium, WARMING + 20, chance)]
        for medium in THESIS
    }


def busy(bench):
    """While indexing

    The same 12 queries of each kind on an idle server; while it indexes photos and music on all
    cores; and while the largest index is built again. The target is 3 times the idle median.
    That build's memory comes on top of the server's, and much of it is mapped files.
    """
    with largest(bench) as library, served(library) as server:
        server.settle()
        kinds = of_every_kind(bench, server.client, WARMING + (1 if bench.quick else 12))
        idle, ratios = timings(server, kinds), {}
        for name, work in {"Indexing": while_indexing, "Building an index": while_building}.items():
            with work(bench, library, server.client):
                ratios[name] = timings(server, kinds)
        with building(bench, library) as child:
            assert child.wait() == 0
    bench.table(
        {"Query": kind, "Idle median ms": np.median(times)}
        | {
            f"{name}, times": np.median(own[kind]) / np.median(times)
            for name, own in ratios.items()
        }
        | {"Slowest ms": max(max(own[kind]) for own in ratios.values())}
        for kind, times in idle.items()
    )
    cost = {"Wall s": child.usage.wall, "Peak MB": round(child.usage.memory)}
    bench.table([{"Building the largest index": "By itself"} | cost])


@contextmanager
def while_indexing(bench, library, client):
    with tempfile.TemporaryDirectory(dir=bench.cache) as folder:
        indexed = set(audio.tracks_and_clips(replace(bench, quick=False))[1])
        names = {track.name for track in indexed}
        tracks = [track for track in bench.music().rglob("*.ogg") if track.name not in names]
        for number, path in enumerate([*bench.data.glob("dvd-covers/images/*"), *tracks]):
            link(path, Path(folder, f"{number}{path.suffix}"))
        try:
            with Watched([SUCHLIKE, "index", folder], env=library.environment()):
                eventually(lambda: client.status().progress.files_to_read)
                yield
                if not client.status().pending:
                    raise RuntimeError("Indexing ended before the queries did.")
        finally:
            library.run("forget", folder)


@contextmanager
def building(bench, library):
    """The store's own child process on the largest shard, with a result that nobody adopts."""
    shards = library.state.glob("collections/*/.sealed/*/*/values.npy")
    source = max(shards, key=lambda path: path.stat().st_size).parent
    with tempfile.TemporaryDirectory(dir=bench.cache) as folder:
        command = [sys.executable, "-m", merging.__name__, folder, source]
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        with Watched(command, stdin=subprocess.PIPE, env=environment) as child:
            yield child


@contextmanager
def while_building(bench, library, client):
    done = threading.Event()

    def build():
        while not done.is_set():
            with building(bench, library) as child:
                while child.running and not done.wait(0.1):
                    pass

    with ThreadPoolExecutor(1) as pool:
        built = pool.submit(build)
        yield
        done.set()
        built.result()


def load(bench):
    """16 clients for 10 minutes

    Each sends queries of all kinds in turn, with no pause. Private memory is what the processes
    allocated; the rest of the resident size is mapped files, which the system can take back. The
    target of 4 GB is for the sum of resident sizes, which counts a shared page in each process.
    """
    seconds, outcomes, times = 30 if bench.quick else 600, Counter(), []
    with largest(bench) as library, served(library) as server:
        server.settle()
        kinds = of_every_kind(bench, server.client, 100)
        queries = [query for turn in zip(*kinds.values(), strict=True) for query in turn]
        for query in queries[: len(kinds)]:
            server.timed(query)
        end, memory = time.monotonic() + seconds, defaultdict(list)

        def ask(first):
            with Client(server.url) as client:
                for query in cycle(queries[first:] + queries[:first]):
                    if time.monotonic() > end:
                        return
                    started = time.perf_counter()
                    try:
                        outcome = "Partial" if client.search(**query).missing else "Answered"
                        times.append(time.perf_counter() - started)
                    except SuchlikeError as error:
                        outcome = "Refused" if "is busy" in str(error) else "Failed"
                        time.sleep(1)
                    outcomes[outcome] += 1

        with ThreadPoolExecutor(CLIENTS) as pool:
            asking = pool.map(ask, range(0, len(queries), len(queries) // CLIENTS + 1))
            for _ in range(5):
                time.sleep(seconds / 5)
                root = psutil.Process(server.server.process.pid)
                sizes = [each.memory_full_info() for each in (root, *root.children(recursive=True))]
                memory["Resident"].append(sum(size.rss for size in sizes))
                memory["Shared pages counted once"].append(sum(size.pss for size in sizes))
                memory["Private"].append(sum(size.rss - size.shared for size in sizes))
            list(asking)
    bench.table(
        [
            {name: outcomes[name] for name in ("Answered", "Partial", "Refused", "Failed")}
            | {"Queries a second": len(times) / seconds}
            | dict(zip(("Median s", "p95 s"), np.percentile(times, [50, 95]), strict=True))
        ]
    )
    bench.table(
        {"MB": name} | {f"{seconds * n // 5} s": size // 10**6 for n, size in enumerate(sizes, 1)}
        for name, sizes in memory.items()
    )
