"""The thesis's scenarios"""

import math
from contextlib import contextmanager
from functools import partial

import numpy as np

from suchlike import api
from suchlike.asking import file_term
from tests.benchmarks.data import link, made_once, read_csv
from tests.benchmarks.suites import audio, image, model3d
from tests.benchmarks.suites.duplicates.copying import on_a_copy
from tests.benchmarks.suites.scenarios.props import performances, write_logos, write_parts
from tests.benchmarks.suites.video import moments
from tests.benchmarks.suites.video.files import real_clips
from tests.benchmarks.usage import run

JUDGED, TRIALS = 15, 8
THESIS = {
    "A": (
        (0.77, 0.92), (0.92, 0.92), (0.63, 0.69), (1.0, 1.0), (0.47, 0.85), (1.0, 1.0),
        (0.56, 0.77), (0.63, 1.0), (0.64, 0.92), (0.70, 0.69), (1.0, 1.0), (0.77, 0.77),
    ),
    "B": (
        (0.33, 0.67), (1.0, 1.0), (0.80, 1.0), (1.0, 1.0), (1.0, 1.0), (0.92, 1.0),
        (0.17, 0.33), (0.66, 1.0), (0.39, 0.67), (1.0, 1.0), (1.0, 1.0), (1.0, 1.0),
    ),
}  # fmt: skip
"""Table 7.2: the MRR and the success rate of scenarios 1 to 12."""


@contextmanager
def with_things(bench, files, things):
    """The kept library of `files`, with a few things added for this run."""
    with bench.indexed(files) as library, on_a_copy(library):
        added = library.folder / f"added-{things.parent.name}"
        links = {
            path: added / f"{10**6 + number}{path.suffix}"
            for number, path in enumerate(sorted(things.iterdir()))
        }
        made_once(added, lambda _: [link(*pair) for pair in links.items()])
        library.links |= links
        library.run("index", added)
        with library.served():
            yield library


def rank(library, relevant, *query, ignored=(), **options):
    """Of the first relevant result."""
    reply = library.search(*query, limit=JUDGED + len(ignored), **options)
    reciprocal = library.ranking(reply, relevant, ignored).reciprocal_rank()
    return 1 / reciprocal if reciprocal else math.inf


def pictures(bench):
    indexed, altered = image.altered_queries(bench)
    folder = bench.data / "corel1k"
    labels = {folder / row["file"]: row["label"] for row in read_csv(folder / "labels.csv")}
    made = bench.made(f"scenario-logos-{bench.seed}", partial(write_logos, bench.seed))
    with with_things(bench, indexed, made / "things") as library:
        for name, label in (("A1", "horses"), ("B1", "mountains")):
            kind = {path for path in labels if labels[path] == label}
            examples = sorted(kind - set(indexed))[:TRIALS]
            ranks = [rank(library, kind & set(indexed), path) for path in examples]
            yield name, f"Photos of {label}, by another such photo", ranks
        for name, how, words in (("A2", "grey", "grey"), ("B2", "screen", "distorted")):
            ranks = [rank(library, [photo], query) for query, photo in altered[how][:TRIALS]]
            yield name, f"A photo, by a {words} copy", ranks
        for name, ink, words in (("A3", "red", "wide"), ("B3", "green", "narrow")):
            drawings = sorted(made.glob(f"drawings/{ink} *"))
            ranks = [rank(library, [made / "things" / path.name], sketch=path) for path in drawings]
            yield (
                name,
                f"A {ink} logo with a {words} margin, by a drawing that fills its sheet",
                ranks,
            )


def recordings(bench):
    music, tracks, clips = audio.tracks_and_clips(bench)
    truth = read_csv(clips / "truth.csv")
    with bench.library(tracks) as library:
        for number, how, words in ((4, "clean_3s", ""), (5, "noise_3s", " under equal noise")):
            rows = [row for row in truth if row["condition"] == how]
            for half, letter in enumerate("AB"):
                ranks = [
                    rank(
                        library,
                        [music / row["track"]],
                        clips / row["query"],
                        categories=["audiofingerprint"],
                    )
                    for row in rows[half::2][:TRIALS]
                ]
                yield f"{letter}{number}", f"A track, by 3 s{words}", ranks


def versions(bench):
    made, truth = performances(bench)
    asked = {"A6": (7, truth[:TRIALS]), "B6": (9, truth[-TRIALS:])}

    def cut(folder):
        for seconds, rows in asked.values():
            for row in rows:
                name = row["query"]
                run(*audio.FFMPEG, "-i", made / "queries" / name, "-t", seconds, folder / name)

    clips = bench.made(f"{made.name}-scenarios", cut)
    with bench.library(made.glob("index/*"), profile="full") as library:
        for name, (seconds, rows) in asked.items():
            ranks = []
            for row in rows:
                same = [
                    made / "index" / r["recording"] for r in truth if r["piece"] == row["piece"]
                ]
                own = made / "index" / row["recording"]
                ranks.append(rank(library, same, clips / row["query"], ignored=[own]))
            yield name, f"Another performance, by {seconds} s of one", ranks


def videos(bench):
    tool, count = moments.generators(bench), 6 if bench.quick else 12
    sketches = moments.queries(bench, "sketches", [tool["sketch"]], count)["sketch"]
    alterations = [moments.bordered, moments.cropped, moments.mirrored, tool["meme"]]
    stills = moments.queries(bench, "stills", alterations, 4 if bench.quick else 12)
    # Only one clip has both several shots and sound throughout.
    scored = {
        name: [case for case in cases if case[1].stem == "wannaworktogether"][:TRIALS]
        for name, cases in (("A8", sketches), ("B8", stills["bordered"]))
    }

    def cut(folder):
        for name, seconds in (("A8", 10), ("B8", 5)):
            for query, clip, time in scored[name]:
                span = ("-ss", max(time - seconds / 2, 0), "-t", seconds)
                run(*audio.FFMPEG, *span, "-i", clip, "-vn", folder / f"{query.stem}.wav")

    sounds = bench.made(f"scenario-sounds-{bench.seed}", cut)
    with bench.library(real_clips(bench)) as library:

        def shot_rank(clip, time, *terms):
            results = library.search(api.Query([api.Component(list(terms))])).results
            return moments.rank_among_shots(results, library.id(clip), time)

        for half, name in enumerate(("A7", "B7")):
            cases = sketches[half * count // 2 :: count]
            ranks = [
                shot_rank(clip, time, file_term("sketch", query)) for query, clip, time in cases
            ]
            yield name, "A shot, by a colour sketch", ranks
        for name, words in (("A8", "a rough likeness and 10"), ("B8", "a still and 5")):
            ranks = [
                shot_rank(
                    clip,
                    time,
                    file_term("image", query),
                    file_term("audio", sounds / f"{query.stem}.wav"),
                )
                for query, clip, time in scored[name]
            ]
            yield name, f"A shot, by {words} s of its sound", ranks
        cases = stills["meme"][:: len(stills["meme"]) // len(library.links)]
        ranks = [shot_rank(clip, time, file_term("image", query)) for query, clip, time in cases]
        yield "A9", "A shot, by a framed and captioned still", ranks
        folder = bench.data / "sketchy"
        photos = [
            row["file"] for row in read_csv(folder / "photos.csv") if row["label"] == "bicycle"
        ]
        ranks = [rank(library, [bench.data / "video/bikes.mp4"], folder / name) for name in photos]
        yield "B9", "The video with bicycles, by a photo of another bicycle", ranks


def models(bench):
    indexed = model3d.princeton(bench)
    rows = read_csv(bench.sources / "model3d/psb/labels.csv")
    sketches = read_csv(bench.sources / "model3d/sketches/labels.csv")

    def having(column, value, split):
        chosen = (row for row in rows if row[column] == value and row["split"] == split)
        return [bench.data / split / row["file"] for row in chosen]

    ours, other = ("train", "test") if bench.quick else ("test", "train")
    chess = having("class", "chess_piece", "train")[::-1]
    made = bench.made(f"scenario-parts-{bench.seed}", partial(write_parts, bench.seed, chess[:6]))
    with with_things(bench, indexed, made / "things") as library:

        def ranks(relevant, term, queries):
            relevant = [path for path in relevant if path in library.links]
            return [
                rank(library, relevant, **{term: query}) if term else rank(library, relevant, query)
                for query in list(queries)[:TRIALS]
            ]

        drawn = (
            bench.data / row["file"]
            for row in sketches
            if (row["class"], row["source"], row["split"]) == ("helicopter", "tu_berlin", ours)
        )
        yield (
            "A10",
            "A helicopter, by a person's sketch",
            ranks(having("class", "helicopter", ours), "sketch", drawn),
        )
        drawn = sorted(made.glob("drawings/*"))
        yield (
            "B10",
            "The letter R among eight letters, by a line drawing",
            ranks([made / "things/letter R.stl"], "sketch", drawn),
        )
        planes = having("parent_class", "airplane", ours)
        yield (
            "A11",
            "Airplanes, by another",
            ranks(planes, None, having("parent_class", "airplane", other)[::11]),
        )
        yield (
            "B11",
            "Chess pieces, by another",
            ranks(list(made.glob("things/chess *")), None, chess[6:]),
        )
        words = ["a bolt", "hex bolt", "a screw with a hexagonal head"]
        yield "A12", "A bolt, by words", ranks(list(made.glob("things/bolt *")), "text", words)
        words = ["a gear", "cogwheel", "a toothed wheel"]
        yield "B12", "A gear, by words", ranks(having("class", "gear", ours), "text", words)


def restaged(bench):
    """Twenty-four tasks

    The scenarios of the thesis's appendix B, restaged on our data, against its table 7.2. **Ours
    are scripted, and its were carried out by people**, who judged relevance themselves and could
    ask again. They also searched far more: 164,512 images, 4,397 recordings, 200 videos and 12,969
    models, against our 924 images, 40 tracks or the performances of 15 pieces, 9 videos and 924
    models, each in a library of its own. So this shows that each kind of task can be done, and is
    no like-for-like comparison. A trial is one query with default settings, but for A4, A5, B4 and
    B5, which name the fingerprint as the thesis's hints do. It succeeds if a relevant result is
    among the first 15. Logos, letters, bolts and all drawings but A10's are generated, and the
    words are model-written. The target for the mean MRR is 0.90.
    """
    rows = {}
    for stage in (pictures, recordings, versions, videos, models):
        for name, task, ranks in stage(bench):
            ranks = np.array(ranks)
            mrr, success = THESIS[name[0]][int(name[1:]) - 1]
            rows[name[0], int(name[1:])] = {
                "Scenario": name,
                "Restaged as finding": task,
                "Trials": len(ranks),
                "MRR": np.mean((ranks <= JUDGED) / ranks),
                "Thesis, MRR": mrr,
                "Success": np.mean(ranks <= JUDGED),
                "Thesis, success": success,
            }
            print(name, ranks, flush=True)
    measures = "MRR", "Thesis, MRR", "Success", "Thesis, success"
    means = {name: np.mean([row[name] for row in rows.values()]) for name in measures}
    bench.table([*(rows[key] for key in sorted(rows)), {"Scenario": "Mean", **means}])
    behind = [
        row["Scenario"]
        for row in rows.values()
        if row["MRR"] < row["Thesis, MRR"] or row["Success"] < row["Thesis, success"]
    ]
    bench.note(f"Behind the thesis in either measure: {', '.join(behind) or 'none'}.")


PARTS = [restaged]
