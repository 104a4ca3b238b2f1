"""What the version features share: a sequence of pitch class frames, in any key and tempo.

Shingles of the frames go into Qdrant, each turned to the key that it seems to be in, so a query
needs its 3 likeliest keys instead of all 12. A lookup only proposes places. The score comes from
warping the query onto the frames there, which the feature file keeps. The thesis counts hits
instead, and knows neither key nor, but for CENS, tempo.
"""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from suchlike.feature import Calibration, Feature
from suchlike.feature_files import StoredFeature
from suchlike.index import Index
from suchlike.store import Space
from suchlike.vectors import Array, Description, Matches, Rows, Vectors, objects_of, positions_of
from suchlike_audio.features.passages import passage_starts
from suchlike_audio.features.pitch_classes import PROFILE_RATE, steadiness
from suchlike_audio.features.sound import TERMS, Sound
from suchlike_audio.features.spectra import as_bytes, moving_mean
from suchlike_audio.features.warping import warp

EVIDENCE = "frames"
TONAL = 0.1
"""Sound whose mean steadiness is lower has no harmony to match."""
PASSAGES, PASSAGE_SECONDS, SHORTEST_SECONDS = 3, 20, 2
KEYS, PLACES = 3, 3
REACH_SECONDS = 15
"""How far from a proposed place the query may begin."""
PLACES_PER_OBJECT = 3
PLACES_FOR_OTHERS = 24
WARPED_AT_ONCE = 64
WARP_PENALTY = 0.25
KEY_SECONDS, KEY_SHARE = 8, 0.7
"""So much of the running mean is taken away, or any two pieces in one key would look alike."""
SHORT_DAMPING = 0.5


@dataclass(frozen=True)
class Place:
    """A passage of the query may begin about `near` seconds into an object."""

    passage: int
    number: int
    near: float


class Harmony(Feature[Sound]):
    reads = Sound
    terms = TERMS
    calibration = Calibration(near=0.5, far=0.68)

    frame_shape: tuple[int, int] = (1, 12)
    """Profiles in a frame, and bins in a profile."""
    frame_rate: int = 4
    steps: int
    step_seconds: float
    hop_seconds: float
    tempi: tuple[float, ...] = (1.0,)

    def __init__(self) -> None:
        self.space = Space(self.steps * int(np.prod(self.frame_shape)), "euclid", "uint8")

    @abstractmethod
    def frames(self, sound: Sound) -> Array:
        """(frames, *frame_shape) at `frame_rate`, each with mean 0 and length 1 or 0."""

    def extract(self, decoded: Sound) -> Vectors | None:
        starts = _tonal_windows(decoded, self.steps * self.step_seconds, self.hop_seconds)
        frames = self.frames(decoded)
        times = np.arange(len(frames)) / self.frame_rate
        own = (decoded.own[0] <= times) & (times < decoded.own[1])
        evidence = Rows(frames[own].astype(np.float16), decoded.start + times[own])
        shingles = self._shingles(frames, starts, tempo=1.0, keys=1)
        return Vectors(shingles, decoded.start + starts, {EVIDENCE: evidence})

    def describe(self, decoded: object, term: str) -> Vectors | None:
        """Rows are not shingles but passages of frames, from which `find` cuts its own."""
        if not isinstance(decoded, Sound) or decoded.duration < SHORTEST_SECONDS:
            return None
        starts = _tonal_windows(decoded, min(decoded.duration, PASSAGE_SECONDS), 1)
        return self._passages(self.frames(decoded), 0.0, starts)

    def recall(self, stored: StoredFeature, start: float, end: float) -> Vectors | None:
        rows = stored.evidence(EVIDENCE, start, end)
        if len(rows.times) < SHORTEST_SECONDS * self.frame_rate:
            return None
        origin = float(rows.times[0])
        return self._passages(rows.values, origin, stored.rows(start, end).times - origin)

    def find(self, query: Description, index: Index, limit: int) -> Matches:
        seconds = query.values.shape[1] / self.frame_rate
        shingles, lookups = [], []
        for passage, frames in enumerate(query.values.astype(np.float32)):
            for tempo in self.tempi:
                last = max(seconds - self.steps * self.step_seconds * tempo, 0)
                starts = np.unique(np.linspace(0, last, PLACES if len(query.times) == 1 else 2))
                shingles.append(self._shingles(frames, starts, tempo, KEYS))
                lookups += [(passage, start / tempo) for start in starts.repeat(KEYS)]
        neighbours = index.nearest(np.concatenate(shingles), max(limit // 4, 8), effort=0.5)
        objects = neighbours.objects

        def proposed() -> Iterator[Place]:
            for row in np.argsort(neighbours.distances, kind="stable"):
                passage, inside = lookups[neighbours.query_rows[row]]
                yield Place(passage, int(objects[row]), neighbours.times[row] - inside)

        return self._compare(query, index, _distinct(proposed(), limit))

    def score(self, query: Description, index: Index, segments: Array) -> Matches:
        def proposed() -> Iterator[Place]:
            for number, position in zip(objects_of(segments), positions_of(segments), strict=True):
                if stored := index.stored(int(number)):
                    near = max(stored.span_of(int(position))[0], 0) + REACH_SECONDS / 3
                    yield Place(len(query.times) // 2, int(number), near)

        matches = self._compare(query, index, _distinct(proposed(), PLACES_FOR_OTHERS))
        asked = np.isin(matches.segments, segments)
        return Matches.of(matches.segments[asked], matches.scores[asked], matches.at[asked])

    def _passages(self, frames: Array, origin: float, possible: Array) -> Vectors | None:
        length = min(len(frames), PASSAGE_SECONDS * self.frame_rate)
        firsts = (possible * self.frame_rate).astype(int).clip(0, len(frames) - length)
        firsts = passage_starts(firsts, length, PASSAGES)
        passages = frames[firsts[:, None] + np.arange(length)].astype(np.float16)
        return Vectors(passages, origin + firsts / self.frame_rate) if len(firsts) else None

    def _shingles(self, frames: Array, starts: Array, tempo: float, keys: int) -> Array:
        """For each start, one shingle in each of its likeliest keys."""
        seconds = starts[:, None] + np.arange(self.steps + 1) * self.step_seconds * tempo
        edges = np.rint(seconds * self.frame_rate).astype(int).clip(max=len(frames))
        totals = np.pad(frames.cumsum(axis=0), ((1, 0), (0, 0), (0, 0)))
        steps = np.diff(totals[edges], axis=1)
        mean = steps.mean(axis=1)
        if self.steps > 1:
            steps -= mean[:, None] / 2
        # The notes of a key are neighbours on the circle of fifths.
        bins = self.frame_shape[1]
        turns = _transpositions(bins)
        fifths = np.cos(2 * np.pi * 7 * np.arange(bins) / bins)
        likeliest = np.argsort(-(mean[:, 0, turns] @ fifths), axis=1)[:, :keys]
        turned = np.take_along_axis(steps[:, None], turns[likeliest][:, :, None, None], axis=-1)
        return as_bytes(turned.reshape(len(starts) * keys, self.space.size))

    def _compare(self, query: Description, index: Index, places: list[Place]) -> Matches:
        found = []
        index.expect(place.number for place in places)
        for passage, frames in enumerate(query.values.astype(np.float32)):
            sites = [
                (stored, place.near)
                for place in places
                if place.passage == passage and (stored := index.stored(place.number))
            ]
            for first in range(0, len(sites), WARPED_AT_ONCE):
                batch = sites[first : first + WARPED_AT_ONCE]
                found.append(self._warp(frames, float(query.times[passage]), batch))
        return Matches.merge(*found)

    def _warp(
        self, frames: Array, time: float, sites: list[tuple[StoredFeature, float]]
    ) -> Matches:
        """Each segment near a site scores as the best alignment that starts in it."""
        rate = self.frame_rate
        reach = 2 * REACH_SECONDS * rate
        width = (reach + 3 * len(frames) // 2) // rate * rate
        origins = np.array([max(round(near) - REACH_SECONDS, 0) for _, near in sites], float)
        spans: Array = np.zeros((width, len(sites), *self.frame_shape), np.float32)
        for column, ((stored, _), origin) in enumerate(zip(sites, origins, strict=True)):
            rows = stored.evidence(EVIDENCE, origin - 0.5 / rate, origin + (width - 0.5) / rate)
            if len(rows.times):
                origins[column] = rows.times[0]  # A soundtrack need not start on a whole second.
                spans[: len(rows.times), column] = rows.values[:width]
        spans = _changes(spans, rate).reshape(width, len(sites), -1).swapaxes(0, 1)
        in_keys = _changes(frames, rate)[..., _transpositions(self.frame_shape[1])]
        in_keys = in_keys.swapaxes(1, 2).reshape(len(frames), 12, -1)

        # A warp at one frame a second settles the key, at a sixteenth of the cost of each try.
        rough = (
            in_keys[rate // 2 :: rate] @ spans[:, rate // 2 :: rate].reshape(-1, spans.shape[2]).T
        )
        by_key = warp(rough.reshape(len(rough), 12 * len(sites), -1), WARP_PENALTY).max(axis=1)
        in_key = in_keys[:, by_key.reshape(12, -1).argmax(axis=0)].swapaxes(0, 1)
        similarity = warp((in_key @ spans.swapaxes(1, 2)).swapaxes(0, 1), WARP_PENALTY)[:, :reach]

        # A few chords fit many pieces, so a short passage has to fit more closely.
        damping = (PASSAGE_SECONDS * rate / len(frames)) ** SHORT_DAMPING
        starts = origins[:, None] + np.arange(reach) / rate
        segments = [stored.segments_at(row) for (stored, _), row in zip(sites, starts, strict=True)]
        scores = self.calibration((1 - similarity.clip(0)) * damping)
        return Matches.of(np.ravel(segments), scores.ravel(), starts.ravel() - time)


def _tonal_windows(sound: Sound, seconds: float, hop: float) -> Array:
    starts = sound.windows(seconds, hop)
    totals = np.concatenate([[0], np.cumsum(sound.shared(steadiness))])
    first, stop = (
        (times * PROFILE_RATE).astype(int).clip(max=len(totals) - 1)
        for times in (starts, starts + seconds)
    )
    tonal: Array = starts[totals[stop] - totals[first] > TONAL * (stop - first)]
    return tonal


def _transpositions(bins: int) -> Array:
    """(12, bins) indices that move a profile down by each number of semitones."""
    return (np.arange(12)[:, None] * (bins // 12) + np.arange(bins)) % bins


def _changes(frames: Array, rate: int) -> Array:
    """A frame that hardly differs from its surroundings stays short, so drones match little."""
    changes = frames - KEY_SHARE * moving_mean(frames, KEY_SECONDS * rate + 1)
    lengths = np.sqrt(np.einsum("...ij,...ij", changes, changes))[..., None, None]
    scaled: Array = changes / np.maximum(lengths, 0.5)
    return scaled


def _distinct(places: Iterable[Place], limit: int) -> list[Place]:
    """The first `limit` that no earlier one reaches."""
    kept: list[Place] = []
    taken: dict[tuple[int, int], list[float]] = defaultdict(list)
    for place in places:
        others = taken[place.passage, place.number]
        if len(others) < PLACES_PER_OBJECT and all(
            abs(place.near - other) > REACH_SECONDS - 5 for other in others
        ):
            others.append(place.near)
            kept.append(place)
            if len(kept) == limit:
                break
    return kept
