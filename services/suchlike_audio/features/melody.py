"""Query by humming: a tune from any place in it, in any key and tempo.

A shingle is 4.5 s of the lead line around its own mean, scaled by its own range, because singers
shrink intervals: 36 bytes. Four more mark the shingles that open a tune. The hum is looked up at
many tempi and offsets in one batch, and the best places are ranked by time warping, which
forgives uneven timing. People like to begin at the beginning, so a match there gets a discount.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from suchlike.errors import BadRequest
from suchlike.feature import Calibration, Feature
from suchlike.feature_files import StoredFeature
from suchlike.index import Index
from suchlike.store import Space
from suchlike.vectors import Array, Description, Matches, Neighbours, Rows, Vectors
from suchlike_audio.features.lead_line import HELD_SECONDS, LINE_RATE, REST, held, lead_line
from suchlike_audio.features.sound import RATE, Sound
from suchlike_audio.features.voice import VOICE_RATE, sung_contour
from suchlike_audio.features.warping import warp

EVIDENCE = "line"
"""Rows of one second: (LINE_RATE, 4), the lead line and whether a tune opens at that frame."""
SHINGLE, HOP, MARKS = 36, 10, 4
SHINGLE_SECONDS = SHINGLE / LINE_RATE
OPENING_FRAMES = 3

LISTENED_SECONDS, USED_SECONDS, SHORTEST_SECONDS = 40, 12, 2
NARROWEST_SEMITONES = 1.0
SLOWNESS = np.geomspace(0.6, 1 / 0.6, 11)
"""Seconds of the hum for each second of the tune."""
OFFSETS = np.arange(0, 2.5, HOP / LINE_RATE / 7)
NEIGHBOURS = 60
PLACES, PLACES_PER_OBJECT, FINALISTS = 900, 8, 60
OPENING_HEAD_START = 0.85
SEGMENTS_FOR_OTHERS = 40

SLACK_SECONDS = 1.25
WARP_PENALTY = 0.5
WRONG_NOTE, WRONG_OCTAVE, RUNNER_UP = 3.0, 1.0, 0.7
"""Costs, in semitones."""
WRONG_STEP = 0.3
"""The weight of a wrong change of pitch, which drifting out of key does not cause."""
ODD_TEMPO = 0.3
OPENING_DISCOUNT = 0.87
"""Any more, and hums from the middle of a tune lose to the openings of others."""


@dataclass(frozen=True)
class Place:
    """The hum may begin about `near` seconds into an object."""

    stored: StoredFeature
    near: float
    slowness: float


class Melody(Feature[Sound]):
    name = "melody"
    reads = Sound
    terms = ("hum",)
    space = Space(SHINGLE + MARKS, "manhattan", "uint8")
    calibration = Calibration(near=1.0, far=1.55)

    def extract(self, decoded: Sound) -> Vectors | None:
        line = lead_line(decoded)
        line[:, 0] = held(line[:, 0], line[:, 0] != REST, HELD_SECONDS * LINE_RATE)
        sounding = line[:, 0] != REST
        opens = sounding & np.diff(sounding, prepend=False)
        first, stop = (int(min(edge * LINE_RATE, len(line))) for edge in decoded.own)
        openings = first + np.flatnonzero(opens[first:stop])
        starts = np.concatenate([openings, np.arange(first, min(stop, len(line) - SHINGLE), HOP)])
        windows = np.pad(line[:, 0], (0, SHINGLE))[starts[:, None] + np.arange(SHINGLE)]
        windows = np.where(windows == REST, np.nan, windows)
        opening = np.arange(len(starts)) < len(openings)
        tuneful = (np.abs(np.diff(windows)) > 0).sum(axis=1) >= 2
        kept = tuneful & (opening | ~np.isnan(windows).any(axis=1))

        marks = np.convolve(opens, np.ones(OPENING_FRAMES))[: len(line)] > 0
        frames = np.column_stack([line, marks])[first:stop]
        seconds = np.pad(frames, ((0, -len(frames) % LINE_RATE), (0, 0))).reshape(-1, LINE_RATE, 4)
        evidence = Rows.at(decoded.start + decoded.own[0] + np.arange(len(seconds)), seconds)
        shingles = _shingles(windows[kept], opening[kept])
        return Vectors(shingles, decoded.start + starts[kept] / LINE_RATE, {EVIDENCE: evidence})

    def describe(self, decoded: object, term: str) -> Vectors | None:
        """One row: the pitch contour at `VOICE_RATE`."""
        if not isinstance(decoded, Sound):
            return None
        contour, start = sung_contour(decoded.samples[: LISTENED_SECONDS * RATE])
        contour = contour[: USED_SECONDS * VOICE_RATE]
        if len(contour) < SHORTEST_SECONDS * VOICE_RATE:
            raise BadRequest("There is no tune in the clip. Hum, sing or whistle for 5 to 10 s.")
        if np.ptp(np.percentile(contour, [5, 95])) < NARROWEST_SEMITONES:
            raise BadRequest("There is no tune in the clip: it stays on one note.")
        return Vectors.at(start, contour[None].astype(np.float32))

    def find(self, query: Description, index: Index, limit: int) -> Matches:
        shingles, lookups = _lookups(query.values[0])
        neighbours = index.nearest(shingles, NEIGHBOURS)
        return self._rank(query, _places(index, neighbours, lookups, max(PLACES, limit)))

    def score(self, query: Description, index: Index, segments: Array) -> Matches:
        shingles, lookups = _lookups(query.values[0])
        neighbours = index.within(shingles, segments[:SEGMENTS_FOR_OTHERS])
        return self._rank(query, _places(index, neighbours, lookups, PLACES))

    def _rank(self, query: Description, places: list[Place]) -> Matches:
        if not places:
            return Matches.merge()
        step = VOICE_RATE // LINE_RATE
        hum = query.values[0, step // 2 :: step]
        lines, times = _lines(places, len(hum))
        costs, starts = _warped(hum, lines, keys=[0], stretches=[1])
        best = np.argsort(costs)[:FINALISTS]
        costs[best], starts[best] = _warped(hum, lines[best], np.linspace(-1, 1, 7), [1, 1.2])
        costs *= 1 + ODD_TEMPO * np.log2([place.slowness for place in places]) ** 2
        moments = times[np.arange(len(places)), starts]
        pairs = zip(places, moments, strict=True)
        segments = [place.stored.segments_at(moment) for place, moment in pairs]
        return Matches.of(segments, self.calibration(costs), moments)


def _shingles(windows: Array, opening: Array) -> Array:
    """(rows, SHINGLE) pitches, NaN where there is none."""
    shape = np.nan_to_num(windows - np.nanmean(windows, axis=1, keepdims=True))
    shape /= np.abs(shape).mean(axis=1, keepdims=True) + 1
    marks = np.repeat(255 * opening[:, None], MARKS, axis=1)
    return np.hstack([(shape * 48 + 128.5).clip(0, 255), marks]).astype(np.uint8)


def _lookups(contour: Array) -> tuple[Array, Array]:
    """Shingles, openings first, and for each its slowness and its offset in the tune's seconds."""
    seconds = len(contour) / VOICE_RATE
    # A short hum fills only a part of a shingle, but must try every offset within a hop.
    spare = np.maximum(seconds / SLOWNESS - SHINGLE_SECONDS, 0)
    spare += HOP / LINE_RATE * (seconds < SHINGLE_SECONDS + 1)
    lookups = np.array(
        [(slowness, 0.0) for slowness in SLOWNESS]
        + [
            (slowness, offset)
            for slowness, most in zip(SLOWNESS, spare, strict=True)
            for offset in OFFSETS[min(most, seconds / slowness - 1) >= OFFSETS]
        ]
    )
    slowness, offsets = lookups.T[:, :, None]
    edges = (offsets + np.arange(SHINGLE + 1) / LINE_RATE) * slowness * VOICE_RATE
    totals = np.concatenate([[0], np.cumsum(contour, dtype=float)])
    sums = np.interp(edges, np.arange(len(totals)), totals, right=np.nan)
    return _shingles(
        np.diff(sums) / np.diff(edges), np.arange(len(lookups)) < len(SLOWNESS)
    ), lookups


def _places(index: Index, neighbours: Neighbours, lookups: Array, limit: int) -> list[Place]:
    """The most promising first. A plain contour is near everything, so distances are relative."""
    farthest = np.ones(len(lookups))
    np.maximum.at(farthest, neighbours.query_rows, neighbours.distances)
    slowness, offsets = lookups[neighbours.query_rows].T
    promise = neighbours.distances / farthest[neighbours.query_rows]
    promise *= 1 + 3 * ODD_TEMPO * np.log2(slowness) ** 2
    promise[neighbours.query_rows < len(SLOWNESS)] *= OPENING_HEAD_START
    columns = neighbours.objects, neighbours.times - offsets, slowness
    order, open_stored = np.argsort(promise, kind="stable"), cache(index.stored)
    places: list[Place] = []
    taken: dict[int, list[tuple[float, float]]] = defaultdict(list)
    for number, near, slow in zip(*(column[order].tolist() for column in columns), strict=True):
        others = taken[number]
        known = any(abs(near - at) < 1 and abs(slow / pace - 1) < 0.15 for at, pace in others)
        if not known and len(others) < PLACES_PER_OBJECT and (stored := open_stored(number)):
            others.append((near, slow))
            places.append(Place(stored, near, slow))
            if len(places) == limit:
                break
    return places


def _lines(places: list[Place], length: int) -> tuple[Array, Array]:
    """The evidence around each place at the hum's pace, (places, frames, 4), and its times."""
    slack = int(SLACK_SECONDS * LINE_RATE)
    steps = np.arange(-slack, length + length // 5 + slack) / LINE_RATE
    times = np.array([place.near + steps / place.slowness for place in places])
    lines = np.zeros((*times.shape, 4), np.float32)
    for place, moments, line in zip(places, times, lines, strict=True):
        rows = place.stored.evidence(EVIDENCE, moments[0] - 1, moments[-1] + 1)
        frames = np.rint((moments - rows.times[0]) * LINE_RATE).astype(int)
        inside = (frames >= 0) & (frames < len(rows.times) * LINE_RATE)
        line[inside] = rows.values.reshape(-1, 4)[frames[inside]]
    return lines, times


def _warped(hum: Array, lines: Array, keys: ArrayLike, stretches: ArrayLike) -> tuple[Array, Array]:
    """Each line's least cost in semitones a frame, and the frame where the hum then starts."""
    slack = int(SLACK_SECONDS * LINE_RATE)
    shapes = np.multiply.outer(hum - hum.mean(), stretches)
    beside = lines[:, slack : slack + len(hum), 0]
    gaps = np.where(beside == REST, np.nan, beside - shapes[:, 0])
    gaps[np.isnan(gaps).all(axis=1)] = 0
    key = np.nanmedian(gaps, axis=1)
    sung = (shapes[:, :, None] + keys).reshape(len(hum), -1, 1, 1) + key[:, None]
    sung = sung.astype(np.float32)

    costs = _note_costs(sung, lines[..., 0]).clip(max=WRONG_NOTE)
    steps = _steps(shapes[:, 0].astype(np.float32))[:, None, None, None] - _steps(lines[..., 0])
    costs += WRONG_STEP * np.abs(steps).clip(max=WRONG_NOTE)
    if lines[..., 1].any():
        for rival in (1, 2):
            np.minimum(costs, _note_costs(sung, lines[..., rival]) + RUNNER_UP, out=costs)
    by_start = -warp(-costs.reshape(len(hum), -1, lines.shape[1]), WARP_PENALTY)
    by_start = by_start.reshape(-1, *lines.shape[:2]).min(axis=0)
    by_start *= np.where(lines[..., 3], OPENING_DISCOUNT, 1)
    return by_start.min(axis=1), by_start.argmin(axis=1)


def _steps(pitches: Array) -> Array:
    """The change over two frames, along the last axis."""
    steps: Array = pitches - pitches[..., (np.arange(pitches.shape[-1]) - 2).clip(0)]
    return steps


def _note_costs(sung: Array, notes: Array) -> Array:
    distance = np.abs(sung - notes)
    costs: Array = np.minimum(distance, np.abs(distance - 12) + WRONG_OCTAVE)
    return costs
