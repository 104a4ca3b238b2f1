"""Real queries of every kind, and a server to put them to."""

import random
import time
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from suchlike import Client
from tests.benchmarks.data import read_csv
from tests.benchmarks.library import SUCHLIKE, listening
from tests.benchmarks.suites import audio, audio_humming, image, model3d
from tests.benchmarks.suites.video import moments
from tests.benchmarks.usage import Watched
from tests.servers import free_port

TARGET_MS = {"Text": 250, "Audio excerpt": 250, "Image": 300, "Sketch": 300}
TARGET_MS |= dict.fromkeys(["Hum", "3 s clip", "3D model", "Class"], 500) | {"More like this": 80}
REAL_OBJECTS = {"video": 9, "audio": 40}


@dataclass
class Served:
    client: Client
    url: str
    server: Watched
    started: float

    def settle(self):
        """Lets the work of starting end."""
        while self.client.status().pending:
            time.sleep(1)

    def timed(self, query):
        """Milliseconds, and the reply."""
        started = time.perf_counter()
        reply = self.client.search(**query)
        if reply.missing:
            raise RuntimeError(f"No answer for {', '.join(reply.missing)}")
        return 1000 * (time.perf_counter() - started), reply


@contextmanager
def served(library):
    started, port = time.perf_counter(), free_port()
    url, command = f"http://127.0.0.1:{port}", [SUCHLIKE, "serve", "--port", port]
    with (
        listening(command, port, library.log, env=library.environment()) as server,
        Client(url) as client,
    ):
        yield Served(client, url, server, started)


def of_every_kind(bench, client, count):
    """For each kind, the arguments of that many searches, all with default settings."""
    real, chance = replace(bench, quick=False), random.Random(bench.seed)
    data, conditions = bench.data, image.altered_queries(real)[1]
    clips = audio.tracks_and_clips(real)[2]
    paintings = [query for query, _ in conditions.pop("sketch")]
    drawings = [data / "sketchy" / row["file"] for row in read_csv(data / "sketchy/sketches.csv")]
    alterations = [moments.downscaled, moments.cropped, moments.letterboxed, moments.mirrored]
    footage = moments.queries(real, "clips", alterations, 6, moments.CLIP_SECONDS)
    kinds = {
        "Text": ("text", [row["caption"] for row in read_csv(data / "flickr8k-test/captions.csv")]),
        "Audio excerpt": ("query", [clips / row["query"] for row in read_csv(clips / "truth.csv")]),
        "Image": ("query", [query for pairs in conditions.values() for query, _ in pairs]),
        "Sketch": ("sketch", paintings + drawings[:: len(drawings) // len(paintings)]),
        "Hum": ("hum", [data / "humming" / row["query"] for row in audio_humming.hums(real)]),
        "3 s clip": ("query", [query for cases in footage.values() for query, *_ in cases]),
        "3D model": ("query", list(model3d.princeton(real, "train"))),
        "Class": ("class_name", [known.name for known in client.classes()]),
        "More like this": ("like", examples(client, count, chance)),
    }
    return {
        kind: [
            {option: item}
            for item in np.resize(np.array(chance.sample(items, len(items)), object), count)
        ]
        for kind, (option, items) in kinds.items()
    }


def examples(client, count, chance):
    """Real objects, of each medium in its share of the library, but at least one."""
    held = client.status().objects
    shares = {medium: round(count * own / sum(held.values())) or 1 for medium, own in held.items()}
    return [id for medium in held for id in real_objects(client, medium, shares[medium], chance)]


def real_objects(client, medium, most, chance):
    """They are listed before the synthetic ones."""
    listed = client.objects(limit=REAL_OBJECTS.get(medium, 500), media_types=[medium]).results
    return [one.id for one in chance.sample(listed, min(most, len(listed)))]
