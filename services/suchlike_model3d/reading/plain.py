"""STL, OBJ, OFF and XYZ, which hold little but vertices and faces."""

import re

import numpy as np

from suchlike.errors import Unreadable
from suchlike_model3d.reading.formats import STL_HEADER_BYTES, STL_TRIANGLE_BYTES, is_text_stl
from suchlike_model3d.reading.geometry import Geometry, check_size, cut_short, from_polygons
from suchlike_model3d.reading.lines import Lines

STL_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("colour", "<u2")])


def read_stl(content: bytes) -> Geometry:
    if is_text_stl(content):
        vertices = Lines.scan(content, b"vertex").columns(0, 1, 2)
        if len(vertices) % 3 or not re.search(rb"(?i)end ?solid", content[-1024:]):
            raise Unreadable("The STL file is cut short: it ends before 'endsolid'.")
    else:
        room = (len(content) - STL_HEADER_BYTES) // STL_TRIANGLE_BYTES
        # Writers that stream their facets leave the count at 0.
        count = int.from_bytes(content[80:STL_HEADER_BYTES], "little") or room
        if count > room:
            raise cut_short("STL")
        check_size(triangles=count)
        facets = np.frombuffer(content, STL_FACET, count, STL_HEADER_BYTES)
        vertices = facets["corners"].reshape(-1, 3)
    return Geometry(vertices, np.arange(len(vertices), dtype=np.int32).reshape(-1, 3), "z")


def read_obj(content: bytes) -> Geometry:
    """Materials are not read, so a missing or distant MTL file does not matter."""
    points, faces = Lines.scan(content, b"v"), Lines.scan(content, b"f")
    corners = faces.numbers - 1
    if np.any(relative := corners < 0):
        vertices_so_far = np.repeat(np.searchsorted(points.ends, faces.ends), faces.counts)
        corners[relative] += vertices_so_far[relative] + 1
    return from_polygons(points.columns(0, 1, 2), corners, faces.counts)


def read_off(content: bytes) -> Geometry:
    # The counts may share the keyword's line, even without a space.
    keyword = re.search(rb"(?m)^[ \t]*\w*?OFF", content)
    lines = Lines.of_table(content[keyword.end() if keyword else 0 :])
    vertices, faces = map(int, lines.take(0, 1).columns(0, 1)[0])
    if len(lines) <= vertices + faces:
        raise cut_short("OFF")
    points = lines.take(1, vertices).columns(0, 1, 2)
    return from_polygons(points, *lines.take(1 + vertices, faces).lists(0))


def read_xyz(content: bytes) -> Geometry:
    lines = Lines.of_table(content)
    # A count or a row of titles may come first.
    starts = lines.starts[lines.counts >= 3]
    return Geometry(np.column_stack([lines.numbers[starts + axis] for axis in range(3)]), up="z")
