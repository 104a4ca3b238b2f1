"""Query by humming: a tune from any place in it, in any key and tempo.

Qdrant holds `shingles` of each object's lead line. The hum is looked up at several tempi and
offsets in one batch, and then aligned with the notes at the most promising places. People like to
begin at the beginning, so a match there gets a bonus.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from suchlike.errors import BadRequest
from suchlike.feature import Calibration, Feature
from suchlike.feature_files import StoredFeature
from suchlike.index import Index
from suchlike.store import Space
from suchlike.vectors import Array, Description, Matches, Neighbours, Rows, Vectors
from suchlike_audio.features import shingles
from suchlike_audio.features.lead_line import lead_notes
from suchlike_audio.features.note_alignment import Hum
from suchlike_audio.features.sound import RATE, Sound
from suchlike_audio.features.voice import VOICE_RATE, sung_track

EVIDENCE = "notes"
"""A row for each note: its pitch, its length at `VOICE_RATE`, and whether a tune opens with it."""
HOP_SECONDS, LEAST_FILLED, FEWEST_MOVES = 1.25, 0.7, 2

LISTENED_SECONDS, USED_SECONDS, SHORTEST_SECONDS = 40, 12, 2
NARROWEST_SEMITONES = 1.0
PACES = np.geomspace(0.62, 1 / 0.62, 7)
"""Seconds of the hum for each second of the tune."""
OFFSETS_PER_HOP, NEIGHBOURS = 5, 50
PLACES, PLACE_SECONDS, SLACK_SECONDS = 800, 2.5, 2.0
SEGMENTS_FOR_OTHERS = 60

NATS_PER_SQUARE, ODD_PACE = 2e-4, 4
"""What a shingle's squared distance, and the squared log of its pace, take from its promise."""
SHINGLE_SAY = 1
OPENING_BONUS = 3.5
"""In nats: nearly the odds if half of all hums began at the opening of a tune of 50 notes."""


@dataclass
class Place:
    """The hum may lie between two times of an object."""

    number: int
    start: float
    end: float
    promise: float


class Melody(Feature[Sound]):
    name = "melody"
    version = 2
    reads = Sound
    terms = ("hum",)
    space = Space(shingles.LEARNT + shingles.MARKS, "euclid", "uint8")
    calibration = Calibration(near=4.5, far=7.0)

    def extract(self, decoded: Sound) -> Vectors | None:
        if not len(notes := lead_notes(decoded)):
            return None
        first, stop = decoded.own[0], min(decoded.own[1], decoded.duration)
        opens = notes["start"] > np.append(-np.inf, notes["end"][:-1])
        own = (notes["start"] >= first) & (notes["start"] < stop)
        lengths = np.rint((notes["end"] - notes["start"]) * VOICE_RATE).clip(max=255)
        rows = np.column_stack([notes["pitch"], lengths, opens]).astype(np.uint8)
        evidence = Rows(rows[own], decoded.start + notes["start"][own])

        starts = np.append(notes["start"][opens & own], np.arange(first, stop, HOP_SECONDS))
        opening = np.arange(len(starts)) < np.sum(opens & own)
        track = shingles.written_track(notes, decoded.duration)
        cut = shingles.windows(track, starts, np.ones(len(starts)))
        moves = notes["start"][~opens & (np.diff(notes["pitch"], prepend=0) != 0)]
        passed = np.searchsorted(moves, [starts, starts + shingles.SECONDS])
        kept = (passed[1] - passed[0] >= FEWEST_MOVES) & (cut[..., 3].mean(axis=1) > LEAST_FILLED)
        values = shingles.shingles(cut[kept], opening[kept])
        return Vectors(values, decoded.start + starts[kept], {EVIDENCE: evidence})

    def describe(self, decoded: object, term: str) -> Vectors | None:
        """One row: the `sung_track`."""
        if not isinstance(decoded, Sound):
            return None
        track, start = sung_track(decoded.samples[: LISTENED_SECONDS * RATE])
        track = track[: USED_SECONDS * VOICE_RATE]
        if np.count_nonzero(track[:, 1]) < SHORTEST_SECONDS * VOICE_RATE:
            raise BadRequest("There is no tune in the clip. Hum, sing or whistle for 5 to 10 s.")
        if np.ptp(np.percentile(track[:, 0], [5, 95])) < NARROWEST_SEMITONES:
            raise BadRequest("There is no tune in the clip: it stays on one note.")
        return Vectors.at(start, track[None])

    def find(self, query: Description, index: Index, limit: int) -> Matches:
        rows, lookups = _lookups(track := query.values[0])
        places = _places(index.nearest(rows, NEIGHBOURS), lookups, max(PLACES, limit))
        return self._rank(track, index, places, limit)

    def score(self, query: Description, index: Index, segments: Array) -> Matches:
        rows, lookups = _lookups(track := query.values[0])
        places = _places(index.within(rows, segments[:SEGMENTS_FOR_OTHERS]), lookups, PLACES)
        return self._rank(track, index, places, PLACES)

    def _rank(self, track: Array, index: Index, places: list[Place], limit: int) -> Matches:
        """The `limit` best objects, by nats a second short of what any tune could score."""
        index.expect(place.number for place in places)
        opened = cache(index.stored)
        read: list[tuple[StoredFeature, Rows, float]] = [
            (stored, stored.evidence(EVIDENCE, place.start, place.end), place.promise)
            for place in places
            if (stored := opened(place.number))
        ]
        if not read:
            return Matches.merge()
        barrier = np.array([[np.nan, 1, 0]])
        notes = np.concatenate([part for _, rows, _ in read for part in (rows.values, barrier)])
        pitches, lengths, opens = notes.T
        counts = np.array([len(rows.times) + 1 for _, rows, _ in read])
        priors = np.repeat([SHINGLE_SAY * promise for _, _, promise in read], counts)
        hum = Hum.of(track)
        totals, firsts = hum.align(
            pitches, lengths / VOICE_RATE, priors + OPENING_BONUS * (opens - 1)
        )
        scores = self.calibration((hum.best_score() - totals) * VOICE_RATE / len(track))
        offsets, found = counts.cumsum() - counts, []
        best: set[StoredFeature] = set()
        for place in np.argsort(-np.maximum.reduceat(totals, offsets), kind="stable"):
            (stored, rows, _), first = read[place], offsets[place]
            if len(best) == limit and stored not in best:
                continue
            best.add(stored)
            lasts = first + np.flatnonzero(np.isfinite(totals[first : first + len(rows.times)]))
            moments = rows.times[firsts[lasts] - first]
            found.append((stored.segments_at(moments), scores[lasts], moments))
        return Matches.of(*map(np.concatenate, zip(*found, strict=True)))


def _lookups(track: Array) -> tuple[Array, Array]:
    """Shingles, and (3, shingles): the pace, and the hum's start and end in the tune's seconds."""
    step, lookups = HOP_SECONDS / OFFSETS_PER_HOP, [(pace, 0.0) for pace in PACES]
    seconds = len(track) / VOICE_RATE
    for pace in PACES:
        # A short hum fills only a part of a shingle, but must try every offset within a hop.
        spare = seconds / pace - shingles.SECONDS
        count = int(np.clip(spare / step + 2, OFFSETS_PER_HOP, 2 * OFFSETS_PER_HOP))
        lookups += [(pace, (spare + step * at) / 2) for at in range(1 - count, count, 2)]
    paces, offsets = np.array(lookups).T
    cut = shingles.windows(track, offsets * paces, paces)
    rows = shingles.shingles(cut, opening=np.arange(len(cut)) < len(PACES))
    return rows, np.array([paces, -offsets, seconds / paces - offsets])


def _places(neighbours: Neighbours, lookups: Array, limit: int) -> list[Place]:
    """Where the `limit` most promising starts lie. Places that would overlap are joined."""
    paces, starts, ends = lookups[:, neighbours.query_rows]
    starts, ends, numbers = starts + neighbours.times, ends + neighbours.times, neighbours.objects
    promise = -NATS_PER_SQUARE * neighbours.distances**2 - ODD_PACE * np.log(paces) ** 2
    order = np.argsort(-promise, kind="stable")
    cells = numbers << 32 | (starts // PLACE_SECONDS).astype(np.int64).clip(0)
    best = order[np.sort(np.unique(cells[order], return_index=True)[1])[:limit]]
    best = best[np.argsort(cells[best])]
    columns = numbers, starts - SLACK_SECONDS, ends + SLACK_SECONDS, promise
    places: list[Place] = []
    for place in map(Place, *(column[best].tolist() for column in columns), strict=True):
        if places and (last := places[-1]).number == place.number and place.start < last.end:
            last.end, last.promise = max(last.end, place.end), max(last.promise, place.promise)
        else:
            places.append(place)
    return places
