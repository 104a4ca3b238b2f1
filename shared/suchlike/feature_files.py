"""Feature files: the record of an object's vectors, from which Qdrant can be refilled.

One file per object. `segments` holds (start, end) pairs. A feature has `NAME/values` and
`NAME/times`, and `NAME/EVIDENCE/values` and `.../times` for each kind of evidence, all in order of
time. The note `feature:NAME` gives its version, even if it found nothing to describe.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from suchlike.array_files import ArrayFile, write_arrays
from suchlike.blobs import Blobs, object_key
from suchlike.vectors import Array, Rows, Vectors, positions_at, segment_keys

VERSION_NOTE = "feature:"


class FeatureFile:
    def __init__(self, blobs: Blobs, number: int) -> None:
        self.number = number
        self.arrays = ArrayFile(blobs, object_key("features", number))

    @cached_property
    def segments(self) -> Array:
        return self.arrays.read("segments")

    @property
    def versions(self) -> dict[str, str]:
        return {note.removeprefix(VERSION_NOTE): text for note, text in self.arrays.notes.items()}

    def feature(self, name: str) -> StoredFeature | None:
        """None if the object has no vectors of that feature."""
        return StoredFeature(self, name) if f"{name}/values" in self.arrays.names else None


class StoredFeature:
    """One feature of one object. A span runs from `start` up to, but not including, `end`."""

    def __init__(self, file: FeatureFile, name: str) -> None:
        self._file, self._name = file, name
        self._times: dict[str, Array] = {}

    def rows(self, start: float = -math.inf, end: float = math.inf) -> Rows:
        return self._read(self._name, start, end)

    def evidence(self, kind: str, start: float = -math.inf, end: float = math.inf) -> Rows:
        return self._read(f"{self._name}/{kind}", start, end)

    def evidence_at(self, kinds: Sequence[str], time: float) -> list[Array]:
        """The row at just that time of each kind, if the kinds have their times in common."""
        row = int(self._times_of(f"{self._name}/{kinds[0]}").searchsorted(time))
        return self._file.arrays.read_row((f"{self._name}/{kind}/values" for kind in kinds), row)

    def vectors(self, start: float = -math.inf, end: float = math.inf) -> Vectors:
        """Rows and all evidence."""
        paths = (name.split("/") for name in self._file.arrays.names)
        kinds = {path[1] for path in paths if path[0] == self._name and len(path) == 3}
        rows = self.rows(start, end)
        evidence = {kind: self.evidence(kind, start, end) for kind in sorted(kinds)}
        return Vectors(rows.values, rows.times, evidence)

    def segments_at(self, times: Array) -> Array:
        """The key of the segment that holds each time."""
        return segment_keys(self._file.number, positions_at(self._file.segments[:, 0], times))

    def segments_between(self, start: float, end: float) -> Array:
        """The keys of the segments that the span touches, in order."""
        first, last = self.segments_at(np.array([start, end]))
        return np.arange(first, last + 1)

    def span_of(self, position: int) -> tuple[float, float]:
        """The span that holds exactly the rows of a segment."""
        starts = self._file.segments[:, 0]
        return (
            float(starts[position]) if position else -math.inf,
            float(starts[position + 1]) if position + 1 < len(starts) else math.inf,
        )

    def _read(self, prefix: str, start: float, end: float) -> Rows:
        times = self._times_of(prefix)
        first, stop = times.searchsorted([start, end]).tolist()
        return Rows(self._file.arrays.read(f"{prefix}/values", first, stop), times[first:stop])

    def _times_of(self, prefix: str) -> Array:
        if prefix not in self._times:
            self._times[prefix] = self._file.arrays.read(f"{prefix}/times")
        return self._times[prefix]


def write_feature_file(
    blobs: Blobs,
    number: int,
    segments: Array,
    versions: Mapping[str, str],
    features: Mapping[str, Vectors],
    earlier: FeatureFile | None,
) -> None:
    """Writes the features of `versions`, and carries the others over from `earlier`."""
    arrays = {}
    if earlier:
        kept = (name for name in earlier.arrays.names if name.split("/")[0] not in versions)
        arrays = {name: earlier.arrays.read(name) for name in kept}
        versions = {**earlier.versions, **versions}
    arrays["segments"] = segments
    for name, vectors in features.items():
        evidence = {f"{name}/{kind}": rows for kind, rows in vectors.evidence.items()}
        for prefix, rows in {name: vectors, **evidence}.items():
            arrays |= {f"{prefix}/values": rows.values, f"{prefix}/times": rows.times}
    notes = {VERSION_NOTE + name: version for name, version in versions.items()}
    write_arrays(blobs, object_key("features", number), arrays, notes)
