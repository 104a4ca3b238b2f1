import os
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from tests import servers
from tests.support import Product, announced, settled

CHEAP = ["edge", "localcolor"]


def photos(bench, count):
    return sorted((bench.data / "corel1k/images").rglob("*.jpg"))[:: 1000 // count][:count]


@contextmanager
def image_library(replicas):
    """A gateway's client. Without replicas it has local workers, and else they are on NATS."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        product = Product(folder / "library", services="image", workers=1, config=os.devnull)
        if replicas:
            product.environment["SUCHLIKE_NATS_URL"] = stack.enter_context(servers.nats())
        for position in range(replicas):
            started = product.started("service", "image", *["--worker"] * (position > 0))
            announced(stack.enter_context(started), "(listening on NATS)")
        client = stack.enter_context(product.serving(command="gateway"))

        def index(files, *options):
            """The seconds from the scan until all is searchable."""
            media = Path(tempfile.mkdtemp(dir=folder))
            for file in files:
                (media / file.name).write_bytes(file.read_bytes())
            started = time.perf_counter()
            product.run("index", media, *options)
            return time.perf_counter() - started

        yield client, index


def scaling(bench):
    """Adding a worker

    `suchlike index` on Corel-1k photos with the standard profile, model included, by one and by
    two single-threaded `suchlike service image` on the JetStream queue. Ten other photos warm them
    up. The gateway, NATS and the store share the same two cores. The target is 1.7 times.
    """
    files, seconds = photos(bench, 40 if bench.quick else 250), {}
    for replicas in (1, 2):
        with image_library(replicas) as (client, index):
            index(files[:10])
            seconds[replicas] = index(files[10:])
            assert settled(client).objects == {"image": len(files)}
    bench.table(
        {"Workers": count, "Photos": len(files) - 10, "Wall s": wall, "Speed": seconds[1] / wall}
        for count, wall in seconds.items()
    )


def hop(bench):
    """The NATS hop

    Each photo searches two like libraries in turn, one with local workers and one over NATS. Only
    `edge` and `localcolor` are extracted, so that no model hides the difference. A search by a
    file makes three calls to the service. The target is under 5 ms more a search.
    """
    files = photos(bench, 100)
    with image_library(0) as local, image_library(1) as remote:
        for _, index in (local, remote):
            index(files, *(f"--category={name}" for name in CHEAP))

        def timed(client, photo):
            started = time.perf_counter()
            assert client.search(photo).results[0].name == photo.name
            return 1000 * (time.perf_counter() - started)

        queries = files * (1 if bench.quick else 3)
        pairs = np.array([[timed(one, photo) for one, _ in (local, remote)] for photo in queries])
    near, far = pairs[5:].T
    bench.table(
        {"Transport": name, "Searches": len(times), "Median ms": np.median(times)}
        | {"95th percentile ms": np.percentile(times, 95)}
        for name, times in {"Local": near, "NATS": far, "NATS less local": far - near}.items()
    )
