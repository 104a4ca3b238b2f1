"""A score as a `Sound`, so that MIDI files have the features that recordings have."""

import math
from collections.abc import Iterator
from functools import cached_property

from suchlike.vectors import Array
from suchlike_audio.features.sound import BLOCK_SECONDS, LEAD_SECONDS, RATE, TAIL_SECONDS, Sound
from suchlike_audio.features.synthesis import synthesise


class PlayedSound(Sound):
    """`notes` from `start` to `end` seconds. They are played only if a feature asks for samples."""

    def __init__(
        self, notes: Array, start: float, end: float, own: tuple[float, float] = (0.0, math.inf)
    ) -> None:
        self.notes = notes[(notes["end"] > start) & (notes["start"] < end)]
        self.start, self.own, self._end, self._shared = start, own, end, {}

    @property
    def duration(self) -> float:
        return self._end - self.start

    @cached_property
    def samples(self) -> Array:  # type: ignore[override]
        return synthesise(self.notes, self.start, math.ceil(self.duration * RATE), RATE)


def played_blocks(notes: Array) -> Iterator[PlayedSound]:
    duration = float(notes["end"].max())
    for first in range(0, math.ceil(duration), BLOCK_SECONDS):
        lead = min(first, LEAD_SECONDS)
        end = min(first + BLOCK_SECONDS + TAIL_SECONDS, duration)
        yield PlayedSound(notes, first - lead, end, (lead, lead + BLOCK_SECONDS))
