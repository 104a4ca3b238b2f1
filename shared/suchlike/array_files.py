"""Named arrays in one safetensors blob, read a slice at a time."""

import math
from collections.abc import Mapping

import msgspec
import numpy as np
import safetensors.numpy

from suchlike.blobs import Blobs
from suchlike.errors import SuchlikeError
from suchlike.vectors import Array

FORMAT = "1"
HEAD_BYTES = 32_768
"""Read at once: it holds the header, and all of a small file."""


def write_arrays(
    blobs: Blobs, key: str, arrays: Mapping[str, Array], notes: Mapping[str, str] = {}
) -> None:
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    # By way of a file: in memory, a long film's arrays would be copied twice.
    with blobs.writing(key) as path:
        safetensors.numpy.save_file(contiguous, path, {**notes, "format": FORMAT})


class ArrayFile:
    """The safetensors package reads slices from local paths only, hence this reader."""

    def __init__(self, blobs: Blobs, key: str) -> None:
        self._blobs, self._key = blobs, key
        self._head = blobs.get(key, 0, HEAD_BYTES)
        self._data_start = 8 + int.from_bytes(self._head[:8], "little")
        self._entries = msgspec.json.decode(self._bytes(8, self._data_start))
        self.notes: dict[str, str] = self._entries.pop("__metadata__")
        if (version := self.notes.pop("format")) != FORMAT:
            raise SuchlikeError(f"{key} has format {version}, which needs a newer Suchlike.")

    @property
    def names(self) -> list[str]:
        return list(self._entries)

    def read(self, name: str, start: int = 0, stop: int | None = None) -> Array:
        """`array[start:stop]`."""
        entry = self._entries[name]
        code, (length, *row_shape) = entry["dtype"], entry["shape"]
        dtype = np.dtype("?" if code == "BOOL" else f"<{code[0].lower()}{int(code[1:]) // 8}")
        rows = range(length)[start:stop]
        row_bytes = math.prod(row_shape) * dtype.itemsize
        first = self._data_start + entry["data_offsets"][0] + rows.start * row_bytes
        content = self._bytes(first, first + len(rows) * row_bytes)
        return np.frombuffer(content, dtype).reshape(len(rows), *row_shape)

    def _bytes(self, start: int, end: int) -> bytes:
        if end <= len(self._head):
            return self._head[start:end]
        return self._blobs.get(self._key, start, end)
