"""Platform

What every medium shares: the store, the command, the scanner and the transports.
"""

import os
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median

import numpy as np

from suchlike.settings import Settings
from suchlike.store import Selection, Space, open_store
from suchlike.vectors import Points, segment_keys
from tests.benchmarks.data import link
from tests.benchmarks.library import SUCHLIKE, listening
from tests.benchmarks.usage import Watched, run, stopwatch
from tests.servers import free_port
from tests.support import eventually

CHEAP = ["edge", "localcolor"]
REPEATS = 3


def photos(bench):
    return sorted((bench.data / "corel1k/images").glob("*.jpg"))


def typical(command):
    """The run with the median CPU time, after one that warms the disk cache."""
    command()
    return sorted((command() for _ in range(REPEATS)), key=lambda used: used.cpu)[REPEATS // 2]


def lookup(bench):
    """Vector lookup

    The 100 nearest of random unit vectors of 512 dimensions, for 30 queries. This calls the store
    as a service does, because no file gives such vectors. They are its index's worst case: with no
    clusters and no principal components, all are about equally far, and most of the nearest are
    missed. "At the thesis's scale" has the lookup for a real feature. NumPy holds the vectors in
    memory as 32-bit floats, and gives the true neighbours.
    """
    count, size, k = 10_000 if bench.quick else 100_000, 512, 100
    vectors = np.random.default_rng(bench.seed).standard_normal((count + 30, size), np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    stored, queries, space = vectors[:count], vectors[count:], Space(size, "cosine")

    def scan(query):
        distances = 1 - stored @ query
        nearest = np.argpartition(distances, k)[:k]
        return nearest[np.argsort(distances[nearest])]

    with (
        tempfile.TemporaryDirectory(dir=bench.cache) as folder,
        closing(open_store(Settings(library=Path(folder)), "image")) as store,
    ):
        points = Points(segment_keys(np.arange(count), 0), np.zeros(count), np.zeros(count, int))
        store.add("vectors", space, points, space.conform(stored))
        store.flush()
        eventually(lambda: not store.unsettled())

        def product(query):
            return store.nearest("vectors", space, query[None], k, Selection()).objects

        rows, truth = [], [scan(query) for query in queries]
        for name, find in {"Suchlike (Qdrant Edge)": product, "NumPy scan": scan}.items():
            times, recalls = [], []
            for query, wanted in zip(queries, truth, strict=True):
                with stopwatch() as used:
                    found = find(query)
                times.append(1000 * used.cpu)
                recalls.append(np.isin(wanted, found).mean())
            figures = {"CPU ms, median": median(times), "p95": np.percentile(times, 95)}
            rows.append({"Lookup": name, "Vectors": count, **figures, "Recall": np.mean(recalls)})
    bench.table(rows)


def startup(bench):
    """Start-up

    Whole commands with no server running, so that each search starts its services and loads its
    models. The library has 20 photos, 10 sounds, 10 meshes and a video, with all standard features.
    Each row is the median of three runs.
    """
    media = {
        "PHOTO": photos(bench)[::50],
        "SOUND": sorted((bench.data / "sounds/clips").iterdir())[:10],
        "MESH": sorted((bench.data / "test").iterdir())[:10],
        "VIDEO": [bench.data / "video/bikes.mp4"],
    }
    commands = {"--help": ["--help"], "status": ["status"]}
    commands |= {f"search {kind}": ["search", files[0]] for kind, files in media.items()}
    commands["search --text WORDS"] = ["search", "--text", "a red bus"]
    floor = typical(lambda: run(sys.executable, "-c", "import numpy"))
    rows = [{"Command": "`python -c 'import numpy'`", "CPU s": floor.cpu, "Wall s": floor.wall}]
    with bench.indexed(path for files in media.values() for path in files) as library:
        for name, arguments in commands.items():
            used = typical(lambda arguments=arguments: library.run(*arguments))
            rows.append({"Command": f"`suchlike {name}`"} | used.row())
    bench.table(rows)


def rescan(bench):
    """Rescanning

    `suchlike index` on a folder in which nothing has changed: 50 copies each of 100 photos.
    `status` shows how much of that is start-up. The floor lists the folder and reads each file's
    size and date.
    """
    copies = 10 if bench.quick else 50

    def copy(folder):
        for photo in photos(bench)[::10]:
            for number in range(copies):
                link(photo, folder / f"{number}-{photo.name}")

    files = list(bench.made(f"copies-{copies}", copy).iterdir())
    with bench.indexed(files, categories=["globalcolor"]) as library:
        with stopwatch() as floor:
            [entry.stat() for entry in os.scandir(library.media)]
        runs = {
            "First indexing, `globalcolor` only": library.indexing,
            "Rescan": typical(
                lambda: library.run("index", library.media, "--category=globalcolor")
            ),
            "`suchlike status`": typical(lambda: library.run("status")),
            "`os.scandir` and `stat`": floor,
        }
    bench.table(
        {"Work": name, "Files": len(files), "CPU s": used.cpu, "Wall s": used.wall}
        for name, used in runs.items()
    )


def transports(bench):
    """Transports

    The same photos search Corel-1k for 50 results, with the gateway and the image service on one
    machine. Only `edge` and `localcolor` are extracted, so that no model hides the transport's
    cost. CPU and memory include the service and the NATS server.
    """
    indexed, rows, answers = bench.sample(photos(bench), quick=200), [], []
    with bench.indexed(indexed, categories=CHEAP) as library:
        for name, connect in {"Local": local, "NATS": nats, "HTTP": http}.items():
            with ExitStack() as stack:
                others, settings = connect(library, stack)
                stack.enter_context(library.served(*others, services="image", **settings))
                eventually(lambda: library.client.status().services["image"] == "up")
                replies = [library.search(photo) for photo in indexed[::10]]
                answers.append([[hit.id for hit in reply.results] for reply in replies])
                same = "yes" if answers[-1] == answers[0] else "no"
                rows.append({"Transport": name, **library.latency(), "Same results": same})
    bench.table(rows)


def local(library, stack):
    return [], {}


def nats(library, stack):
    port, store = free_port(), stack.enter_context(tempfile.TemporaryDirectory())
    command = ["nats-server", "--addr=127.0.0.1", f"--port={port}", "-js", "-sd", store]
    broker = stack.enter_context(listening(command, port, library.log))
    settings = {"nats_url": f"nats://127.0.0.1:{port}"}
    service = Watched([SUCHLIKE, "service", "image"], env=library.environment(**settings))
    return [broker, stack.enter_context(service)], settings


def http(library, stack):
    port = free_port()
    command = [SUCHLIKE, "service", "image", "--port", port]
    service = stack.enter_context(listening(command, port, library.log, env=library.environment()))
    return [service], {"service_urls": f"image=http://127.0.0.1:{port}"}


PARTS = [lookup, startup, rescan, transports]
