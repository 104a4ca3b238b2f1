"""Shot boundaries."""

import json
from collections import Counter, defaultdict

import numpy as np

from tests.benchmarks.data import read_csv
from tests.benchmarks.suites.video import reels
from tests.benchmarks.suites.video.files import write_video

TOLERANCE = 2


def boundaries(bench):
    """Shot boundaries in broadcasts

    The 39 cuts and 19 gradual transitions of `shots.csv`, which took no part in tuning. A boundary
    counts if it lies within two frames of a transition, one to one. PySceneDetect has its defaults.
    """
    if bench.quick:
        bench.note("These labels are for testing only, so quick mode leaves them out.")
        return
    truth = defaultdict(list)
    for row in read_csv(bench.data / "video/shots.csv"):
        transition = row["kind"], int(row["first_frame"]), int(row["last_frame"])
        truth[bench.data / "video" / row["file"]].append(transition)
    compare(bench, truth, 30000 / 1001, target=0.87)


def splices(bench):
    """Shot boundaries in seeded splices

    Reels of 20 shots from the six other clips, joined by cuts and by dissolves, fades and wipes of
    6 to 35 frames. Some shots pan and zoom, are dim or hold a flash, and some reels have a caption
    throughout. The detector was tuned on another seed of the same footage.
    """
    count = 3 if bench.quick else 12

    def make(folder):
        takes = reels.load_takes(bench.data / "video")
        for number in range(count):
            frames, truth = reels.reel(takes, np.random.default_rng([bench.seed, number]))
            write_video(folder / f"{number}.mp4", frames, reels.RATE)
            (folder / f"{number}.json").write_text(json.dumps(truth))

    folder = bench.made(f"video-splices-{bench.seed}-{count}", make)
    truth = {
        path: json.loads(path.with_suffix(".json").read_text()) for path in folder.glob("*.mp4")
    }
    compare(bench, truth, reels.RATE, target=0.95)


def compare(bench, truth, rate, target):
    import scenedetect

    with bench.library(truth, categories=["globalcolor"]) as library:
        shots = {path: library.client.object(library.id(path)).segments for path in truth}
    ours = {path: [round(shot.start * rate) for shot in shots[path][1:]] for path in truth}
    rows = [{"Detector": "Suchlike", **scored(ours, truth), "Target F1": target}]
    for detector in (scenedetect.ContentDetector, scenedetect.AdaptiveDetector):
        scenes = {path: scenedetect.detect(str(path), detector()) for path in truth}
        found = {path: [start.frame_num for start, _ in scenes[path][1:]] for path in truth}
        rows.append({"Detector": f"PySceneDetect, {detector.__name__}", **scored(found, truth)})
    bench.table(rows)


def scored(found, truth):
    hits, kinds = Counter(), Counter(kind for listed in truth.values() for kind, _, _ in listed)
    for path, transitions in truth.items():
        hits.update(kind for kind, _, _ in pair_up(found[path], transitions)[0])
    detections = sum(map(len, found.values()))
    return {
        "F1": 2 * hits.total() / (detections + kinds.total()),
        "Precision": hits.total() / detections,
        **{kind.title(): f"{hits[kind]} of {count}" for kind, count in sorted(kinds.items())},
    }


def pair_up(found, truth):
    """The transitions that were found, and the boundaries that are left over."""
    unused, hit = sorted(found), []
    for transition in truth:
        _, first, last = transition
        if inside := [frame for frame in unused if first - TOLERANCE <= frame <= last + TOLERANCE]:
            unused.remove(inside[0])
            hit.append(transition)
    return hit, unused
