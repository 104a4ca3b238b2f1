"""python -m tests.libraries.make

Stores a small library of the present format, with the generated media that it indexes. Run it once
for each new format, and never again for an old one: every later version must open them all.
"""

import lzma
import os
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from suchlike.api.classes import NewClass
from suchlike_gateway.catalogue.schema import REVISION
from tests import tiny
from tests.support import Product, settled

STORED_ROOT = b"/media/stored"
"""Stands in the catalogue for the folder that was indexed."""


def write_media(folder):
    folder.mkdir()
    for seed, name in enumerate(["one.png", "one.wav", "two.wav", "one.mp4", "one.stl", "two.stl"]):
        tiny.write(folder / name, seed)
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
    tiny.write(upload, 9)
    with product.serving(media) as client:
        client.upload(upload)
        assert not settled(client).postponed
        client.tag(media / "one.png", "kept", metadata={"shelf": 7})
        client.add_class("pebble", NewClass([(media / "one.stl").read_bytes()], "A small stone."))
        settled(client)
    disguise(product.library / "catalogue.sqlite", media)
    archive = Path(__file__).with_name(f"format-{REVISION}.tar.xz").absolute()
    anonymous = ["--owner=0", "--group=0", "--numeric-owner", "--sort=name"]
    subprocess.run(
        ["tar", "-cSJf", archive, *anonymous, "library", "media"], cwd=scratch, check=True
    )
    assert os.fsencode(scratch.name) not in lzma.decompress(archive.read_bytes())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder).resolve())
