"""Drawn motion."""

import json

import cv2
import numpy as np
from PIL import Image

from tests.benchmarks.suites.video.files import write_video

WIDTH, HEIGHT, RATE = 480, 270, 25
SIZE = np.array([WIDTH, HEIGHT])


def curve(rng, count):
    """A line or an arc across at least a third of the frame, in shares of its sides."""
    start, end = rng.uniform(0.15, 0.85, (2, 2))
    if np.hypot(*(end - start)) < 0.35:
        return curve(rng, count)
    bend = (start + end) / 2 + rng.normal(0, 0.25, 2) * (rng.random() < 0.5)
    along = np.linspace(0, 1, count)[:, None]
    return (1 - along) ** 2 * start + 2 * along * (1 - along) * bend.clip(0, 1) + along**2 * end


def film(ground, skin, path, drift, radius):
    """A disc of one photo travels over another, which slides by `drift` as the camera pans."""
    ground, skin = cv2.resize(ground, 2 * SIZE), cv2.resize(skin, SIZE)
    disc = cv2.circle(np.zeros((HEIGHT, WIDTH), np.uint8), SIZE // 2, radius, 255, -1)
    for place, along in zip(path, np.linspace(-0.5, 0.5, len(path)), strict=True):
        slid = along * drift
        to_thing = np.column_stack([np.eye(2), (place + slid - 0.5) * SIZE])
        frame = cv2.warpAffine(ground, np.column_stack([np.eye(2), (slid - 0.5) * SIZE]), SIZE)
        thing, mask = (cv2.warpAffine(layer, to_thing, SIZE) for layer in (skin, disc))
        yield cv2.copyTo(thing, mask, frame)


def drawn(path, rng):
    """As if from memory: shifted, scaled, turned and shaky."""
    angle, centre = rng.normal(0, 0.15), path.mean(axis=0)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    points = path[np.linspace(0, len(path) - 1, 8).astype(int)]
    points = (points - centre) @ turn * rng.uniform(0.8, 1.2) + centre + rng.normal(0, 0.05, 2)
    return (points + rng.normal(0, 0.01, points.shape)).clip(0, 1).tolist()


def make_shots(bench, folder, count):
    rng = np.random.default_rng(bench.seed)
    photos = sorted((bench.data / "corel1k/images").rglob("*.jpg"))
    for number in range(count):
        ground, skin = (np.asarray(Image.open(photo)) for photo in rng.choice(photos, 2, False))
        path, angle = curve(rng, int(rng.integers(40, 90))), rng.uniform(0, 2 * np.pi)
        drift = np.array([np.cos(angle), np.sin(angle)]) * rng.uniform(0.15, 0.5) * (number % 2)
        frames = film(ground, skin, path, drift, int(rng.integers(20, 50)))
        write_video(folder / f"{number}.mp4", frames, RATE)
        stroke = rng.uniform(0.3, 0.7, 2) + np.outer([-0.5, 0.5], drift)
        term = {"paths": [drawn(path, rng)], "background": [drawn(stroke, rng)] * (number % 2)}
        (folder / f"{number}.json").write_text(json.dumps(term))


def motion(bench):
    """A drawn path

    Generated shots in which a disc of one photo travels along a line or an arc over another. In
    half of them the camera pans as well. The drawn path is the true one, shifted by 5% of the
    frame, turned by 9 degrees (both standard deviations) and scaled by up to 20%. Each query
    searches all the shots. The target is 0.90 in the top 3.
    """
    count = 60 if bench.quick else 100
    folder = bench.made(
        f"video-paths-{bench.seed}-{count}", lambda folder: make_shots(bench, folder, count)
    )
    ranks = {"Still camera": [], "Panning camera": [], "Panning camera, background drawn too": []}
    with bench.library(folder.glob("*.mp4"), categories=["motion"]) as library:
        for shot in library.links:
            both = json.loads(shot.with_suffix(".json").read_text())
            alone = {"paths": both["paths"]}
            terms = [None, alone, both] if both["background"] else [alone, None, None]
            for found, term in zip(ranks.values(), terms, strict=True):
                if term:
                    reply = library.search(
                        {"components": [{"terms": [{"type": "motion", **term}]}]}
                    )
                    order = [library.source(hit) for hit in reply.results]
                    found.append(order.index(shot) + 1 if shot in order else np.inf)
    bench.table(
        {"Shots": name, "Queries": len(found), "Among": count}
        | {f"Top-{k}": np.mean(np.array(found) <= k) for k in (1, 3)}
        for name, found in ranks.items()
    )
