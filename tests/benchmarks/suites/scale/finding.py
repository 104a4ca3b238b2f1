"""Whether the approximate indexes still find what they should."""

from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np

from suchlike.index import collection_name
from suchlike.settings import Settings
from suchlike.store import Selection, open_store
from suchlike_image.features.picture import Picture
from suchlike_image.features.reading.frames import read_frames
from suchlike_image.features.reading.opening import open_image
from suchlike_image.service import SERVICE as IMAGE_SERVICE
from tests.benchmarks.data import read_csv
from tests.benchmarks.suites import audio, audio_humming, image
from tests.benchmarks.suites.scale.building import largest
from tests.benchmarks.suites.scale.queries import served
from tests.benchmarks.usage import stopwatch


def accuracy(bench):
    """Copies and recordings among the distractors

    The queries of "Altered copies", "The same recording" and humming, with default settings. The
    target is a top-1 within 3 points of what those sections give for their small libraries.
    """
    real = replace(bench, quick=False)
    conditions = image.altered_queries(real)[1]
    cases = {
        f"Image, {name}": [({"query": query}, photo) for query, photo in pairs[: image.COPIES_EACH]]
        for name, pairs in conditions.items()
        if name not in ("absent", "sketch")
    }
    cases["Colour sketch"] = [({"sketch": query}, photo) for query, photo in conditions["sketch"]]
    music, _, clips = audio.tracks_and_clips(real)
    for row in filter(lambda row: row["track"], read_csv(clips / "truth.csv")):
        label = f"Audio, {audio.CONDITIONS[row['condition']]}"
        cases.setdefault(label, []).append(({"query": clips / row["query"]}, music / row["track"]))
    folder = bench.data / "humming"
    cases["Hum"] = [
        ({"hum": folder / row["query"]}, folder / "midi" / f"{row['reference'][5:10]}.mid")
        for row in audio_humming.hums(real)[::4]
    ]
    rows = []
    with largest(bench) as library, served(library) as server:
        for label, pairs in cases.items():
            found = [
                [str(right) in hit.paths for hit in server.timed(query | {"limit": 10})[1].results]
                for query, right in bench.sample(pairs, quick=5)
            ]
            top = {f"Top-{k}": np.mean([any(hits[:k]) for hits in found]) for k in (1, 10)}
            rows.append({"Query": label, "Queries": len(found), **top})
    bench.table(rows)


def lookup(bench):
    """Vector lookup

    The 100 nearest images by `semantic`, as a search asks for them, for photos that are not in the
    library and for captions. NumPy scans the same vectors in memory as 32-bit floats, and gives the
    true neighbours. The target is 5 times its speed at a recall@10 of 0.97.
    """
    (feature,) = next(one for one in IMAGE_SERVICE.categories if one.name == "semantic").features
    collection, space = collection_name(feature.name, str(feature.version)), feature.space
    photos = [query for query, _ in image.altered_queries(replace(bench, quick=False))[1]["absent"]]
    captions = [row["caption"] for row in read_csv(bench.data / "flickr8k-test/captions.csv")]
    count, rows = 10 if bench.quick else 30, []
    kinds = {
        ("Photos", "image"): [
            feature.describe(picture_of(path), "image") for path in photos[:count]
        ],
        ("Captions", "text"): [feature.describe(text, "text") for text in captions[::100][:count]],
    }
    with (
        largest(bench) as library,
        closing(open_store(Settings(library=library.state), "image")) as store,
    ):
        points, vectors = store.vectors(collection, space, Selection())

        def look_up(query, effort):
            return store.nearest(collection, space, query, 100, Selection(), effort).segments

        def scan(query):
            distances = 1 - vectors @ query[0].astype(np.float32)
            nearest = np.argpartition(distances, 100)[:100]
            return points.segments[nearest[np.argsort(distances[nearest])]]

        for (kind, term), queries in kinds.items():
            ours, found = timed(partial(look_up, effort=feature.efforts[term]), queries)
            theirs, truths = timed(scan, queries)
            recalls = [np.isin(*pair).mean() for pair in zip(truths, found, strict=True)]
            rows.append(
                {
                    "Queries": kind,
                    "Vectors": len(vectors),
                    "CPU ms, median": np.median(ours),
                    "NumPy": np.median(theirs),
                    "Times faster": np.median(theirs) / np.median(ours),
                    "Recall@10": np.mean(recalls),
                }
            )
    bench.table(rows)


def timed(find, queries):
    """The CPU milliseconds and the first 10 results of each query, on the second pass."""
    times, found = [], []
    for query in 2 * queries:
        with stopwatch() as used:
            found.append(find(query.values)[:10])
        times.append(1000 * used.cpu)
    return times[len(queries) :], found[len(queries) :]


def picture_of(path) -> Picture:
    with open_image(path) as opened:
        return next(read_frames(opened)).picture
