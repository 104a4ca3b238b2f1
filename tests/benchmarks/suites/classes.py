"""Generative classes

On the 907 models of the Princeton Shape Benchmark's test split (Shilane, Min, Kazhdan and
Funkhouser, 2004), whose classes were assigned by people. Classes are trained on generated samples
only; their shapes, the settings and the tag thresholds were chosen on the train split. The pairing
of built-in classes with Princeton's is model-labelled. It has no columns and no bolts.
"""

from contextlib import contextmanager, suppress

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from suchlike.api.classes import NewClass
from suchlike.errors import NotFound
from suchlike_model3d.classes.builtin.sedan import sedan
from tests.benchmarks.suites.model3d import princeton
from tests.benchmarks.usage import stopwatch

PRINCETON = {
    "sedan": {"sedan"},
    "airplane": {"airplane"},
    "chair": {"dining_chair", "desk_chair"},
    "table": {"rectangular", "round", "single_leg"},
    "vase": {"vase"},
    "gear": {"gear"},
    "column": set(),
    "bolt": set(),
}
"""The classes, or parents of classes, that each built-in one stands for."""
CARS = {"car", "suv", "jeep", "pickup_truck", "monster_truck", "semi"}
PAPER = ["hid", "salientviews"]
SAMPLES, SEEDS = 50, (1, 2, 3)


def among(models, names):
    return [path for path, row in models.items() if names & {row["class"], row["parent_class"]}]


def ranks(library, name, relevant, **options):
    """Where the relevant files come, counted from 1. Identical files share a place."""
    found = library.search(class_name=name, limit=len(library.links), **options).results
    places = {hit.id: place for place, hit in enumerate(found, start=1)}
    return sorted(places.get(library.id(path), len(library.links)) for path in relevant)


def sedans_drawn(seed):
    meshes = (trimesh.util.concatenate(sedan(**values)) for values in sedan.draw(SAMPLES, seed))
    return [mesh.export(file_type="stl") for mesh in meshes]


@contextmanager
def trial(library):
    """A name for a class that the kept library is rid of afterwards."""
    try:
        yield "trial"
    finally:
        with suppress(NotFound):
            library.client.remove_class("trial")


def sedans(bench):
    """The paper's sedans

    The paper has all 10 within the top 16 by `hid`. The targets are that for three sampling seeds,
    14 for the default mix, and 7 in the top 16 for `salientviews`.
    """
    models, rows = princeton(bench), []
    relevant = among(models, PRINCETON["sedan"])

    def row(ranking, samples, found):
        figures = {"Last sedan": found[-1], "In the top 16": sum(rank <= 16 for rank in found)}
        rows.append({"Ranking": ranking, "Samples": samples} | figures)

    with bench.library(models, categories=PAPER) as library, trial(library) as name:
        for category in PAPER:
            row(
                f"`{category}`",
                "Built in",
                ranks(library, "sedan", relevant, categories=[category]),
            )
        for seed in SEEDS:
            library.client.add_class(name, NewClass(sedans_drawn(seed)))
            for category in PAPER:
                found = ranks(library, name, relevant, categories=[category])
                row(f"`{category}`", f"{SAMPLES}, seed {seed}", found)
    with bench.library(models) as library:
        row("Default", "Built in", ranks(library, "sedan", relevant))
    bench.table(sorted(rows, key=lambda each: each["Ranking"]))


def built_in(bench):
    """The built-in classes

    Average precision. The target for the default's mean, which leaves out `sedan`, is 0.70.
    """
    models = princeton(bench)
    members = {name: paths for name in PRINCETON if (paths := among(models, PRINCETON[name]))}

    def row(library, ranking, **options):
        precisions = {}
        for name, relevant in members.items():
            reply = library.search(class_name=name, limit=len(models), **options)
            precisions[name] = library.ranking(reply, relevant).average_precision()
        mean = np.mean([value for name, value in precisions.items() if name != "sedan"])
        return {"Ranking": ranking, **precisions, "Mean": mean}

    rows = [{"Ranking": "Members", **{name: len(paths) for name, paths in members.items()}}]
    with bench.library(models) as library:
        rows.append(row(library, "Default"))
        rows.append(row(library, "Without networks", categories={"hid": 0.3, "relief": 1}))
        library.latency()
        for name in [*PRINCETON] * 4:
            library.search(class_name=name)
        latency = library.latency()
    with bench.library(models, categories=PAPER) as library:
        rows += [row(library, f"`{name}`", categories=[name]) for name in PAPER]
    bench.table(rows)
    bench.table([latency])


def tagged(library):
    """Pairs of a class and an object's id."""
    pages = {
        name: library.client.objects(where=[f"class={name}"], limit=2000) for name in PRINCETON
    }
    return {(name, one.id) for name, page in pages.items() for one in page.results}


def tag_figures(given, right):
    hits = len(given & right)
    return {
        "Members": len(right),
        "Tags": len(given),
        "Precision": hits / len(given) if given else "",
        "Recall": hits / len(right) if right else "",
    }


def truth(library, models):
    return {
        (name, library.id(path)) for name in PRINCETON for path in among(models, PRINCETON[name])
    }


def tags(bench):
    """Automatic tags

    The targets over all classes are a precision of 0.90 and a recall of 0.60. A verdict depends on
    the model alone, so a library of only cars, or with no member, gets the tags counted for those.
    """
    models = princeton(bench)
    with bench.library(models) as library:
        given, right = tagged(library), truth(library, models)
        cars = {library.id(path) for path in among(models, CARS)}
    members = {id for _, id in right}
    parts = {f"`{name}`": lambda pair, name=name: pair[0] == name for name in PRINCETON} | {
        "All": lambda _: True,
        f"The {len(cars)} cars and lorries": lambda pair: pair[1] in cars,
        "The models of no built-in class": lambda pair: pair[1] not in members,
    }
    rows = [
        {"Tags of": name} | tag_figures(set(filter(part, given)), set(filter(part, right)))
        for name, part in parts.items()
    ]
    with bench.library(models, categories=PAPER) as library:
        figures = tag_figures(tagged(library), truth(library, models))
        rows.append({"Tags of": "All, in a library with only `hid`"} | figures)
    bench.table(rows)


def turned(bench):
    """Tags of turned files

    Every 15th model and every 6th member, saved as OBJ, whose habit is y up. Half are tipped onto
    z, and half are turned at random.
    """
    models = princeton(bench)
    members = among(models, set().union(*PRINCETON.values()))
    chosen = sorted({*sorted(models)[::15], *members[::6]})

    def write(folder):
        for number, path in enumerate(chosen):
            mesh = trimesh.load_mesh(path, process=False)
            turn = (
                Rotation.random(rng=number) if number % 2 else Rotation.from_euler("x", np.pi / 2)
            )
            mesh.vertices = turn.apply(np.array(mesh.vertices))
            mesh.export(folder / f"{path.stem}.obj")

    folder = bench.made(f"classes-turned-{bench.seed}", write)
    copies = {folder / f"{path.stem}.obj": models[path] for path in chosen}
    rows = []
    for name, files in (("As they come", chosen), ("Turned", copies)):
        known = models if files is chosen else copies
        with bench.library(known) as library:
            ids = set(map(library.id, files))
            pairs = tagged(library), truth(library, known)
            kept = ({pair for pair in each if pair[1] in ids} for each in pairs)
            rows.append({"Files": name, "Models": len(ids)} | tag_figures(*kept))
    bench.table(rows)


def training(bench):
    """Training

    50 sedans with `hid`, and then tagging the library. The command also starts Python, runs the
    generator and draws the contact sheet. The target is 5 s.
    """
    models, meshes, rows = princeton(bench), sedans_drawn(1), []
    sheet = bench.made("classes-sheet", lambda _: None) / "sheet.png"
    command = "classes", "add", "trial", "sedan", "--category", "hid", "--sheet", sheet
    with bench.indexed(models, categories=PAPER) as library:
        used = library.run(*command)
        rows.append({"By": "`suchlike classes add`, no server", "Wall s": used.wall})
        library.run("classes", "remove", "trial")
        with library.served(), trial(library) as name:
            for by in ("The client, first call", "The client, again"):
                with stopwatch() as used:
                    library.client.add_class(name, NewClass(meshes, categories=["hid"]))
                rows.append({"By": by, "Wall s": used.wall})
    bench.table(rows)


PARTS = [sedans, built_in, tags, turned, training]
