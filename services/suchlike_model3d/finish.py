"""What a model file holds besides its shape: paint and animation.

Each is noted only closely enough to tell whether two files of one format have the same.
"""

import re
import zipfile
import zlib
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from suchlike.service import Source
from suchlike_model3d.reading import gltf
from suchlike_model3d.reading.scenes import load_scene

if TYPE_CHECKING:
    from trimesh import Scene

PAINT_IN_3MF = re.compile(rb"""(?:color|mmu_segmentation)\s*=\s*["'](#\w{6}|\w+)""")
ANIMATION = "animation"
Finish = dict[str, set[Hashable]]
"""By kind. All kinds but `ANIMATION` are paint."""


def finish_of(source: Source, format: str) -> Finish:
    found = READERS[format](source) if format in READERS else {}
    return {kind: marks for kind, marks in found.items() if marks}


def _of_gltf(source: Source) -> Finish:
    header = gltf.read_header(source.path)
    surfaces = (each.get("pbrMetallicRoughness", {}) for each in header.get("materials", []))
    colours = (each["baseColorFactor"] for each in surfaces if "baseColorFactor" in each)
    textures = (
        image.get("uri") or header["bufferViews"][image["bufferView"]]["byteLength"]
        for image in header.get("images", [])
    )
    moves = (
        (animation.get("name"), header["accessors"][sampler["output"]]["count"])
        for animation in header.get("animations", [])
        for sampler in animation["samplers"]
    )
    parts = (part for mesh in header.get("meshes", []) for part in mesh["primitives"])
    coloured = any("COLOR_0" in part["attributes"] for part in parts)
    return {
        "glTF": {*(tuple(np.round(colour, 2)) for colour in colours), *textures},
        "palette": _palette(load_scene("gltf", *gltf.unpacked(source))) if coloured else set(),
        ANIMATION: set(moves),
    }


def _of_ply(source: Source) -> Finish:
    content = source.path.read_bytes()
    header = content[: content.find(b"end_header")]
    coloured = re.search(rb"\sred\s", header)
    return {
        "PLY": set(re.findall(rb"TextureFile[ \t]+([^\r\n]*\S)", header)),
        "palette": _palette(load_scene("ply", content, {})) if coloured else set(),
    }


def _of_obj(source: Source) -> Finish:
    content = source.path.read_bytes()
    names = re.findall(rb"^mtllib[ \t]+([^\r\n]+)", content, re.MULTILINE)
    paths = ((source.path.parent / name.strip().decode(errors="replace")) for name in set(names))
    texts = (path.read_bytes() for path in paths if _may_be_read(path, source))
    lines = (line.split() for text in texts for line in text.splitlines())
    coloured = re.search(rb"^v(?:[ \t]+\S+){6}", content, re.MULTILINE)
    return {
        "MTL": {tuple(words) for words in lines if words[:1] in ([b"Kd"], [b"map_Kd"])},
        "palette": _palette(load_scene("obj", content, {})) if coloured else set(),
    }


def _of_3mf(source: Source) -> Finish:
    """The colours and textures of the standard, and the triangles that slicers painted."""
    with zipfile.ZipFile(source.path) as archive:
        parts = (archive.read(name) for name in archive.namelist() if name.endswith(".model"))
        marks = {mark.lower() for part in parts for mark in PAINT_IN_3MF.findall(part)}
        textures = (one for one in archive.infolist() if "/textures/" in one.filename.lower())
        return {"3MF": {*marks, *(texture.CRC for texture in textures)}}


def _of_collada(source: Source) -> Finish:
    content = source.path.read_bytes()

    def within(tag: bytes) -> set[Hashable]:
        parts = (part.partition(b"</" + tag)[0] for part in content.split(b"<" + tag + b">")[1:])
        return {zlib.crc32(b" ".join(part.split())) for part in parts}

    paint = within(b"diffuse") | within(b"init_from")
    return {"COLLADA": paint, ANIMATION: within(b"library_animations")}


def _may_be_read(path: Path, source: Source) -> bool:
    root = source.root
    return root is not None and path.is_file() and path.resolve().is_relative_to(root.resolve())


def _palette(scene: Scene) -> set[Hashable]:
    """The colours of vertices and faces, at 4 bits a channel."""
    looks = (part.visual for part in scene.geometry.values())
    colours = (
        look.vertex_colors if look.kind == "vertex" else look.face_colors
        for look in looks
        if look.kind in ("vertex", "face")
    )
    return {code for each in colours for code in np.unique((each[:, :3] >> 4) @ (256, 16, 1))}


READERS: dict[str, Callable[[Source], Finish]] = {
    "gltf": _of_gltf,
    "glb": _of_gltf,
    "ply": _of_ply,
    "obj": _of_obj,
    "dae": _of_collada,
    "3mf": _of_3mf,
}
