"""What the scenarios need and the data lacks: logos, letters, bolts, and drawings of them."""

import random

import numpy as np
import trimesh
from PIL import Image, ImageDraw
from skimage.measure import marching_cubes

from tests.benchmarks.data import link, read_csv
from tests.benchmarks.suites.duplicates.models import bolt

SIDE = 320
LOGOS_EACH, PIECES = 8, 15
INKS = {"red": (215, 25, 40), "green": (30, 150, 60), "blue": (30, 70, 190)}
MARGINS = {"red": 0.22, "green": 0.08, "blue": 0.15}
LETTERS = "RBPKADEH"
STROKES_OF_R = (
    ((0.3, 0.88), (0.3, 0.5), (0.3, 0.12)),
    ((0.3, 0.12), (0.58, 0.12), (0.7, 0.22), (0.7, 0.4), (0.58, 0.5), (0.3, 0.5)),
    ((0.5, 0.5), (0.72, 0.88)),
)


def performances(bench):
    """The output of `version_queries.py` for a seeded sample of the pieces, and its truth."""

    def choose(folder):
        paths = sorted((bench.data / "versions/midi").glob("*.mid"))
        pieces = sorted({path.name.split("__")[0] for path in paths})
        chosen = random.Random(bench.seed).sample(pieces, PIECES)
        for path in paths:
            if path.name.split("__")[0] in chosen:
                link(path, folder / path.name)

    scores = bench.made(f"scenario-pieces-{bench.seed}", choose)
    made = bench.generate("version_queries.py", scores, bench.seed)
    return made, read_csv(made / "truth.csv")


def _drawn(strokes, ink, width):
    draw = ImageDraw.Draw(picture := Image.new("RGB", (SIDE, SIDE), "white"))
    for stroke in strokes:
        draw.line((np.array(stroke) * SIDE).ravel().tolist(), ink, round(width * SIDE), "curve")
    return picture


def write_logos(seed, folder):
    """`INK NUMBER.png` in `things`, and a shaky drawing of each that fills its sheet."""
    rng = np.random.default_rng(seed)
    for name in ("things", "drawings"):
        (folder / name).mkdir()
    for colour, ink in INKS.items():
        for number in range(LOGOS_EACH):
            corners = rng.permutation(np.indices((3, 3)).reshape(2, -1).T)[:5] / 2
            size, name = 1 - 2 * MARGINS[colour], f"{colour} {number}.png"
            logo = _drawn([0.5 + 0.8 * size * (corners - 0.5)], ink, 0.2 * size)
            logo.save(folder / "things" / name)
            shaky = 0.12 + 0.76 * corners + rng.normal(0, 0.035, corners.shape)
            paint = tuple((ink + rng.normal(0, 25, 3)).clip(0, 255).astype(int).tolist())
            _drawn([shaky], paint, rng.uniform(0.1, 0.2)).save(folder / "drawings" / name)


def _letter(letter):
    """Solid, and lying flat as for printing."""
    pen = ImageDraw.Draw(page := Image.new("L", (128, 128)))
    pen.text((64, 64), letter, 255, anchor="mm", font_size=120, stroke_width=3)
    slab = np.pad(np.dstack([np.asarray(page)[::-1].T] * 2), 1)
    vertices, faces, _, _ = marching_cubes(slab, 127.5)
    return trimesh.Trimesh(vertices.clip((0, 0, 1), (np.inf, np.inf, 2)) * (1, 1, 16), faces)


def write_parts(seed, chess_pieces, folder):
    """Letters, bolts and chess pieces in `things`, and shaky line drawings of an R."""
    rng = np.random.default_rng(seed)
    for name in ("things", "drawings"):
        (folder / name).mkdir()
    for letter in LETTERS:
        _letter(letter).export(folder / "things" / f"letter {letter}.stl")
    for length in (12, 20, 35):
        threads = [
            trimesh.creation.torus(3, 0.4, 24, 4).apply_translation([0, 0, height])
            for height in range(4, length + 2)
        ]
        threaded = trimesh.util.concatenate([bolt(length), *threads])
        threaded.export(folder / "things" / f"bolt {length}.stl")
    for path in chess_pieces:
        link(path, folder / "things" / f"chess {path.name}")
    for number in range(LOGOS_EACH):
        strokes = [
            np.array(stroke) + rng.normal(0, 0.015, (len(stroke), 2)) for stroke in STROKES_OF_R
        ]
        _drawn(strokes, "black", 0.015).save(folder / "drawings" / f"R {number}.png")
