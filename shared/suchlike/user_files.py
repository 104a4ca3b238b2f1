"""Paths and files that users name."""

import base64
import json
import os
from pathlib import Path
from urllib.parse import unquote

from suchlike.errors import BadRequest, TooLarge

PathLike = str | os.PathLike[str]


def absolute(path: PathLike) -> Path:
    if not os.fspath(path):  # Such as an unset variable, which must not mean the current folder.
        raise BadRequest("A path is empty.")
    return Path(os.path.abspath(path))


def read_at_most(path: Path, limit: int, advice: str) -> bytes:
    try:
        if path.stat().st_size > limit:
            raise TooLarge(f"{path} is over {limit >> 20} MiB. {advice}")
        return self_contained(path) or path.read_bytes()
    except OSError as error:
        raise BadRequest(f"Cannot read {error.filename}: {error.strerror}.") from None


def self_contained(path: Path) -> bytes | None:
    """A glTF with the buffers from its folder put inside, since it travels alone. Else None."""
    if path.suffix.lower() != ".gltf":
        return None
    folder = path.parent.resolve()
    try:
        scene = json.loads(path.read_bytes())
        for buffer in scene["buffers"]:
            if ":" in buffer["uri"]:
                continue
            if (part := (folder / unquote(buffer["uri"])).resolve()).is_relative_to(folder):
                content = base64.b64encode(part.read_bytes()).decode()
                buffer["uri"] = f"data:application/octet-stream;base64,{content}"
    except ValueError, LookupError, TypeError:
        return None  # The service says what is wrong with it.
    return json.dumps(scene).encode()


def shown(path: str | bytes | os.PathLike[str]) -> str:
    """A path as text, with any bytes that are not UTF-8 spelled out."""
    return os.fsencode(path).decode(errors="backslashreplace")
