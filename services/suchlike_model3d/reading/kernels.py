"""The readers' compiled loops. Import this where it is first used: numba is slow to load."""

import numpy as np
from numba import njit

from suchlike.vectors import Array

NEWLINE, RETURN, SPACE, HASH, PLUS, COMMA, MINUS, POINT, ZERO, NINE, BACKSLASH, LETTER_E = (
    b"\n\r #+,-.09\\e"
)
LOWER_CASE = 0x20
LARGEST_CLIPPED = 2000
"""Polygons with more corners are cut as a fan, since clipping ears takes quadratic time or more."""


@njit(cache=True)
def scan_lines(text: Array, keyword: Array) -> tuple[Array, Array, Array]:
    """The numbers on the lines that start with a lower-case keyword or, given none, a number.

    Returns all numbers, how many each line has, and where in the text each line ends. A word
    counts as the number that it starts with, as in OBJ's 7/2/1, and otherwise as NaN. A comma
    within it is a decimal mark.
    """
    # Pages that are never written cost no memory.
    most = len(text) // 2 + 1
    numbers, counts, ends = np.empty(most), np.empty(most, np.int32), np.empty(most, np.int64)
    at = found = lines = 0
    while at < len(text):
        while at < len(text) and text[at] <= SPACE:
            at += 1
        if _starts_line(text, at, keyword):
            at, before = at + len(keyword), found
            while at < len(text) and not _ends_line(text[at]) and text[at] != HASH:
                if text[at] == BACKSLASH:
                    at += 1
                    while at < len(text) and text[at] <= SPACE:
                        at += 1
                elif text[at] <= SPACE or text[at] == COMMA:
                    at += 1
                else:
                    numbers[found], at = _read_number(text, at)
                    found += 1
            counts[lines], ends[lines] = found - before, at
            lines += 1
        while at < len(text) and not _ends_line(text[at]):
            at += 1
    return numbers[:found], counts[:lines], ends[:lines]


@njit(cache=True, inline="always")
def _ends_line(character: int) -> bool:
    return (character == NEWLINE) | (character == RETURN)


@njit(cache=True, inline="always")
def _starts_line(text: Array, at: int, keyword: Array) -> bool:
    if at + len(keyword) >= len(text):
        return False
    if len(keyword) == 0:
        return bool(text[at] != HASH)
    for offset in range(len(keyword)):
        if text[at + offset] | LOWER_CASE != keyword[offset]:
            return False
    return bool(text[at + len(keyword)] <= SPACE)


@njit(cache=True, inline="always")
def _read_number(text: Array, at: int) -> tuple[float, int]:
    sign, digits, seen, decimals, fraction = 1.0, 0.0, False, 0, False
    exponent, exponent_sign, in_exponent, finished = 0, 1, False, False
    while at < len(text) and text[at] > SPACE:
        character = text[at]
        at += 1
        if finished:
            continue
        if ZERO <= character <= NINE and in_exponent:
            exponent = min(10 * exponent + (character - ZERO), 9999)
        elif ZERO <= character <= NINE:
            digits, seen, decimals = 10 * digits + (character - ZERO), True, decimals + fraction
        elif character == MINUS and in_exponent:
            exponent_sign = -1
        elif character == MINUS:
            sign = -1.0
        elif (character == POINT) | (character == COMMA):
            fraction = True
        elif character | LOWER_CASE == LETTER_E:
            in_exponent = True
        elif character != PLUS:
            finished = True
    value = sign * digits * 10.0 ** (exponent_sign * exponent - decimals)
    return value if seen else np.nan, at


@njit(cache=True)
def gather(values: Array, starts: Array, lengths: Array) -> Array:
    """The runs `values[start : start + length]`, joined."""
    joined, filled = np.empty(lengths.sum(), values.dtype), 0
    for run in range(len(starts)):
        for offset in range(lengths[run]):
            joined[filled] = values[starts[run] + offset]
            filled += 1
    return joined


@njit(cache=True)
def walk_lists(data: Array, at: int, records: int, layout: Array) -> tuple[Array, Array, int]:
    """Finds the lists in binary records: (records, fields) first bytes and lengths, and the end.

    A row of `layout` gives a field's bytes of length (0 if it is no list, negative if big-endian)
    and the bytes of each item. The end lies past the data if they run out.
    """
    starts = np.zeros((records, len(layout)), np.int64)
    lengths = np.ones((records, len(layout)), np.int32)
    for record in range(records):
        for field in range(len(layout)):
            width = abs(layout[field, 0])
            if at + width > len(data):
                return starts, lengths, at + width
            length = 0 if width else 1
            for byte in range(width):
                length = (
                    256 * length + data[at + (byte if layout[field, 0] < 0 else width - 1 - byte)]
                )
            starts[record, field], lengths[record, field] = at + width, length
            at += width + length * layout[field, 1]
    return starts, lengths, at


@njit(cache=True)
def triangulate(vertices: Array, corners: Array, sides: Array) -> Array:
    """Cuts polygons into triangles by clipping ears, so that concave ones keep their outline."""
    faces = np.empty((np.maximum(sides - 2, 0).sum(), 3), np.int32)
    ring, flat = np.empty(LARGEST_CLIPPED, np.int64), np.empty((LARGEST_CLIPPED, 2))
    start = made = 0
    for count in sides:
        polygon, left = corners[start : start + count], count
        start += count
        if 3 < count <= LARGEST_CLIPPED:
            _flatten(vertices, polygon, flat)
            for corner in range(count):
                ring[corner] = corner
            tip, refused = 1, 0
            while left > 3 and refused < left:
                a, b, c = ring[(tip - 1) % left], ring[tip % left], ring[(tip + 1) % left]
                if not _is_ear(flat, ring[:left], a, b, c):
                    tip, refused = (tip + 1) % left, refused + 1
                    continue
                faces[made, 0], faces[made, 1], faces[made, 2] = polygon[a], polygon[b], polygon[c]
                for later in range(tip % left, left - 1):
                    ring[later] = ring[later + 1]
                made, left, refused = made + 1, left - 1, 0
            polygon = polygon[ring[:left]]
        for corner in range(1, left - 1):
            faces[made, 0], faces[made, 1] = polygon[0], polygon[corner]
            faces[made, 2] = polygon[corner + 1]
            made += 1
    return faces


@njit(cache=True)
def _flatten(vertices: Array, polygon: Array, flat: Array) -> None:
    """Projects along the axis that shows most of the polygon, so that it runs anticlockwise."""
    largest, u, v = 0.0, 0, 1
    for first in range(3):
        second, area = (first + 1) % 3, 0.0
        for corner in range(len(polygon)):
            p, q = polygon[corner - 1], polygon[corner]
            width = vertices[p, first] - vertices[q, first]
            area += width * (vertices[p, second] + vertices[q, second])
        if abs(area) > largest:
            largest = abs(area)
            u, v = (first, second) if area > 0 else (second, first)
    for corner in range(len(polygon)):
        flat[corner, 0], flat[corner, 1] = (
            vertices[polygon[corner], u],
            vertices[polygon[corner], v],
        )


@njit(cache=True)
def _is_ear(flat: Array, ring: Array, a: int, b: int, c: int) -> bool:
    if _turn(flat, a, b, c) < 0:
        return False
    for p in ring:
        if _turn(flat, a, b, p) > 0 and _turn(flat, b, c, p) > 0 and _turn(flat, c, a, p) >= 0:
            return False
    return True


@njit(cache=True, inline="always")
def _turn(flat: Array, a: int, b: int, c: int) -> float:
    along = (flat[b, 0] - flat[a, 0]) * (flat[c, 1] - flat[a, 1])
    return float(along - (flat[b, 1] - flat[a, 1]) * (flat[c, 0] - flat[a, 0]))
