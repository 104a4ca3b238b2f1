"""glTF and COLLADA, which trimesh reads."""

import io
import re
from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING
from xml.etree.ElementTree import iterparse

import numpy as np

from suchlike.api import Metadata
from suchlike.errors import Unreadable
from suchlike.service import Source
from suchlike.vectors import Array
from suchlike_model3d.reading.geometry import Geometry
from suchlike_model3d.reading.gltf import unpacked
from suchlike_model3d.reading.placing import check_placements, placed_together

if TYPE_CHECKING:
    from trimesh import Scene


def read_gltf(source: Source) -> Geometry:
    vertices, faces, notes = _flattened(load_scene("gltf", *unpacked(source)))
    return Geometry(vertices, faces, "y", notes)


def read_collada(content: bytes) -> Geometry:
    if b"instance_node" in content:
        check_placements("", _collada_nodes(content))
    vertices, faces, notes = _flattened(load_scene("dae", content, {}))
    return Geometry(vertices, faces, "z" if re.search(rb">\s*Z_UP\s*<", content) else "y", notes)


def _collada_nodes(content: bytes) -> dict[str, list[str]]:
    """What each node holds or refers to. The file as a whole is the node ""."""
    children, within = defaultdict[str, list[str]](list), [""]
    for number, (event, element) in enumerate(iterparse(io.BytesIO(content), ("start", "end"))):
        tag = element.tag.rpartition("}")[2]
        if event == "end":
            element.clear()
            if tag == "node":
                within.pop()
        elif tag == "node":
            name = f"#{element.get('id')}"
            name = name if element.get("id") and name not in within else str(number)
            children[within[-1]].append(name)
            within.append(name)
        elif tag == "instance_node":
            children[within[-1]].append(element.get("url", "#"))
    return children


def load_scene(name: str, content: bytes, files: Mapping[str, bytes]) -> Scene:
    """`name` is the format's. trimesh sees no other file than those in `files`."""
    import trimesh

    try:
        return trimesh.load_scene(
            io.BytesIO(content), name, resolver=dict(files), process=False, skip_materials=True
        )
    except Exception as error:
        raise Unreadable(f"The {name.upper()} file is damaged or unsupported: {error}") from error


def _flattened(scene: Scene) -> tuple[Array, Array, Metadata]:
    """Every placed part in one mesh."""
    import trimesh

    placed = [scene.graph[node] for node in scene.graph.nodes_geometry]
    parts = [(matrix, scene.geometry[key]) for matrix, key in placed if key in scene.geometry]
    drawn = [
        (matrix, part.vertices, getattr(part, "faces", np.empty((0, 3))))
        for matrix, part in parts
        if isinstance(part, trimesh.Trimesh | trimesh.PointCloud)
    ]
    return *placed_together(drawn), {"units": str(scene.units)} if scene.units else {}
