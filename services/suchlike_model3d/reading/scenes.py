"""glTF, 3MF and COLLADA, whose scenes place each part any number of times."""

import io
import re
import zipfile
from collections.abc import Mapping

import numpy as np

from suchlike.api import Metadata
from suchlike.errors import Unreadable
from suchlike.service import Source
from suchlike.vectors import Array
from suchlike_model3d.reading.geometry import Geometry, check_corners, check_size
from suchlike_model3d.reading.gltf import unpacked

NOTES = {"units": "units", "Title": "title", "Designer": "artist", "Description": "description"}


def read_gltf(source: Source) -> Geometry:
    scene, buffers = unpacked(source)
    vertices, faces, notes = _flattened(scene, "gltf", buffers)
    return Geometry(vertices, faces, "y", notes)


def read_3mf(content: bytes) -> Geometry:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_size(length=sum(part.file_size for part in archive.infolist()))
    vertices, faces, notes = _flattened(content, "3mf", {})
    return Geometry(vertices, faces, "z", notes)


def read_collada(content: bytes) -> Geometry:
    vertices, faces, notes = _flattened(content, "dae", {})
    return Geometry(vertices, faces, "z" if re.search(rb">\s*Z_UP\s*<", content) else "y", notes)


def _flattened(
    content: bytes, name: str, files: Mapping[str, bytes]
) -> tuple[Array, Array, Metadata]:
    """Every placed part in one mesh. trimesh sees no other file than those in `files`."""
    import trimesh

    try:
        scene = trimesh.load_scene(
            io.BytesIO(content), name, resolver=dict(files), process=False, skip_materials=True
        )
    except Exception as error:
        raise Unreadable(f"The {name.upper()} file is damaged or unsupported: {error}") from error
    placed = [scene.graph[node] for node in scene.graph.nodes_geometry]
    parts = [(matrix, scene.geometry[key]) for matrix, key in placed if key in scene.geometry]
    meshes = [part for part in parts if isinstance(part[1], trimesh.Trimesh)]
    clouds = [part for part in parts if isinstance(part[1], trimesh.PointCloud)]
    check_size(
        sum(max(len(getattr(part, "faces", ())), len(part.vertices) // 3) for _, part in parts)
    )
    vertices, faces, count = [np.empty((0, 3))], [np.empty((0, 3), np.int32)], 0
    for matrix, part in meshes or clouds:
        vertices.append(trimesh.transform_points(part.vertices, matrix))
        if meshes:
            check_corners(part.faces, len(part.vertices))
            faces.append(np.asarray(part.faces, np.int32).reshape(-1, 3) + count)
        count += len(part.vertices)
    notes = {"units": scene.units, **scene.metadata}
    metadata: Metadata = {ours: str(notes[key]) for key, ours in NOTES.items() if notes.get(key)}
    return np.concatenate(vertices), np.concatenate(faces), metadata
