"""Duplicates

`suchlike duplicates` on seeded altered copies among hard negatives, indexed with only the category
that finds copies. Precision and recall count the pairs within groups, so two copies of one
original are a pair too. The targets are 0.99 and 0.95. "Original first" counts the groups that
hold their original; of a mirrored, converted or evenly brightened copy, nothing tells which came
first. CPU times are the whole command's, the first time and again.
"""

import shutil
from collections import defaultdict
from functools import partial
from itertools import combinations

from tests.benchmarks.suites.duplicates.models import write_models
from tests.benchmarks.suites.duplicates.pictures import write_pictures
from tests.benchmarks.suites.duplicates.recordings import write_recordings
from tests.benchmarks.suites.duplicates.videos import write_videos
from tests.benchmarks.usage import run


def family(path):
    """Files are named `FAMILY KIND`, and those of one family are copies."""
    return path.stem.split()[0]


def kind(path):
    return path.stem.split()[1].replace("_", " ")


def pairs_within(groups):
    return {frozenset(pair) for group in groups for pair in combinations(group, 2)}


def measure(bench, write, category):
    made = bench.made(f"duplicates-{write.__name__}-{bench.seed}", partial(write, bench))
    files, families = sorted(made.iterdir()), defaultdict(list)
    for path in files:
        families[family(path)].append(path)
    with bench.indexed(files, categories=[category]) as library:
        # On a copy, so that the kept library has compared nothing.
        run("cp", "-a", "--sparse=always", library.state, copy := library.folder / "compared")
        library.state = copy
        try:
            first, again = library.run("duplicates"), library.run("duplicates")
            with library.served():
                listed = library.client.duplicates().groups
        finally:
            shutil.rmtree(library.state)
        groups = [[library.source(each) for each in group.objects] for group in listed]
    found, true = pairs_within(groups), pairs_within(families.values())
    led = [kind(group[0]) == "original" for group in groups if "original" in map(kind, group)]
    bench.table(
        [
            {
                "Files": len(files),
                "True pairs": len(true),
                "Precision": len(found & true) / len(found),
                "Recall": len(found & true) / len(true),
                "Original first": sum(led) / len(led),
                "CPU s": first.cpu,
                "CPU s again": again.cpu,
                "Indexing, CPU s": library.indexing.cpu,
            }
        ]
    )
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
    differ in one figure, and several photos of each of ten DVD covers.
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
    gears one tooth apart, plates with other small marks, and left and right brackets.
    """
    measure(bench, write_models, "copy")


PARTS = [images, audio, video, model3d]
