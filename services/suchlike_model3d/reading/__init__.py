"""A 3D file as a model and its metadata.

The plain formats have compiled readers of their own: they are the ones that scans come in, and
trimesh takes longer to import than a whole query should.
"""

from codecs import BOM_UTF8
from collections.abc import Callable
from pathlib import Path

import numpy as np

from suchlike.api import Metadata
from suchlike.errors import Unreadable
from suchlike.service import Source
from suchlike_model3d.features.model import Model
from suchlike_model3d.reading import gltf, plain, ply, scenes, threemf
from suchlike_model3d.reading.formats import UNSUPPORTED, format_of
from suchlike_model3d.reading.geometry import Geometry, check_size
from suchlike_model3d.reading.surface import is_watertight, surface_of, welded

READERS: dict[str, Callable[[bytes], Geometry]] = {
    "stl": plain.read_stl,
    "obj": plain.read_obj,
    "off": plain.read_off,
    "xyz": plain.read_xyz,
    "ply": ply.read_ply,
    "3mf": threemf.read_3mf,
    "dae": scenes.read_collada,
}


def read_model(source: Source) -> tuple[Model, Metadata]:
    name = format_of(source.path)
    geometry = _read(source, name)
    triangles, up, notes = len(geometry.faces), geometry.up, geometry.metadata
    mesh = welded(geometry)
    del geometry
    width, height, depth = (float(f"{side:.6g}") for side in np.ptp(mesh.vertices, axis=0))
    metadata: Metadata = {
        "format": str(name),
        "width": width,
        "height": height,
        "depth": depth,
        "triangles": triangles,
        "vertices": len(mesh.vertices),
        "watertight": is_watertight(mesh),
    }
    return Model(surface_of(mesh), up), metadata | notes


def companions(source: Source) -> list[Path]:
    """Faults are left for `read_model` to report."""
    if format_of(source.path) not in ("gltf", "glb"):
        return []
    try:
        paths = gltf.buffer_paths(source, gltf.read_header(source.path))
    except Unreadable:
        return []
    return [path for path in paths.values() if path.is_file()]


def _read(source: Source, name: str | None) -> Geometry:
    if name is None:
        raise Unreadable("This is not a 3D model in a known format, or it is empty or damaged.")
    if name in UNSUPPORTED:
        raise Unreadable(f"{name.upper()} files cannot be read. Export it as glTF, OBJ or STL.")
    check_size(length=source.path.stat().st_size)
    if name in ("gltf", "glb"):
        return scenes.read_gltf(source)
    content = source.path.read_bytes()
    # In a binary STL, the mark counts towards the header's fixed length.
    return READERS[name](content if name == "stl" else content.removeprefix(BOM_UTF8))
