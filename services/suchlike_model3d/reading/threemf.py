"""3MF: a zip of XML parts, whose objects are meshes or are put together from other objects.

It is read as a stream. trimesh holds the whole tree, and leaves parts of nested assemblies out.
"""

import io
import re
import zipfile
from array import array
from collections import defaultdict
from collections.abc import Iterator
from xml.parsers import expat

import numpy as np

from suchlike.api import Metadata
from suchlike.errors import TooLarge, Unreadable
from suchlike.vectors import Array
from suchlike_model3d.reading.geometry import Geometry, check_size
from suchlike_model3d.reading.placing import check_placements, placed_together

NOTES = {"Title": "title", "Designer": "artist", "Description": "description"}
NOTE_LETTERS = 2000
MAX_EXPANSION, ALWAYS_UNPACKED = 100, 32 << 20
"""Meshes shrink to about a tenth."""
RELATIONSHIPS, USUAL_ROOT = "_rels/.rels", "3d/3dmodel.model"
IDENTITY = "1 0 0 0 1 0 0 0 1 0 0 0"

Key = tuple[str, str]
"""A part of the archive, and the id of an object in it."""
BUILD: Key = ("", "")


def read_3mf(content: bytes) -> Geometry:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            unpacked = sum(part.file_size for part in archive.infolist())
            check_size(length=unpacked)
            if unpacked > max(MAX_EXPANSION * len(content), ALWAYS_UNPACKED):
                raise TooLarge(f"The 3MF file unpacks to over {MAX_EXPANSION} times its size.")
            package = _Package(archive)
    except (zipfile.BadZipFile, expat.ExpatError, KeyError, ValueError, OverflowError) as error:
        raise Unreadable(f"The 3MF file is damaged or unsupported: {error}") from error
    check_placements(BUILD, {key: [k for k, _ in held] for key, held in package.holds.items()})
    return Geometry(*placed_together(list(package.placed(BUILD, np.eye(4)))), "z", package.notes)


class _Package:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.holds: dict[Key, list[tuple[Key, Array]]] = defaultdict(list)
        self.notes: Metadata = {}
        self._meshes: dict[Key, tuple[array[float], array[int]]] = {}
        names = {name.lower(): name for name in archive.namelist()}
        links = archive.read(names[RELATIONSHIPS]) if RELATIONSHIPS in names else b""
        root = re.search(rb"""Target=["']/?([^"']{1,500}\.model)["']""", links, re.IGNORECASE)
        self._parts = [root[1].decode().lower() if root else USUAL_ROOT]
        self._object, self._note = BUILD, ""
        for name in self._parts:  # Components add to them.
            self._part, self._parser = name, expat.ParserCreate()
            self._parser.StartElementHandler = self._start
            with archive.open(names[name]) as part:
                self._parser.ParseFile(part)

    def placed(self, key: Key, matrix: Array) -> Iterator[tuple[Array, Array, Array]]:
        vertices, corners = self._meshes.get(key, ((), ()))
        if vertices:
            yield matrix, np.asarray(vertices).reshape(-1, 3), np.asarray(corners).reshape(-1, 3)
        for inner, transform in self.holds.get(key, ()):
            yield from self.placed(inner, matrix @ transform)

    def _start(self, tag: str, given: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        if tag == "triangle":
            self._meshes[self._object][1].extend(
                (int(given["v1"]), int(given["v2"]), int(given["v3"]))
            )
        elif tag == "vertex" and "z" in given:  # Those of a slice are flat.
            self._meshes[self._object][0].extend(
                (float(given["x"]), float(given["y"]), float(given["z"]))
            )
        elif tag == "object":
            self._object = self._part, given["id"]
            self._meshes[self._object] = array("d"), array("i")
        elif tag == "component":
            self._place(self._object, given)
        elif self._part != self._parts[0]:
            return
        elif tag == "item":
            self._place(BUILD, given)
        elif tag == "model":
            self.notes["units"] = given.get("unit", "millimeter")[:NOTE_LETTERS]
        elif tag == "metadata" and self._object == BUILD and given.get("name") in NOTES:
            self._note = NOTES[given["name"]]
            self._parser.CharacterDataHandler = self._add_to_note
            self._parser.EndElementHandler = self._end_note

    def _place(self, holder: Key, given: dict[str, str]) -> None:
        paths = (value for name, value in given.items() if name.endswith(":path"))
        if (part := next(paths, self._part).strip("/").lower()) not in self._parts:
            self._parts.append(part)
        matrix = np.eye(4)
        matrix[:3] = np.array(given.get("transform", IDENTITY).split(), float).reshape(4, 3).T
        self.holds[holder].append(((part, given["objectid"]), matrix))

    def _add_to_note(self, text: str) -> None:
        self.notes[self._note] = f"{self.notes.get(self._note, '')}{text}"[:NOTE_LETTERS]

    def _end_note(self, _: str) -> None:
        self._parser.CharacterDataHandler = self._parser.EndElementHandler = None
