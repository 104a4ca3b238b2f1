"""The buffers that a glTF file keeps in other files."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from suchlike.errors import Unreadable
from suchlike.service import Source

GLB_HEADER_BYTES = 20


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
