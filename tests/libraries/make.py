"""python -m tests.libraries.make

Stores a small library of the present format, with the generated media that it indexes. Run it once
for each new format, and never again for an old one: every later version must open them all.
"""

import os
import sqlite3
import subprocess
import tempfile
import wave
from contextlib import closing
from pathlib import Path

import av
import numpy as np
import trimesh
from PIL import Image, ImageDraw

from suchlike_gateway.catalogue.schema import REVISION
from tests.support import Product, settled

STORED_ROOT = b"/media/stored"
"""Stands in the catalogue for the folder that was indexed."""
RATE = 8000


def picture(seed):
    random, image = np.random.default_rng(seed), Image.new("RGB", (96, 64), "white")
    for _ in range(8):
        corners = random.integers(0, (96, 64), (3, 2)).ravel().tolist()
        ImageDraw.Draw(image).polygon(corners, tuple(random.integers(0, 256, 3).tolist()))
    return image


def write_tune(path, seed):
    pitches = 220 * 2 ** (np.random.default_rng(seed).integers(0, 12, 12) / 12)
    time = np.arange(RATE // 4) / RATE
    notes = np.sin(2 * np.pi * pitches[:, None] * time) * np.exp(-6 * time)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 1, RATE, 0, "NONE", ""))
        file.writeframes((128 + 100 * notes).astype(np.uint8).tobytes())


def write_film(path, seeds):
    with av.open(path, "w") as film:
        stream = film.add_stream("mpeg4", 10, width=96, height=64)
        for seed in np.repeat(seeds, 15):
            film.mux(stream.encode(av.VideoFrame.from_image(picture(seed))))
        film.mux(stream.encode())


def write_media(folder):
    folder.mkdir()
    picture(1).save(folder / "one.png")
    write_tune(folder / "one.wav", 1)
    write_tune(folder / "two.wav", 2)
    write_film(folder / "one.mp4", [1, 3])
    trimesh.creation.box((1, 2, 3)).export(folder / "one.stl")
    trimesh.creation.cone(1, 3, sections=8).export(folder / "two.stl")
    (folder / "empty.jpg").touch()


def disguise(catalogue, root):
    with closing(sqlite3.connect(catalogue, isolation_level=None)) as db:
        db.create_function("moved", 1, lambda path: path.replace(os.fsencode(root), STORED_ROOT))
        for table in ("sources", "files"):
            db.execute(f"UPDATE {table} SET path = moved(path)")
        db.execute("VACUUM")


def main(scratch):
    product, media, upload = Product(scratch / "library"), scratch / "media", scratch / "two.png"
    write_media(media)
    picture(2).save(upload)
    with product.serving(media) as client:
        client.upload(upload)
        assert not settled(client).postponed
    disguise(product.library / "catalogue.sqlite", media)
    archive = Path(__file__).with_name(f"format-{REVISION}.tar.xz").absolute()
    anonymous = ["--owner=0", "--group=0", "--numeric-owner", "--sort=name"]
    subprocess.run(
        ["tar", "-cSJf", archive, *anonymous, "library", "media"], cwd=scratch, check=True
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder).resolve())
