"""Named arrays in one safetensors blob, read a slice at a time."""

import math
from collections.abc import Iterable, Mapping
from typing import Annotated, Literal

import blake3
import msgspec
import numpy as np
import safetensors.numpy

from suchlike.blobs import Blobs
from suchlike.errors import NotFound, SuchlikeError
from suchlike.vectors import Array

FORMAT = "1"
MAX_HEADER_BYTES = 16 << 20


class Damaged(NotFound):
    """What the blob held is as good as lost."""

    def __init__(self, key: str) -> None:
        super().__init__(f"The library's {key} is damaged. Run `suchlike check --repair`.")


class _Entry(msgspec.Struct):
    dtype: Literal[
        "BOOL", "F16", "F32", "F64", "I8", "I16", "I32", "I64", "U8", "U16", "U32", "U64"
    ]
    shape: Annotated[list[Annotated[int, msgspec.Meta(ge=0)]], msgspec.Meta(min_length=1)]
    data_offsets: tuple[int, int]


class _Slice(msgspec.Struct):
    start: int
    length: int
    dtype: np.dtype
    shape: tuple[int, ...]


_HEADER = msgspec.json.Decoder(dict[str, msgspec.Raw])
_NOTES = msgspec.json.Decoder(dict[str, str])
_ENTRY = msgspec.json.Decoder(_Entry)


def write_arrays(
    blobs: Blobs, key: str, arrays: Mapping[str, Array], notes: Mapping[str, str] = {}
) -> None:
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    checksum = _checksum(sorted(contiguous.items()), notes)
    # By way of a file: in memory, a long film's arrays would be copied twice.
    with blobs.writing(key) as path:
        safetensors.numpy.save_file(
            contiguous, path, {**notes, "format": FORMAT, "checksum": checksum}
        )


class ArrayFile:
    """The safetensors package reads slices from local paths only, hence this reader."""

    def __init__(self, blobs: Blobs, key: str) -> None:
        self._blobs, self._key = blobs, key
        self._head = blobs.get(key, 0, blobs.cheap_bytes)  # The header, and all of a small file.
        self._data_start = 8 + int.from_bytes(self._head[:8], "little")
        try:
            header = self._bytes(8, min(self._data_start, MAX_HEADER_BYTES))
            # A search opens hundreds of files for one array each, so entries are decoded on use.
            self._entries = _HEADER.decode(header)
            self.notes = _NOTES.decode(self._entries.pop("__metadata__"))
            version = int(self.notes.pop("format"))
        except msgspec.DecodeError, KeyError, ValueError:
            raise Damaged(key) from None
        if version > int(FORMAT):
            raise SuchlikeError(f"{key} has format {version}, which needs a newer Suchlike.")
        self._checksum = self.notes.pop("checksum", None)

    @property
    def names(self) -> list[str]:
        return list(self._entries)

    def read(self, name: str, start: int = 0, stop: int | None = None) -> Array:
        """`array[start:stop]`."""
        return self._array(self._slice(name, start, stop))

    def read_row(self, names: Iterable[str], row: int) -> list[Array]:
        """Of several arrays at once."""
        slices = [self._slice(name, row, row + 1) for name in names]
        if far := [(one.start, one.length) for one in slices if one.start >= len(self._head)]:
            self._blobs.expect(self._key, far)
        return [self._array(one)[0] for one in slices]

    def _array(self, place: _Slice) -> Array:
        content = self._bytes(place.start, place.start + place.length)
        return np.frombuffer(content, place.dtype).reshape(place.shape)

    def _slice(self, name: str, start: int, stop: int | None) -> _Slice:
        try:
            entry = _ENTRY.decode(self._entries[name])
        except msgspec.DecodeError, KeyError, ValueError:
            raise Damaged(self._key) from None
        code, (length, *row_shape) = entry.dtype, entry.shape
        dtype = np.dtype("?" if code == "BOOL" else f"<{code[0].lower()}{int(code[1:]) // 8}")
        rows = range(length)[start:stop]
        row_bytes = math.prod(row_shape) * dtype.itemsize
        first = self._data_start + entry.data_offsets[0] + rows.start * row_bytes
        return _Slice(first, len(rows) * row_bytes, dtype, (len(rows), *row_shape))

    def verify(self) -> None:
        """Reads it all. Files from libraries of format 1 have no checksum."""
        checksum = _checksum(((name, self.read(name)) for name in sorted(self.names)), self.notes)
        if self._checksum not in (None, checksum):
            raise Damaged(self._key)

    def _bytes(self, start: int, end: int) -> bytes:
        if end <= len(self._head):
            return self._head[start:end]
        content = self._blobs.get(self._key, start, end)
        if len(content) < end - start:
            raise Damaged(self._key)
        return content


def _checksum(arrays: Iterable[tuple[str, Array]], notes: Mapping[str, str]) -> str:
    digest = blake3.blake3(msgspec.json.encode(notes, order="sorted"))
    for name, array in arrays:
        digest.update(msgspec.json.encode([name, array.dtype.str, array.shape]))
        digest.update(array.reshape(-1).view(np.uint8).data)
    return digest.hexdigest(16)
