"""What trimesh cannot be left to do with a glTF file: find its buffers, and bound its size."""

import json
from os import SEEK_CUR
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from suchlike.errors import TooLarge, Unreadable
from suchlike.service import Source
from suchlike_model3d.reading.geometry import check_size, cut_short
from suchlike_model3d.reading.placing import check_placements

GLB_HEADER_BYTES, CHUNK_HEADER_BYTES = 20, 8
UNREAD_EXTENSIONS = {
    "EXT_meshopt_compression",
    "KHR_meshopt_compression",
    "EXT_mesh_gpu_instancing",
}
ITEMS_PER_BYTE, ALWAYS_UNPACKED = 100, 1_000_000
"""An accessor without a buffer view is packed by Draco, or stands for any number of zeros."""


def read_header(path: Path) -> dict[str, Any]:
    """The JSON of a .gltf or .glb file."""
    with path.open("rb") as file:
        start = file.read(GLB_HEADER_BYTES)
        binary = start.startswith(b"glTF")
        text = file.read(int.from_bytes(start[12:16], "little")) if binary else start + file.read()
    try:
        header: dict[str, Any] = json.loads(text)
    except ValueError:
        raise Unreadable("The glTF file is damaged or cut short: its JSON is invalid.") from None
    return header


def unpacked(source: Source) -> tuple[bytes, dict[str, bytes]]:
    """The scene as JSON, and the buffers that it names."""
    header = read_header(source.path)
    if unread := UNREAD_EXTENSIONS.intersection(header.get("extensionsUsed", ())):
        raise Unreadable(f"This glTF uses {min(unread)}. Save it plain or with Draco.")
    paths = buffer_paths(source, header)
    for uri, path in paths.items():
        if not path.is_file():
            raise Unreadable(f"This glTF's buffer {uri} is missing.")
    check_size(
        length=(length := sum(path.stat().st_size for path in (source.path, *paths.values())))
    )
    _check_expansion(header, length)
    buffers = {uri: path.read_bytes() for uri, path in paths.items()}
    for buffer in header.get("buffers", ())[:1]:
        if "uri" not in buffer:
            buffers[buffer.setdefault("uri", "/")] = _binary_chunk(source.path)
    return json.dumps(header).encode(), buffers


def _check_expansion(header: dict[str, Any], length: int) -> None:
    packed = (one.get("count", 0) for one in header.get("accessors", ()) if "bufferView" not in one)
    if sum(map(abs, packed)) > ITEMS_PER_BYTE * length + ALWAYS_UNPACKED:
        raise TooLarge(f"The glTF file unpacks to over {ITEMS_PER_BYTE} points for each byte.")
    children = {n: node.get("children", []) for n, node in enumerate(header.get("nodes", ()))}
    inner = {child for held in children.values() for child in held}
    check_placements(-1, {-1: list(children.keys() - inner), **children})


def _binary_chunk(path: Path) -> bytes:
    with path.open("rb") as file:
        file.seek(int.from_bytes(file.read(GLB_HEADER_BYTES)[12:16], "little"), SEEK_CUR)
        length = int.from_bytes(file.read(CHUNK_HEADER_BYTES)[:4], "little")
        if not 0 < length <= path.stat().st_size - file.tell():
            raise cut_short("GLB")
        return file.read(length)


def buffer_paths(source: Source, header: dict[str, Any]) -> dict[str, Path]:
    """Each external buffer by its URI. Refuses any that is not inside the source's folder."""
    uris = (buffer.get("uri", "data:") for buffer in header.get("buffers", ()))
    return {uri: _resolve(source, uri) for uri in uris if not uri.startswith("data:")}


def _resolve(source: Source, uri: str) -> Path:
    if source.root is None:
        raise Unreadable(
            f"This glTF keeps its geometry in another file, {uri}. Save it as one .glb file."
        )
    path = (source.path.parent / unquote(uri).replace("\\", "/")).resolve()
    if urlsplit(uri).scheme or not path.is_relative_to(source.root.resolve()):
        raise Unreadable(f"This glTF refers to {uri}, which is outside its folder.")
    return path
