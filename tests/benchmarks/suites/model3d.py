"""3D models

Measured on the Princeton Shape Benchmark (Shilane, Min, Kazhdan and Funkhouser, 2004), whose
classes were assigned by people. Settings were chosen on its train split, and the figures are for
the 907 models of its test split unless a section says otherwise. Identical files are one object.
"""

import random
from collections import defaultdict

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from suchlike_gateway.evaluation.metrics import summarise
from tests.benchmarks.data import read_csv
from tests.benchmarks.usage import stopwatch

THESIS = ["lightfield", *(f"sphericalharmonics{kind}" for kind in ("low", "default", "high"))]
THESIS_TOP_5 = {
    "sphericalharmonicsdefault": 0.302,
    "lightfieldzernike": 0.207,
    "lightfieldfourier": 0.158,
}
PHOTO_CLASSES = {
    "car_(sedan)": ["sedan"],
    "cup": ["mug"],
    "flower": ["flowers", "flower_with_stem"],
    "pistol": ["handgun"],
    "table": ["table", "round"],
}
"""Sketchy's labels that Princeton words differently. Others must equal a class or its parent."""
QUALIFIERS = {
    "barren": "barren tree",
    "commercial": "commercial airplane",
    "conical": "conical tree",
    "desktop": "desktop computer",
    "multi_fuselage": "multi fuselage airplane",
    "rectangular": "rectangular table",
    "round": "round table",
    "semi": "semi truck",
    "single_leg": "single leg table",
    "walking": "walking human",
}
"""Classes whose names mean little without the noun above them in Princeton's hierarchy."""
SECOND_TIER = 100
"""Results that hold twice the largest class."""
TIMED_MESHES = 60
COPIES = 40


def split(bench):
    return "train" if bench.quick else "test"


def princeton(bench, *splits):
    """Each model's row by its path. Quick mode has the first three models of each train class."""
    classes = defaultdict(list)
    for row in read_csv(bench.sources / "model3d/psb/labels.csv"):
        if row["split"] in (splits or [split(bench)]):
            classes[row["class"]].append(row)
    kept = (row for rows in classes.values() for row in rows[: 3 if bench.quick else None])
    return {bench.data / row["split"] / row["file"]: row for row in kept}


def both_splits(bench):
    return princeton(bench) if bench.quick else princeton(bench, "train", "test")


def classes_of(models):
    return {path: row["class"] for path, row in models.items()}


def successes(rankings):
    summary = summarise(rankings)
    return {"Queries": len(rankings), **{f"Top-{k}": summary[f"success_at_{k}"] for k in (1, 5)}}


def by_model(bench):
    """By model

    Every model is a query, by "more like this". `relief` is what the default ranks by when no
    neural network could be downloaded. The targets for the default are 0.82 and 0.60.
    """
    labels, rows = classes_of(princeton(bench)), []
    with bench.library(labels) as library:
        for name, categories in (("Default", {}), ("`relief`", {"relief": 1})):
            summary = summarise(
                library.leave_one_out(labels, limit=SECOND_TIER, categories=categories)
            )
            measures = "nearest_neighbour", "first_tier", "second_tier", "e_measure"
            scores = {each.replace("_", " ").capitalize(): summary[each] for each in measures}
            rows.append(({"Ranking": name} | scores, {"Ranking": name} | library.latency()))
    for table in zip(*rows, strict=True):
        bench.table(table)


def thesis(bench):
    """The thesis's descriptors

    On all 1,814 models, as in the thesis's section 7.5: how often a model of the query's class,
    other than the query, is in the top 5. The targets are twice the thesis's figures.
    """
    labels, rows = classes_of(both_splits(bench)), []
    with bench.library(labels, categories=THESIS) as library:
        for name, reference in THESIS_TOP_5.items():
            rankings = library.leave_one_out(labels, limit=5, categories={name: 1})
            latency = library.latency()["Total ms, median / p95"]
            figures = {"Thesis, top-5": reference, "ms, median / p95": latency}
            rows.append({"Category": f"`{name}`"} | successes(rankings) | figures)
    bench.table(rows)


def by_sketch(bench):
    """By sketch

    The test sketches of Quick, Draw! (Google) and TU Berlin (Eitz, Hays and Alexa) whose class is
    in the split, judged by the classes of the SHREC'13 sketch track. The target for top-1 is 0.50.
    """
    models, folder = princeton(bench), bench.sources / "model3d/sketches"
    relevant, rankings = defaultdict(list), defaultdict(list)
    for row in read_csv(folder / "model_classes.csv"):
        if (path := bench.data / row["split"] / row["file"]) in models:
            relevant[row["sketch_class"]].append(path)
    rows = read_csv(folder / "labels.csv")
    rows = [row for row in rows if row["split"] == split(bench) and row["class"] in relevant]
    with bench.library(models) as library:
        for row in bench.sample(rows, quick=60):
            reply = library.search(sketch=bench.data / row["file"], limit=10)
            for source in ("all", row["source"]):
                rankings[source].append(library.ranking(reply, relevant[row["class"]]))
        bench.table({"Sketches": name} | successes(each) for name, each in rankings.items())
        bench.table([library.latency()])


def by_text(bench):
    """By words

    Each class's name is a query, with spaces for underscores. Some names, such as "rectangular"
    and "semi", mean little alone, so the second row adds their noun. The target for top-1 is 0.80.
    """
    labels = classes_of(princeton(bench))
    with bench.library(labels) as library:

        def ranking(name, words):
            reply = library.search(text=words.replace("_", " "), limit=10)
            return library.ranking(reply, [path for path in labels if labels[path] == name])

        bare = {name: ranking(name, name) for name in sorted(set(labels.values()))}
        fuller = {name: ranking(name, QUALIFIERS[name]) for name in bare if name in QUALIFIERS}
        rows = {"As they are": bare, "With their nouns": bare | fuller}
        bench.table({"Names": name} | successes([*each.values()]) for name, each in rows.items())
        bench.table([library.latency()])


def by_photo(bench):
    """By photo

    Sketchy's photos (Sangkloy, Burnell, Ham and Hays) whose class is in the split. The pairing of
    the two sets' class names is model-labelled. The target for top-1 is 0.60.
    """
    models, folder = princeton(bench), bench.data / "sketchy"

    def relevant(label):
        names = set(PHOTO_CLASSES.get(label, [label]))
        return [path for path, row in models.items() if names & {row["class"], row["parent_class"]}]

    rows = [row for row in read_csv(folder / "photos.csv") if relevant(row["label"])]
    with bench.library(models) as library:
        rankings = [
            library.ranking(
                library.search(folder / row["file"], media_types=["model3d"], limit=10),
                relevant(row["label"]),
            )
            for row in bench.sample(rows, quick=40)
        ]
        bench.table([{"Classes": len({row["label"] for row in rows})} | successes(rankings)])


def resaved(path, number, folder):
    """A copy in another pose and format. Odd numbers are cut finer and rounded to four digits."""
    mesh, seeded = trimesh.load_mesh(path, process=False), np.random.default_rng(number)
    if number % 2:
        mesh = mesh.subdivide(np.arange(len(mesh.faces) // 2))
    vertices = Rotation.random(rng=seeded).apply(mesh.vertices - mesh.centroid) / mesh.scale
    vertices = (vertices.round(4) if number % 2 else vertices) * 10 ** seeded.uniform(-1, 3) + 5
    copy = folder / f"{number}.{('stl', 'obj', 'ply', 'glb', '3mf')[number % 5]}"
    trimesh.Trimesh(vertices, mesh.faces, process=False).export(copy)
    return copy


def copies(bench):
    """The same shape in another file

    Models are turned, rescaled and saved as STL, OBJ, PLY, GLB or 3MF; every second one is also cut
    into other triangles and rounded. The benchmark holds some shapes twice, so a copy may rightly
    verify more than one model, but never one of another class.
    """
    labels = classes_of(princeton(bench))
    originals = random.Random(bench.seed).sample(sorted(labels), COPIES)
    folder, outcomes = bench.made("model3d-copies", lambda _: None), []
    with bench.library(labels) as library:
        for number, path in enumerate(originals):
            reply = library.search(resaved(path, number, folder), limit=10)
            verified = [library.source(hit) for hit in reply.results if hit.verified]
            outcomes.append(
                {
                    "Original first": reply.results[0].id == library.id(path),
                    "Original verified": library.id(path) in map(library.id, verified),
                    "Another class verified": any(labels[hit] != labels[path] for hit in verified),
                }
            )
        shares = {name: np.mean([each[name] for each in outcomes]) for name in outcomes[0]}
        bench.table([{"Queries": len(outcomes)} | shares])
        bench.table([library.latency()])
    with bench.indexed(labels) as library:
        cold = library.run("search", originals[0])
        bench.table([{"Command": "`suchlike search MODEL`, no server"} | cold.row()])


def indexing(bench):
    """Indexing

    CPU time of `suchlike index`, start-up included. The yardstick is trimesh's `voxelized` alone,
    at 64 voxels along the longest side, on every 15th mesh. The targets are 1.5 times that for all
    standard features, and 0.1 times for the thesis's categories.
    """
    models = sorted(princeton(bench))
    meshes = [trimesh.load_mesh(path) for path in models[:: len(models) // TIMED_MESHES]]
    with stopwatch() as used:
        for mesh in meshes:
            mesh.voxelized(mesh.extents.max() / 64)
    yardstick = used.cpu / len(meshes)
    rows = [{"Work": "trimesh's voxelising", "CPU s a mesh": yardstick}]
    works = {
        "All standard features": (models, []),
        "The thesis's categories, on both splits": (both_splits(bench), THESIS),
    }
    for name, (files, categories) in works.items():
        with bench.indexed(files, categories=categories) as library:
            each = library.indexing.cpu / len(files)
            figures = {"CPU s a mesh": each, "Times trimesh": each / yardstick}
            rows.append({"Work": name} | figures | library.indexing.row())
    bench.table(rows)


def write_scan(folder):
    """A bumpy ring of five million triangles."""
    ring = trimesh.creation.torus(1, 0.4, 2500, 1000, process=False)
    ring.vertices += 0.02 * np.sin(25 * ring.vertices[:, [1, 2, 0]])
    for suffix in ("ply", "stl"):
        ring.export(folder / f"scan.{suffix}")


def large(bench):
    """A scan of five million triangles

    Generated, and indexed alone with all standard features, start-up included.
    """
    rows = []
    for path in sorted(bench.made("model3d-scan", write_scan).iterdir()):
        with bench.indexed([path], fresh=True) as library:
            file = {"File": path.name, "MB": path.stat().st_size // 10**6}
            rows.append(file | library.indexing.row())
    bench.table(rows)


PARTS = [by_model, thesis, by_sketch, by_text, by_photo, copies, indexing, large]
