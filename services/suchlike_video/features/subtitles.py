"""Subtitles: the words of each cue, and its pairs of neighbouring words, as a sparse vector.

A query scores the share of its words that a cue holds, each weighted by its rarity in the library.
"""

import zlib
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from typing import NamedTuple

import numpy as np

from suchlike.feature import Feature
from suchlike.index import Index
from suchlike.store import Space
from suchlike.vectors import Array, Description, Matches, Vectors
from suchlike.words import words_of

ENTRIES = 96
RUN_ON_SECONDS = 7.0
RUN_ON_WEIGHT = 0.85
"""A sentence may go on in the next cue, whose words therefore count here too, a little less."""
PAIR_WEIGHT = 0.25
COMMON = 500
"""Rarity is counted up to this many cues."""
IMAGINED_CUES = 200
"""Added to the library's count, so that a word is not common merely for want of other cues."""
LEAST_SHARE = 0.35
TELLING = 12.0
"""The summed rarity of a query that no cue would match by chance."""


class Cue(NamedTuple):
    time: float
    text: str


@dataclass(frozen=True)
class SubtitleTrack:
    cues: list[Cue]


class Subtitles(Feature[SubtitleTrack]):
    name = "subtitles"
    reads = SubtitleTrack
    terms = ("text",)
    space = Space(ENTRIES, "sparse")
    only_adds = True

    def extract(self, decoded: SubtitleTrack) -> Vectors | None:
        cues = [
            (time, words) for time, text in sorted(set(decoded.cues)) if (words := words_of(text))
        ]
        rows = []
        for (time, words), following in zip_longest(cues, cues[1:]):
            weights = dict.fromkeys(_keys(words), 1.0)
            if following and following[0] - time < RUN_ON_SECONDS:
                weights |= {
                    key: RUN_ON_WEIGHT for key in _keys(words + following[1]) if key not in weights
                }
            rows.append(_row(weights))
        return Vectors.at([time for time, _ in cues], rows) if rows else None

    def describe(self, decoded: object, term: str) -> Vectors | None:
        words = words_of(decoded)[: ENTRIES // 2] if isinstance(decoded, str) else []
        weights = dict.fromkeys(_keys(words), PAIR_WEIGHT) | dict.fromkeys(map(_key, words), 1.0)
        return Vectors.at(0, [_row(weights)]) if words else None

    def find(self, query: Description, index: Index, limit: int) -> Matches:
        entries = query.values[0][query.values[0][:, 1] > 0]
        singles = np.array([_row({key: 1.0}) for key in entries[:, 0]])
        holders = index.nearest(singles, COMMON)
        counts = np.bincount(holders.query_rows, holders.distances < 0.01, len(entries))
        cues = min(index.count(), 4 * COMMON) + IMAGINED_CUES
        weights = entries[:, 1] * np.log(cues / (counts + 1))
        weighted = _row(dict(zip(entries[:, 0], weights / weights.sum(), strict=True)))
        found = index.nearest(weighted[None], 10 * limit)
        shares = 1 - found.distances
        scores = shares**2 * (0.6 + 0.35 * min(weights.sum() / TELLING, 1))
        kept = shares >= LEAST_SHARE
        return Matches.of(found.segments[kept], scores[kept], found.times[kept])


def _key(text: str) -> int:
    return zlib.crc32(text.encode()) % 2**24


def _keys(words: list[str]) -> list[int]:
    return [_key(text) for text in (*words, *map(" ".join, pairwise(words)))]


def _row(weights: dict[int, float]) -> Array:
    row = np.zeros((ENTRIES, 2), np.float32)
    entries = np.reshape(list(weights.items())[:ENTRIES], (-1, 2))
    row[: len(entries)] = entries
    return row
