"""PLY, as text or binary, with polygons of any size or none."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from suchlike.errors import Unreadable
from suchlike.vectors import Array
from suchlike_model3d.reading.geometry import Geometry, cut_short, from_polygons
from suchlike_model3d.reading.lines import Lines

TYPES = {
    "char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2",
    "int": "i4", "uint": "u4", "float": "f4", "double": "f8",
}  # fmt: skip
CORNER_LISTS = ("vertex_indices", "vertex_index")

Polygons = tuple[Array, Array]


@dataclass(frozen=True)
class Property:
    name: str
    item: np.dtype
    length_bytes: int
    """0 unless it is a list."""


@dataclass(frozen=True)
class Element:
    name: str
    count: int
    properties: list[Property]

    def position(self, *names: str) -> int:
        for position, field in enumerate(self.properties):
            if field.name in names:
                return position
        raise Unreadable(f"The PLY file's {self.name} element has no {names[0]}.")


def read_ply(content: bytes) -> Geometry:
    end = re.search(rb"end_header[ \t]*(?:\r\n|\n|\r)", content)
    if not end:
        raise Unreadable("The PLY file is cut short within its header.")
    header = content[: end.start()].decode("latin-1")
    order = ">" if re.search(r"format\s+binary_big", header) else "<"
    elements = [element for element in _elements(header, order) if element.count]
    if re.search(r"format\s+ascii", header):
        vertices, polygons = _read_text(Lines.of_table(content[end.end() :]), elements)
    else:
        data = np.frombuffer(content, np.uint8, offset=end.end())
        vertices, polygons = _read_binary(data, elements, order)
    return from_polygons(vertices, *polygons) if polygons else Geometry(vertices)


def _elements(header: str, order: str) -> Iterator[Element]:
    def dtype(name: str) -> np.dtype:
        return np.dtype(TYPES.get(name, name)).newbyteorder(">" if order == ">" else "<")

    for block in re.split(r"[\r\n]\s*element\s+", header)[1:]:
        name, count = block.split()[:2]
        fields = re.findall(r"[\r\n]\s*property\s+(?:list\s+(\w+)\s+)?(\w+)\s+(\S+)", block)
        properties = [
            Property(field, dtype(item), dtype(length).itemsize if length else 0)
            for length, item, field in fields
        ]
        yield Element(name, max(int(count), 0), properties)


def _read_text(lines: Lines, elements: list[Element]) -> tuple[Array, Polygons | None]:
    vertices, polygons, first = np.empty((0, 3)), None, 0
    for element in elements:
        if len(part := lines.take(first, element.count)) < element.count:
            raise cut_short("PLY")
        if element.name == "vertex":
            vertices = part.columns(*map(element.position, "xyz"))
        elif element.name == "face":
            polygons = part.lists(element.position(*CORNER_LISTS))
        first += element.count
    return vertices, polygons


def _read_binary(data: Array, elements: list[Element], order: str) -> tuple[Array, Polygons | None]:
    from suchlike_model3d.reading.kernels import gather, walk_lists

    vertices, polygons, at = np.empty((0, 3)), None, 0
    for element in elements:
        fields = element.properties
        least = element.count * sum(field.length_bytes or field.item.itemsize for field in fields)
        if at + least > len(data):
            raise cut_short("PLY")
        if not any(field.length_bytes for field in fields):
            if element.name == "vertex":
                rows = data[at : at + least].view([("", field.item) for field in fields])
                vertices = np.column_stack([rows[f"f{element.position(axis)}"] for axis in "xyz"])
            at += least
            continue
        sign = -1 if order == ">" else 1
        layout = np.array([(sign * field.length_bytes, field.item.itemsize) for field in fields])
        starts, lengths, at = walk_lists(data, at, element.count, layout)
        if at > len(data) or lengths.min() < 0:
            raise cut_short("PLY")
        if element.name == "face":
            column = element.position(*CORNER_LISTS)
            item, sides = fields[column].item, lengths[:, column].astype(np.int64)
            corners = gather(data, starts[:, column].copy(), sides * item.itemsize)
            polygons = corners.view(item), sides
    return vertices, polygons
