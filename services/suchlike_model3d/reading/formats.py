"""Which 3D format a file holds, judged by its content."""

import math
import re
import struct
import zipfile
from codecs import BOM_UTF8
from pathlib import Path

from suchlike.service import Source

READABLE = ("stl", "obj", "ply", "off", "glb", "gltf", "3mf", "dae", "xyz")
UNSUPPORTED = ("fbx", "step")
SUFFIXES = (*(f".{name}" for name in READABLE + UNSUPPORTED), ".stp")

HEAD_BYTES = 1 << 16
STL_HEADER_BYTES, STL_TRIANGLE_BYTES = 84, 50

_NUMBER = rb"[-+]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_REMARKS = rb"(?:\s|#[^\r\n]*+)*+"
_OBJ_PREAMBLE = rb"(?:\s|(?:#|(?:mtllib|usemtl|o|g|s|vn|vt)\b)[^\r\n]*+)*+"
SIGNATURES = {
    "glb": rb"glTF[\x01\x02]\0\0\0",
    "ply": rb"ply\s+(?:format|comment)\s",
    "off": _REMARKS + rb"(?:ST)?C?N?OFF" + _REMARKS + rb"\d+\s+\d+\s",
    "stl": rb"(?i)\s*solid[^\r\n]*+\s+facet\s",
    "obj": _OBJ_PREAMBLE + rb"v(?:[ \t]+" + _NUMBER + rb"){3}",
    "dae": rb"(?s)\s*(?:<\?.*?\?>\s*|<!--.*?-->\s*)*+<COLLADA\b",
    "gltf": rb'(?s)\s*\{(?=.*"(?:accessors|bufferViews|meshes)"\s*:)'
    rb'(?=.*"(?:componentType|byteLength|primitives)"\s*:)',
    "fbx": rb"Kaydara FBX Binary|; FBX \d",
    "step": rb"\s*ISO-10303-21;",
}


def format_of(path: Path) -> str | None:
    """The name decides only where the content cannot: a table of numbers may be anything."""
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    triangles = int.from_bytes(head[80:STL_HEADER_BYTES], "little")
    if triangles and path.stat().st_size == STL_HEADER_BYTES + STL_TRIANGLE_BYTES * triangles:
        return "stl"
    text = head.removeprefix(BOM_UTF8)
    for name, signature in SIGNATURES.items():
        if re.match(signature, text):
            return name
    if head.startswith(b"PK\3\4") and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if any(re.fullmatch(r"(?i)/?3d/.*\.model", part) for part in archive.namelist()):
                return "3mf"
    suffix = path.suffix.lower().removeprefix(".")
    if suffix in ("xyz", "obj", "gltf") and head and b"\0" not in head:
        return suffix
    return "stl" if suffix == "stl" and _looks_like_facets(head) else None


def is_text_stl(content: bytes) -> bool:
    """Many binary files start with "solid" too, but text has no zero bytes."""
    head = content[:HEAD_BYTES].removeprefix(BOM_UTF8)
    return bool(re.match(SIGNATURES["stl"], head)) and b"\0" not in head[:STL_HEADER_BYTES]


def _looks_like_facets(head: bytes) -> bool:
    """Whether it starts with binary facets, whose normals are of unit length or left at zero."""
    records = range(STL_HEADER_BYTES, len(head) - STL_TRIANGLE_BYTES + 1, STL_TRIANGLE_BYTES)[:8]
    lengths = [math.hypot(*struct.unpack_from("<3f", head, start)) for start in records]
    return any(head[STL_HEADER_BYTES:][:STL_TRIANGLE_BYTES]) and all(
        length == 0 or 0.9 < length < 1.1 for length in lengths
    )


def recognises(source: Source) -> bool:
    return format_of(source.path) is not None
