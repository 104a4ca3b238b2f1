"""The process in which `suchlike classes add` runs a generator, or reads a folder of examples.

Arguments: SOURCE FOLDER COUNT SEED SECONDS. It fills FOLDER with `mesh-*`, `description.txt` and
`sheet.png`. `fault.txt` is written ahead of each step and deleted after it, so that it names the
parameters even after a crash, or when a step is ended for taking more than SECONDS.
"""

import faulthandler
import inspect
import math
import random
import runpy
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

import trimesh
from PIL import Image

from suchlike.errors import SuchlikeError
from suchlike.service import Source
from suchlike.startup import start_lean
from suchlike_model3d.classes.builtin import SOURCES
from suchlike_model3d.classes.generators import Generator
from suchlike_model3d.features.model import Model
from suchlike_model3d.reading import read_model
from suchlike_model3d.reading.formats import SUFFIXES
from suchlike_model3d.thumbnails import portrait

TILE = 128


class Sampler:
    def __init__(self, folder: Path, count: int, seed: int, seconds: float) -> None:
        self._folder, self._count, self._seed, self._seconds = folder, count, seed, seconds
        self._fault = folder / "fault.txt"

    def run(self, source: str) -> None:
        if Path(source).is_dir():
            description, models = "", self._examples(Path(source))
        else:
            generator = self._load(source)
            description, models = generator.description, self._generated(generator)
        tiles = []
        for number, model in enumerate(models):
            # The format tells the service which axis is likely to be up.
            path = self._folder / f"mesh-{number:03}.{'stl' if model.up == 'z' else 'ply'}"
            trimesh.Trimesh(model.mesh.vertices, model.mesh.faces, process=False).export(path)
            tiles.append(portrait(model, TILE))
        contact_sheet(tiles).save(self._folder / "sheet.png", compress_level=1)
        (self._folder / "description.txt").write_text(description, "utf-8", "replace")

    def _load(self, source: str) -> Generator:
        file, _, name = source.rpartition(":") if ".py:" in source else (source, "", "")
        if not (path := Path(file)).is_file():
            if file not in SOURCES:
                self._fail(f"{file} is no file, no folder and no built-in class.")
            path = SOURCES[file]
        if path.suffix != ".py":
            self._fail(f"{file} is not a Python file. For example meshes, name their folder.")
        sys.path.append(str(path.parent))
        with self._blaming(f"Cannot load {path.name}", str(path)):
            defined = runpy.run_path(str(path), run_name="generator")
        found = {key: one for key, one in defined.items() if isinstance(one, Generator)}
        if not found:
            self._fail(f"{path.name} has no function that is marked with @generator.")
        if not name and len(found) == 1:
            (name,) = found
        if name not in found:
            self._fail(f"Name one of {path.name}'s generators, as {file}:NAME: {', '.join(found)}.")
        return found[name]

    def _generated(self, generator: Generator) -> Iterator[Model]:
        script = inspect.getfile(inspect.unwrap(generator.function))
        for parameters in generator.draw(self._count, self._seed):
            call = ", ".join(f"{name}={value!r}" for name, value in parameters.items())
            with self._blaming(f"{generator.function.__name__}({call}) failed", script):
                model = generator.build(parameters)
            yield model

    def _examples(self, folder: Path) -> Iterator[Model]:
        paths = [
            path
            for path in sorted(folder.rglob("*"))
            if path.suffix.lower() in SUFFIXES
            and path.is_file()
            and not any(part.startswith((".", "@")) for part in path.relative_to(folder).parts)
        ]
        if not paths:
            self._fail(f"{folder} holds no 3D model.")
        if len(paths) > self._count:
            print(f"Taking {self._count} of the {len(paths):,} models at random.", file=sys.stderr)
            paths = random.Random(self._seed).sample(paths, self._count)
        for path in paths:
            with self._blaming(f"Cannot read {path}", ""):
                model, _ = read_model(Source(path.absolute(), folder.absolute()))
            yield model

    @contextmanager
    def _blaming(self, subject: str, script: str) -> Iterator[None]:
        fault = f"{subject}: it ended the process, or took more than {self._seconds:g} s."
        self._fault.write_text(fault, "utf-8", "replace")
        faulthandler.dump_traceback_later(self._seconds, exit=True)
        try:
            yield
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [f" on line {frame.lineno}" for frame in frames if frame.filename == script]
            kind = "" if isinstance(error, SuchlikeError) else f"{type(error).__name__}: "
            self._fail(f"{subject}{''.join(lines[-1:])}: {kind}{error}")
        finally:
            faulthandler.cancel_dump_traceback_later()
        self._fault.unlink()

    def _fail(self, reason: str) -> NoReturn:
        self._fault.write_text(reason, "utf-8", "replace")
        sys.exit(1)


def contact_sheet(tiles: list[Image.Image]) -> Image.Image:
    columns = min(len(tiles), math.ceil(math.sqrt(2 * len(tiles))))
    sheet = Image.new("RGB", (columns * TILE, math.ceil(len(tiles) / columns) * TILE), "white")
    for number, tile in enumerate(tiles):
        sheet.paste(tile, (number % columns * TILE, number // columns * TILE))
    return sheet


if __name__ == "__main__":
    start_lean()
    source, folder, count, seed, seconds = sys.argv[1:]
    Sampler(Path(folder), int(count), int(seed), float(seconds)).run(source)
