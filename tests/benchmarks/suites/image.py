"""Images"""

from collections import defaultdict

import imagehash
import numpy as np
import pillow_heif
from PIL import Image, ImageOps

from suchlike_gateway.evaluation.metrics import Ranking, summarise
from tests.benchmarks.data import read_csv
from tests.benchmarks.usage import stopwatch

COPIES_EACH = 60
TEN_MEGAPIXELS = (3872, 2592)
THESIS_CATEGORIES = (
    *("globalcolor", "localcolor", "quantized", "edge"),
    *("localfeatures", "localfeatures_fast"),
)


def altered_queries(bench):
    """The indexed photos, and for each condition its pairs of query and original."""
    photos = bench.data / "corel1k/images"
    made = bench.generate("image_queries.py", photos, bench.seed, 100)
    conditions = defaultdict(list)
    for row in read_csv(made / "truth.csv"):
        conditions[row["condition"]].append((made / row["query"], photos / row["photo"]))
    return [photos / name for name in (made / "index.txt").read_text().split()], conditions


def nearest(indexed, describe):
    """A peer: ranks the photos by the Euclidean distance between descriptions."""
    known = np.array([describe(Image.open(path)) for path in indexed], float)

    def rank(query, original):
        distances = np.linalg.norm(known - describe(Image.open(query)), axis=1)
        return Ranking.of([indexed[row] for row in np.argsort(distances)[:10]], [original])

    return rank


def top(rankings, k):
    return summarise(rankings)[f"success_at_{k}"]


def copies(bench):
    """Altered copies

    Generated from Corel-1k, of which 900 photos are indexed. A query succeeds if its original comes
    first. The absent photos are the other 100, so a verified result for one is a false alarm; a few
    have a second shot of the same scene among the 900.
    """
    indexed, conditions = altered_queries(bench)
    absent = bench.sample(conditions.pop("absent"), quick=20)
    del conditions["sketch"]
    phash = nearest(indexed, lambda image: imagehash.phash(image).hash.ravel())
    rows = []
    with bench.library(indexed) as library:
        for condition, pairs in conditions.items():
            pairs = bench.sample(pairs[:COPIES_EACH], quick=8)
            replies = [(library.search(query, limit=10), photo) for query, photo in pairs]
            firsts = [(reply.results[0], photo) for reply, photo in replies]
            rows.append(
                {
                    "Condition": condition,
                    "Queries": len(pairs),
                    "Top-1": top([library.ranking(reply, [photo]) for reply, photo in replies], 1),
                    "Also verified": np.mean(
                        [hit.verified and hit.id == library.id(photo) for hit, photo in firsts]
                    ),
                    "pHash top-1": top([phash(*pair) for pair in pairs], 1),
                }
            )
        alarms = sum(library.search(query, limit=10).results[0].verified for query, _ in absent)
        bench.table(rows)
        bench.table([{"Absent photos": len(absent), "With a verified result": alarms}])
        bench.table([library.latency()])


def color_sketches(bench):
    """Colour sketches

    Generated from the same 900 photos: five flat blobs, too large, out of place and off in colour.
    The generator takes Pillow's default quantiser, so its sketches differ between its versions:
    compare figures by the peer's. These are of Pillow 13. The target for top-10 is 0.85.
    """
    indexed, conditions = altered_queries(bench)
    pairs = bench.sample(conditions["sketch"], quick=25)
    grid = nearest(indexed, lambda image: np.ravel(image.resize((8, 8), Image.Resampling.BOX)))
    with bench.library(indexed) as library:
        methods = {
            "As a `sketch` term": [
                library.ranking(library.search(sketch=query, limit=10), [photo])
                for query, photo in pairs
            ],
            "As an `image` term": [
                library.ranking(library.search(query, limit=10), [photo]) for query, photo in pairs
            ],
            "Peer: 8 x 8 colour grid": [grid(*pair) for pair in pairs],
        }
        bench.table(
            {
                "Method": name,
                "Queries": len(pairs),
                "Top-1": top(found, 1),
                "Top-10": top(found, 10),
            }
            for name, found in methods.items()
        )
        bench.table([library.latency()])


def same_object(bench):
    """The same object

    DVD covers from the Stanford Mobile Visual Search set: 60 covers, each as one clean picture and
    four photos. Each file queries all the others. Every third cover was used for tuning.
    """
    folder = bench.data / "dvd-covers"
    covers = {folder / row["file"]: int(row["object"]) for row in read_csv(folder / "labels.csv")}
    if bench.quick:
        covers = {path: cover for path, cover in covers.items() if cover % 3 == 0}
    with bench.library(covers) as library:
        rankings = {
            path: library.ranking(
                library.search(path, limit=len(covers)),
                [other for other in covers if covers[other] == covers[path]],
                ignored=[path],
            )
            for path in bench.sample(covers, quick=30)
        }
        groups = {
            "All": list(rankings.values()),
            "Not tuned on": [ranking for path, ranking in rankings.items() if covers[path] % 3],
        }
        bench.table(
            {
                "Covers": name,
                "Queries": len(found),
                "mAP": summarise(found)["map"],
                "Top-1": top(found, 1),
            }
            for name, found in groups.items()
            if found
        )
        bench.table([library.latency()])


def same_kind(bench):
    """The same kind of thing

    The quick subset of Corel-1k, 200 photos in 10 classes. Each asks for more like itself.
    """
    folder = bench.data / "corel1k"
    rows = read_csv(folder / "labels.csv")
    # Tuning keeps to photos that are not reported on.
    rows = [row for row in rows if (row["in_quick_subset"] == "1") != bench.quick]
    labels = {folder / row["file"]: row["label"] for row in bench.sample(rows, quick=100)}
    with bench.library(labels, profile="full") as library:
        table = []
        for name in ("default", *THESIS_CATEGORIES):
            options = {} if name == "default" else {"categories": {name: 1}}
            rankings = library.leave_one_out(labels, **options)
            mean = summarise(rankings)["map"]
            table.append({"Category": name, "mAP": mean, "Top-1": top(rankings, 1)})
        bench.table(table)


def text(bench):
    """Text

    The quick subset of the Flickr8k test split: 250 photos, with one caption each as the query.
    """
    folder = bench.data / "flickr8k-test"
    rows = read_csv(folder / "captions.csv")
    reported = [row for row in rows if row["in_quick_subset"] == "1"]
    files = {row["file"] for row in reported}
    others = [row for row in rows if row["file"] not in files and row["caption_no"] == "0"]
    rows = bench.sample(others, quick=100) if bench.quick else reported
    with bench.library(folder / row["file"] for row in rows) as library:
        rankings = [
            library.ranking(library.search(text=row["caption"], limit=10), [folder / row["file"]])
            for row in rows
        ]
        bench.table([{"Queries": len(rows), **{f"R@{k}": top(rankings, k) for k in (1, 5, 10)}}])
        bench.table([library.latency()])


def line_sketches(bench):
    """Line sketches

    Human sketches from the Sketchy database, each drawn from one of 504 photos in 63 classes. The
    sketches of every third drawn photo were used for tuning.
    """
    folder = bench.data / "sketchy"
    rows = read_csv(folder / "sketches.csv")
    tuning = set(sorted({row["drawn_from"] for row in rows})[::3])
    rows = [row for row in rows if row["drawn_from"] in tuning or not bench.quick]
    with bench.library(folder / row["file"] for row in read_csv(folder / "photos.csv")) as library:
        groups = defaultdict(list)
        for row in bench.sample(rows, quick=60):
            reply = library.search(sketch=folder / row["file"], limit=10)
            for group in ["All"] if row["drawn_from"] in tuning else ["All", "Not tuned on"]:
                groups[group].append(library.ranking(reply, [folder / row["drawn_from"]]))
        bench.table(
            {
                "Sketches": name,
                "Queries": len(found),
                "Top-1": top(found, 1),
                "Top-10": top(found, 10),
            }
            for name, found in groups.items()
        )
        bench.table([library.latency()])


def write_large_photos(data, count, folder):
    pillow_heif.register_heif_opener()
    rng = np.random.default_rng(0)
    real = [Image.open(data / "awkward-images" / name) for name in ("pug.heic", "arrow.heic")]
    small = sorted((data / "corel1k/images").iterdir())[:: 1000 // count]
    grain = Image.fromarray(rng.normal(128, 60, TEN_MEGAPIXELS[::-1]).clip(0, 255).astype(np.uint8))
    for number in range(count):
        source = real[number // 2 % 2] if number % 2 else Image.open(small[number])
        photo = ImageOps.fit(source, TEN_MEGAPIXELS, Image.Resampling.BILINEAR, 0.02 * rng.random())
        if not number % 2:
            photo = Image.blend(photo, grain.convert("RGB"), 0.06)
        photo.save(folder / f"{number}.jpg", quality=90)


def indexing(bench):
    """Indexing 10-megapixel JPEGs

    Half are crops of two phone photos, half are enlarged Corel photos with grain. The yardstick is
    the CPU time of `Image.open(f).convert("RGB").resize((224, 224))` on the same photos. The
    whole command is timed, start-up included; "each further photo" leaves out a run on two photos.
    """
    count = 40 if bench.quick else 120
    made = bench.made(
        f"large-photos-{count}", lambda out: write_large_photos(bench.data, count, out)
    )
    photos = sorted(made.glob("*.jpg"))
    plain = ("copy", "colorsketch", "globalcolor", "localcolor", "edge")
    rows = []
    for name, categories in (("All standard", ()), ("Without `semantic`", plain)):
        with stopwatch() as used:
            for path in photos[::5]:
                Image.open(path).convert("RGB").resize((224, 224))
        yardstick = used.cpu / len(photos[::5])
        with (
            bench.indexed(photos[:2], categories=categories, fresh=True) as few,
            bench.indexed(photos, categories=categories, fresh=True) as library,
        ):
            cpu = library.indexing.cpu
            further = (cpu - few.indexing.cpu) / (count - 2)
            rows.append(
                {
                    "Features": name,
                    "Photos": count,
                    "Photos a CPU-second": count / cpu,
                    "Yardstick ms": 1000 * yardstick,
                    "Yardsticks a photo": cpu / count / yardstick,
                    "Each further photo": further / yardstick,
                    "Peak MB": round(library.indexing.memory),
                }
            )
    bench.table(rows)
    bench.note(f"The files average {np.mean([p.stat().st_size for p in photos]) / 1e6:.1f} MB.")


PARTS = [copies, color_sketches, same_object, same_kind, text, line_sketches, indexing]
