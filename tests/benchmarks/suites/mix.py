"""The default mix"""

from collections import defaultdict
from itertools import chain

import numpy as np

from tests.benchmarks.data import read_csv
from tests.benchmarks.suites import classes, image, model3d
from tests.benchmarks.suites.video import moments
from tests.benchmarks.suites.video.files import real_clips

DEPTH = 100


def scores(library, term, cases, depth=DEPTH):
    """The mean score of the default and of each category. A case is search options and a judge."""
    offered = [
        each for each in library.client.categories() if each.extracted and term in each.terms
    ]
    asked = [each.name for each in offered]
    mixes = {name: dict.fromkeys(asked, 0) | {name: 1} for name in asked}
    mixes["default"] = {each.name: each.mix.get(term, 0) for each in offered}
    judged = defaultdict(list)
    for options, judge in cases:
        with library.client.stream(**options, categories=asked, limit=depth) as stream:
            for name, weights in mixes.items():
                judged[name].append(judge(stream.weigh({"categories": weights})))
    return len(judged["default"]), {name: float(np.mean(each)) for name, each in judged.items()}


def first(library, relevant, ignored=()):
    return lambda reply: library.ranking(reply, relevant, ignored).reciprocal_rank()


def every(library, relevant, ignored=()):
    return lambda reply: library.ranking(reply, relevant, ignored).average_precision()


def spread(items, count):
    items = list(items)
    return [items[row] for row in np.unique(np.linspace(0, len(items) - 1, count, dtype=int))]


def alike(labels, path):
    return [other for other in labels if labels[other] == labels[path]]


def pictures(bench):
    indexed, altered = image.altered_queries(bench)
    folder = bench.data / "corel1k"
    labels = {folder / row["file"]: row["label"] for row in read_csv(folder / "labels.csv")}
    labels = {path: labels[path] for path in indexed}
    with bench.library(indexed) as library:
        sketches = altered["sketch"]
        cases = [({"sketch": query}, first(library, [photo])) for query, photo in sketches]
        yield "Images: colour sketches", "MRR", scores(library, "sketch", cases, 10)
        cases = [
            ({"like": library.id(path)}, every(library, alike(labels, path), [path]))
            for path in spread(indexed[bench.seed % 2 :: 2], 30)
        ]
        yield "Images: the same kind", "mAP", scores(library, "image", cases)


def drawings(bench):
    folder = bench.data / "sketchy"
    rows = read_csv(folder / "sketches.csv")
    tuning = set(sorted({row["drawn_from"] for row in rows})[::3])
    photos = read_csv(folder / "photos.csv")
    kinds = sorted({row["label"] for row in photos})[bench.seed :: 3]
    photos = {row["file"] for row in photos if row["label"] in kinds}
    drawn = {file for file in photos if (file in tuning) == bench.quick}
    rows = spread((row for row in rows if row["drawn_from"] in drawn), 80)
    with bench.library(folder / file for file in photos) as library:
        cases = [
            ({"sketch": folder / row["file"]}, first(library, [folder / row["drawn_from"]]))
            for row in rows
        ]
        yield "Images: line sketches", "MRR", scores(library, "sketch", cases, 20)


def videos(bench):
    tool = moments.generators(bench)
    framings = [moments.bordered, moments.cropped, moments.mirrored, tool["meme"]]
    made = {
        ("stills", "image", 27): moments.queries(
            bench, "stills", framings, 4 if bench.quick else 12
        ),
        ("sketches", "sketch", 108): moments.queries(
            bench, "sketches", [tool["sketch"]], 6 if bench.quick else 12
        ),
    }
    with bench.library(real_clips(bench)) as library:

        def shot(clip, time):
            return lambda reply: 1 / moments.rank_among_shots(reply.results, library.id(clip), time)

        for (name, term, count), conditions in made.items():
            cases = [
                ({"sketch" if term == "sketch" else "query": query}, shot(clip, time))
                for query, clip, time in spread(chain(*conditions.values()), count)
            ]
            yield f"Video: {name}", "MRR", scores(library, term, cases, 10)


def models(bench):
    labels = model3d.classes_of(rows_of := model3d.princeton(bench))
    folder, relevant = bench.sources / "model3d/sketches", defaultdict(list)
    for row in read_csv(folder / "model_classes.csv"):
        if (path := bench.data / row["split"] / row["file"]) in labels:
            relevant[row["sketch_class"]].append(path)
    rows = read_csv(folder / "labels.csv")
    rows = [
        row for row in rows if row["split"] == model3d.split(bench) and row["class"] in relevant
    ]
    with bench.library(labels) as library:
        cases = [
            ({"like": library.id(path)}, every(library, alike(labels, path), [path]))
            for path in spread(labels, 180)
        ]
        yield "3D: by model, stored", "mAP", scores(library, "model3d", cases)
        cases = [
            ({"query": path}, every(library, alike(labels, path), [path]))
            for path in spread(labels, 180)
        ]
        yield "3D: by model, as a file", "mAP", scores(library, "model3d", cases)
        cases = [
            ({"sketch": bench.data / row["file"]}, first(library, relevant[row["class"]]))
            for row in spread(rows, 60)
        ]
        yield "3D: by sketch", "MRR", scores(library, "sketch", cases, 20)
        members = {name: classes.among(rows_of, kinds) for name, kinds in classes.PRINCETON.items()}
        cases = [
            ({"class_name": name}, every(library, paths))
            for name, paths in members.items()
            if paths
        ]
        yield "3D: by class", "mAP", scores(library, "class", cases, 200)


def against_single_categories(bench):
    """Against the best single category

    An even sample of each benchmark's queries is searched once with every category that the
    library has for it. The results are then weighed again: as the default mix does, and with each
    category alone. Scores are in points of 100, and the target is a default at most 2 points below
    the best. The same kind of image is sought among the 900 Corel photos of the altered copies,
    and line sketches search every third class of Sketchy. The weights were chosen on seed 1 and the
    train splits, but those for paintings, models and classes after these rows had shown a gap.

    Similar sounds has such rows in its own section. Two more sorts are left out. In words, humming,
    motion and 3D by photo, the default is one category, or one plus a match in names. In altered
    copies, the same object, the same recording, other versions, video clips and the same shape, the
    default scores 98 or more on average in its own section, so no category can be 2 points ahead.
    """
    rows = []
    for stage in (pictures, drawings, videos, models):
        for name, measure, (count, means) in stage(bench):
            print(name, {each: round(100 * mean, 1) for each, mean in means.items()}, flush=True)
            default, best = means.pop("default"), max(means, key=means.get)
            rows.append(
                {
                    "Benchmark": name,
                    "Queries": count,
                    "Measure": measure,
                    "Default": f"{100 * default:.1f}",
                    "Best category": f"`{best}`",
                    "Its score": f"{100 * means[best]:.1f}",
                    "Difference": f"{100 * (default - means[best]):+.1f}",
                }
            )
    bench.table(rows)


PARTS = [against_single_categories]
