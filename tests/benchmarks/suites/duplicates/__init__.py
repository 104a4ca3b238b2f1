"""Duplicates

`suchlike duplicates` on seeded altered copies among hard negatives, indexed with only the category
that finds copies. Precision and recall count the pairs within groups, so two copies of one
original are a pair too. The targets are 0.99 and 0.95. "Original first" counts the groups that
hold their original; of a mirrored, converted or evenly brightened copy, nothing tells which came
first. CPU times are the whole command's, the first time and again.
"""

import random
import sqlite3
from collections import defaultdict
from contextlib import closing
from functools import partial
from itertools import combinations

from tests.benchmarks.suites.duplicates.copying import on_a_copy
from tests.benchmarks.suites.duplicates.models import LOSSLESS, write_models
from tests.benchmarks.suites.duplicates.pictures import write_pictures
from tests.benchmarks.suites.duplicates.recordings import write_recordings
from tests.benchmarks.suites.duplicates.videos import write_videos
from tests.benchmarks.usage import stopwatch


def family(path):
    """Files are named `FAMILY KIND`, and those of one family are copies."""
    return path.stem.split()[0]


def kind(path):
    return path.stem.split()[1].replace("_", " ")


def pairs_within(groups):
    return {frozenset(pair) for group in groups for pair in combinations(group, 2)}


def listed(bench, files, category):
    """The groups, by original paths, and a row of what they cost."""
    with bench.indexed(files, categories=[category]) as library, on_a_copy(library):
        first, again = library.run("duplicates"), library.run("duplicates")
        with closing(sqlite3.connect(library.state / "catalogue.sqlite")) as db:
            compared = pairs_within(db.execute("SELECT original, copy FROM copies"))
        with library.served(), stopwatch() as served:
            groups = library.client.duplicates().groups
    costs = {
        "Files": len(files),
        "Pairs compared": len(compared),
        "CPU s": first.cpu,
        "CPU s again": again.cpu,
        "Again by HTTP, ms": round(1000 * served.wall),
        "Indexing, CPU s": library.indexing.cpu,
    }
    return [[library.source(each) for each in group.objects] for group in groups], costs


def measure(bench, write, category, lossless=()):
    made = bench.made(f"duplicates-{write.__name__}-{bench.seed}", partial(write, bench))
    files, families = sorted(made.iterdir()), defaultdict(list)
    for path in files:
        families[family(path)].append(path)
    groups, costs = listed(bench, files, category)
    found, true = pairs_within(groups), pairs_within(families.values())
    led = [kind(group[0]) == "original" for group in groups if "original" in map(kind, group)]
    quality = {
        "True pairs": len(true),
        "Precision": len(found & true) / len(found),
        "Recall": len(found & true) / len(true),
        "Original first": sum(led) / len(led),
    }
    if lossless:
        ranked = [[kind(path) in lossless for path in group] for group in groups]
        mixed = [group for group in ranked if any(group) and not all(group)]
        quality["Groups with a worse copy"] = len(mixed)
        quality["Best first"] = sum(group[0] for group in mixed) / len(mixed)
    bench.table([quality])
    bench.table([costs])
    grouped = {path for pair in found & true for path in pair}
    missed = [path for pair in true for path in pair if path not in grouped]
    faults = {
        "Copies left out": [kind(path) for path in set(missed) if kind(path) != "original"],
        "False pairs": [" with ".join(sorted(map(kind, pair))) for pair in found - true],
        "Put before their original": [
            kind(group[0]) for group in groups if "original" in map(kind, group[1:])
        ],
    }
    bench.note(" ".join(f"{name}: {_tallied(kinds)}." for name, kinds in faults.items()))


def _tallied(kinds):
    return ", ".join(f"{kinds.count(name)} {name}" for name in sorted(set(kinds))) or "none"


def images(bench):
    """Images

    Corel-1k and Flickr8k photos with one to three copies each: recompressed, shrunk, enlarged,
    brightened, trimmed, watermarked, and the seven conditions of the altered copies above. The
    negatives are other photos, real frames 0.2 s apart, staged bursts from a hand and a tripod,
    one photo under two captions, collages with their tiles, a shape in two colours, forms that
    differ in one figure, 4K screens that differ in one digit, and several photos of each of ten DVD
    covers.
    """
    measure(bench, write_pictures, "copy")


def audio(bench):
    """Audio

    24 s pieces of Debian's game music and ESC-10 clips, as MP3, AAC, Opus and Vorbis at low rates,
    by telephone, equalised, padded, trimmed and with hiss. The negatives are other sounds, episodes
    with one opening, a piece that samples another, an overdub of 3 s, compilations with their
    tracks, and an edit that lacks 2 s.
    """
    measure(bench, write_recordings, "audiofingerprint")


def video(bench):
    """Video

    6 s of the real clips, with music: recompressed, shrunk, enlarged, as MPEG-4, at half the rate,
    letterboxed, cropped, mirrored, graded, trimmed and muted. The negatives are other stretches of
    the same clips, one soundtrack under other pictures, other sound under the same pictures,
    episodes with one opening, compilations, and slides that differ in one figure.
    """
    measure(bench, write_videos, "copy")


def model3d(bench):
    """3D models

    Whole classes of the Princeton benchmark, with copies that are converted, turned and rescaled,
    subdivided, or rounded. The negatives are the others of their classes, bolts 4% apart in length,
    rods 1% apart, bores 0.2 mm apart, gears one tooth apart, plates with other small marks, and
    left and right brackets.

    "Original first" is no measure of quality here: a converted or turned copy has lost nothing, and
    the originals are OFF files, which yield to a richer format by design. "Best first" counts the
    groups that hold a rounded or subdivided copy, and asks that neither comes first.
    """
    measure(bench, write_models, "copy", LOSSLESS)


def growth(bench):
    """Growth

    Photos of Corel-1k and Flickr8k, with no copies added. Comparing each with each would take 16
    times as many pairs in the larger library.
    """
    photos = [*bench.data.glob("corel1k/images/*"), *bench.data.glob("flickr8k-test/images/*")]
    random.Random(bench.seed).shuffle(photos := sorted(photos))
    rows = []
    for count in (100, 400) if bench.quick else (500, 2000):
        groups, costs = listed(bench, photos[:count], "copy")
        rows.append(costs | {"Groups": len(groups)})
    bench.table(rows)


PARTS = [images, audio, video, model3d, growth]
