"""Finding a moment from a still, a clip or a sketch."""

import runpy
from fractions import Fraction

import numpy as np
from PIL import ImageOps

from tests.benchmarks.suites.video.files import frames_of, real_clips, write_video

CLIP_SECONDS = 3
CLIP_RATE = 15
LEAST_CONTRAST = 4
"""A frame with a lower standard deviation at 64 x 36 counts as blank, and is no query."""


def downscaled(picture, rng):
    side = int(rng.integers(160, 321))
    return ImageOps.contain(picture, (side, side))


def bordered(picture, rng):
    small = downscaled(picture, rng)
    widths = (rng.uniform(0.03, 0.3, 4) * min(small.size)).astype(int).tolist()
    return ImageOps.expand(small, tuple(widths), str(rng.choice(["black", "white", "grey"])))


def cropped(picture, rng):
    size = np.array(picture.size) * rng.uniform(0.6, 0.9, 2)
    corner = rng.uniform(0, np.array(picture.size) - size)
    return downscaled(picture.crop((*corner, *(corner + size))), rng)


def letterboxed(picture, rng):
    shape = (320, 320) if rng.random() < 0.5 else (480, 200)
    return ImageOps.pad(picture, shape, color="black")


def mirrored(picture, rng):
    return ImageOps.mirror(downscaled(picture, rng))


def draws(bench, count, seconds=0):
    """Random moments, as many from each clip: (clip, time, the frames of the next `seconds`)."""
    rng = np.random.default_rng(bench.seed)
    for path in real_clips(bench):
        times, frames = zip(*frames_of(path), strict=True)
        drawn = 0
        for first in rng.permutation(np.searchsorted(times, times[-1] - seconds, "right")):
            if frames[first].to_ndarray(width=64, height=36, format="gray").std() < LEAST_CONTRAST:
                continue
            ticks = times[first] + np.arange(max(seconds * CLIP_RATE, 1)) / CLIP_RATE
            shown = np.searchsorted(times, ticks + 1e-6) - 1
            yield path, times[first], [frames[position].to_image() for position in shown]
            if (drawn := drawn + 1) == count:
                break


def queries(bench, name, conditions, count, seconds=0):
    """Lists of (query file, clip, time): `count` a clip for the first condition, else a third."""

    def make(folder):
        for number, (path, time, pictures) in enumerate(draws(bench, count, seconds)):
            for alter in conditions[: 1 if number % 3 else None]:
                # The same seed for each frame of a clip gives them the same alteration.
                altered = [alter(p, np.random.default_rng([bench.seed, number])) for p in pictures]
                stem = f"{alter.__name__} {path.name} {time:.6f}"
                if seconds:
                    even = [np.asarray(p)[: p.height // 2 * 2, : p.width // 2 * 2] for p in altered]
                    write_video(folder / f"{stem}.mp4", even, Fraction(CLIP_RATE), crf=28)
                else:
                    altered[0].convert("RGB").save(folder / f"{stem}.jpg", quality=75)

    made = {alter.__name__: [] for alter in conditions}
    for query in sorted(bench.made(f"video-{name}-{count}-seed{bench.seed}", make).iterdir()):
        condition, clip, time = query.stem.split()
        made[condition].append((query, bench.data / "video" / clip, float(time)))
    return made


def generators(bench):
    return runpy.run_path(str(bench.tools / "image_queries.py"))


def holds(segment, time):
    return segment.start <= time + 1e-4 < segment.end


def stills(bench):
    """A still from any frame

    Random frames that are not blank, as many from each clip, saved as JPEG at 160 to 320 pixels.
    `bordered` adds uneven black, white or grey borders; `cropped` keeps 60 to 90% of each side;
    `meme` adds borders and a caption. The target for `bordered` is 0.95. Unrelated photos from
    Corel-1k show how often a match is verified wrongly.
    """
    conditions = [bordered, cropped, mirrored, generators(bench)["meme"]]
    rows = []
    with bench.library(real_clips(bench)) as library:
        for condition, cases in queries(
            bench, "stills", conditions, 4 if bench.quick else 12
        ).items():
            outcomes = []
            for query, clip, time in cases:
                hit = library.search(query).results[0]
                right = library.source(hit) == clip
                outcomes.append((right, right and holds(hit.segments[0], time), hit.verified))
            shares = zip(
                ("Video first", "Video and shot first", "Verified"),
                np.mean(outcomes, 0),
                strict=True,
            )
            rows.append({"Still": condition, "Queries": len(cases), **dict(shares)})
        bench.table(rows)
        bench.table([library.latency()])
        photos = sorted((bench.data / "corel1k/images").rglob("*.jpg"))[bench.seed :: 10]
        wrong = [library.search(photo, categories=["copy"]).results for photo in photos]
        bench.note(f"Verified wrongly: {sum(map(bool, wrong))} of {len(photos)} unrelated photos.")


def clips(bench):
    """A clip of three seconds

    Random spans, as many from each clip, encoded again at 15 frames a second, 160 to 480 pixels and
    CRF 28, without their sound. The target for `downscaled` is 0.95.
    """
    conditions = [downscaled, cropped, letterboxed, mirrored]
    made = queries(bench, "clips", conditions, 2 if bench.quick else 6, CLIP_SECONDS)
    rows = []
    with bench.library(real_clips(bench)) as library:
        for condition, cases in made.items():
            hits = [(library.search(query).results[0], clip, time) for query, clip, time in cases]
            errors = np.array(
                [
                    abs(hit.segments[0].at - time) if library.source(hit) == clip else np.inf
                    for hit, clip, time in hits
                ]
            )
            rows.append(
                {
                    "Clip": condition,
                    "Queries": len(cases),
                    "Video first": np.isfinite(errors).mean(),
                    "And `at` within 1 s": (errors <= 1).mean(),
                    "Median error, s": np.median(errors),
                    "Verified": np.mean([hit.verified for hit, _, _ in hits]),
                }
            )
        bench.table(rows)
        bench.table([library.latency()])


def sketches(bench):
    """A colour sketch of a frame

    Machine-made sketches of random frames, as `image_queries.py` draws them. Shots of all videos
    are ranked together by their scores. The target is 0.85 in the top 10.
    """
    made = queries(bench, "sketches", [generators(bench)["sketch"]], 6 if bench.quick else 12)
    ranks = []
    with bench.library(real_clips(bench)) as library:
        for query, clip, time in made["sketch"]:
            results = library.search(sketch=query).results
            ranks.append(rank_among_shots(results, library.id(clip), time))
        shots = sum(len(library.client.object(library.id(path)).segments) for path in library.links)
    top = {f"Top-{k}": np.mean(np.array(ranks) <= k) for k in (1, 3, 10)}
    bench.table([{"Queries": len(ranks), "Shots": shots, **top}])


def rank_among_shots(results, video, time):
    shots = [
        (shot.score, hit.id == video and holds(shot, time))
        for hit in results
        for shot in hit.segments
    ]
    ordered = sorted(shots, key=lambda shot: (-shot[0], shot[1]))
    return next((rank for rank, (_, right) in enumerate(ordered, 1) if right), np.inf)
