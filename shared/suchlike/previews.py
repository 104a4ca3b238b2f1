"""An object's previews in one blob: `times`, and JPEGs joined in `jpegs` and cut at `offsets`."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from suchlike.array_files import ArrayFile, write_arrays
from suchlike.blobs import Blobs, object_key
from suchlike.errors import NotFound
from suchlike.service import Preview
from suchlike.vectors import Array


def write_previews(blobs: Blobs, number: int, previews: Sequence[Preview]) -> None:
    ordered = sorted(previews, key=lambda preview: preview.time)
    arrays: dict[str, Array] = {
        "times": np.array([preview.time for preview in ordered], np.float64),
        "offsets": np.cumsum([0, *(len(preview.jpeg) for preview in ordered)], dtype=np.int64),
        "jpegs": np.frombuffer(b"".join(preview.jpeg for preview in ordered), np.uint8),
    }
    write_arrays(blobs, object_key("previews", number), arrays)


class Previews:
    def __init__(self, blobs: Blobs, number: int) -> None:
        self._file = ArrayFile(blobs, object_key("previews", number))
        self._times, self._offsets = self._file.read("times"), self._file.read("offsets")

    def __iter__(self) -> Iterator[Preview]:
        return map(self._read, range(len(self._times)))

    def best(self, start: float = -math.inf, end: float = math.inf) -> Preview:
        """The middle one of a span, or the last before a span that has none."""
        if not len(self._times):
            raise NotFound("That object has no preview.")
        first, stop = np.searchsorted(self._times, [start, end]).tolist()
        return self._read(max((first + stop - 1) // 2, 0))

    def _read(self, position: int) -> Preview:
        start, stop = self._offsets[position : position + 2].tolist()
        jpeg = self._file.read("jpegs", start, stop).tobytes()
        return Preview(float(self._times[position]), jpeg)
