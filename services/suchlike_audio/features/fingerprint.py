"""The same recording, through noise, a phone, or a change of speed or pitch.

Every half second, 2 s of peak cepstra are pooled into 4 steps of 64 numbers: a 256-byte shingle
for Qdrant. The cepstra themselves stay in the feature file at two bits each. A lookup proposes
places, and `alignment` confirms or rejects each. This replaces the thesis's fingerprint (5.3.1),
which looks only below 480 Hz.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice

import numpy as np

from suchlike.feature import Feature
from suchlike.feature_files import StoredFeature
from suchlike.index import Index
from suchlike.store import Space
from suchlike.vectors import Array, Description, Matches, Neighbours, Rows, Vectors, positions_of
from suchlike_audio.features.alignment import EVIDENCE, QUERY_FRAME_RATE, Alignment, align
from suchlike_audio.features.passages import passage_starts, spread
from suchlike_audio.features.peak_cepstra import (
    BANDS_PER_OCTAVE,
    NOISE_CONTRAST,
    SIZE,
    lowering,
    pack,
    peak_cepstra,
    unpack,
)
from suchlike_audio.features.sound import BINS, FRAME_RATE, RATE, TERMS, WINDOW, Sound
from suchlike_audio.features.spectra import as_bytes, spectrogram

STEPS, STEP_SECONDS = 4, 0.5
SHINGLED = slice(8, 72)
SHINGLE_SIZE = STEPS * (SHINGLED.stop - SHINGLED.start)
SHINGLE_SECONDS = STEPS * STEP_SECONDS
FAINTEST_SHINGLE = 0.2

PASSAGES, PASSAGE_SECONDS = 5, 12
NEIGHBOURS = 24
"""For each lookup. More copies of a recording than this are found by looking again."""
PLACES_PER_OBJECT = 10
SAFETY = 1.0
"""Standard deviations above the best that chance is expected to give."""
CLEAR = 12.0
"""A match less significant than this may be a poor view of an altered recording."""
PRECISION = 0.05
"""Of a match's place, in seconds."""
LATER_SEGMENTS = 0.8


@dataclass(frozen=True)
class Search:
    """What to try: pitch shifts in thirds of a semitone, tempi, and where to cut shingles."""

    shifts: Sequence[int]
    tempi: Array
    places: int
    phases: int
    candidates: int
    effort: float


AS_RECORDED = Search([0], np.ones(1), places=4, phases=4, candidates=40, effort=0.5)
ALTERED = Search(
    range(-6, 7), 1.005 ** np.arange(-32, 33), places=2, phases=2, candidates=16, effort=0.25
)
UNDER_NOISE = Search([0], np.ones(1), places=3, phases=2, candidates=24, effort=25)
NOISY, MANY_ROWS = 1.4 * NOISE_CONTRAST, 500_000
"""Noise can carry a shingle far from its own cell, which only a large collection then misses."""
HUNCH_NEIGHBOURS, HUNCH_SCORE = 16, 0.6
PATIENCE = 7
"""For each passage, how many candidates in a row may fail. The right one is nearly always first,
except under noise, where all are tried until one is verified."""


@dataclass(frozen=True)
class Hit:
    """A passage of the query, found from `start` to `end` in a recording."""

    stored: StoredFeature
    number: int
    passage: int
    at: float
    start: float
    end: float
    alignment: Alignment
    verified: bool


class Fingerprint(Feature[Sound]):
    name = "fingerprint"
    version = 2
    reads = Sound
    terms = TERMS
    space = Space(SHINGLE_SIZE, "euclid", "uint8")
    verifies_only = True

    def extract(self, decoded: Sound) -> Vectors | None:
        cepstra = peak_cepstra(decoded.spectrum, FRAME_RATE)
        shingles, starts = stored_shingles(cepstra, decoded.windows(SHINGLE_SECONDS, STEP_SECONDS))
        seconds = np.arange(int(decoded.own[0]), math.ceil(min(decoded.own[1], decoded.duration)))
        whole_seconds = np.pad(cepstra, ((0, -len(cepstra) % FRAME_RATE), (0, 0)))
        packed = pack(whole_seconds).reshape(-1, FRAME_RATE * SIZE // 4)[seconds]
        evidence = {EVIDENCE: Rows.at(decoded.start + seconds, packed)}
        return Vectors(shingles, decoded.start + starts, evidence)

    def describe(self, decoded: object, term: str) -> Vectors | None:
        """Rows are not shingles but passages of cepstra, from which `find` cuts its own."""
        if not isinstance(decoded, Sound):
            return None
        if not len(heard := decoded.windows(1 / FRAME_RATE, 1 / FRAME_RATE)):
            return None
        seconds = min(np.ptp(heard) + 1 / FRAME_RATE, PASSAGE_SECONDS)
        starts = passage_starts(
            heard.clip(max=heard[-1] + 1 / FRAME_RATE - seconds), seconds, PASSAGES
        )
        passages = []
        for start in (starts * RATE).astype(int):
            samples = decoded.samples[start : start + int(seconds * RATE)]
            spectrum = spectrogram(samples, WINDOW, RATE // QUERY_FRAME_RATE, BINS)
            passages.append(peak_cepstra(spectrum, QUERY_FRAME_RATE))
        return Vectors(np.array(passages, np.float16), starts)

    def recall(self, stored: StoredFeature, start: float, end: float) -> Vectors | None:
        rows, audible = stored.evidence(EVIDENCE, start, end), stored.rows(start, end).times
        if not len(audible) or not len(rows.times):
            return None
        seconds = min(len(rows.times), PASSAGE_SECONDS)
        possible = (audible - rows.times[0]).clip(0, len(rows.times) - seconds)
        firsts = passage_starts(possible, seconds, PASSAGES).astype(int)
        passages = [unpack(rows.values[first : first + seconds]) for first in firsts]
        return Vectors(np.array(passages, np.float16).repeat(2, axis=1), rows.times[firsts])

    def find(self, query: Description, index: Index, limit: int) -> Matches:
        hits, hunch = _search(query, index, AS_RECORDED, limit)[0], Matches.merge()
        if not any(hit.verified and hit.alignment.significance > CLEAR for hit in hits):
            hits += _search(query, index, ALTERED, limit)[0]
        if _is_noisy(query) and not any(hit.verified for hit in hits) and index.count() > MANY_ROWS:
            more, hunch = _search(query, index, UNDER_NOISE, limit)
            hits += more
        return Matches.merge(hunch, *_matches(hits, len(query.times)))


def stored_shingles(cepstra: Array, starts: Array) -> tuple[Array, Array]:
    return _shingles(_steps(cepstra[:, SHINGLED], FRAME_RATE, starts), starts)


def _is_noisy(query: Description) -> bool:
    return bool(query.values.std(dtype=np.float32) < NOISY)


def _steps(cepstra: Array, frame_rate: int, starts: Array) -> Array:
    """(starts, STEPS, numbers) means. What lies past the end counts as silence."""
    step = int(STEP_SECONDS * frame_rate)
    padded = np.pad(cepstra, ((0, STEPS * step), (0, 0)))
    firsts = (starts * frame_rate).astype(int)[:, None] + step * np.arange(STEPS)
    distinct, places = np.unique(firsts, return_inverse=True)
    return np.asarray(padded[distinct[:, None] + np.arange(step)].mean(axis=1)[places])


def _shingles(steps: Array, starts: Array) -> tuple[Array, Array]:
    """Those that hold anything, with their starts."""
    shingles = steps.reshape(len(starts), SHINGLE_SIZE)
    kept = np.linalg.norm(shingles, axis=1) > FAINTEST_SHINGLE
    return as_bytes(shingles[kept]), starts[kept]


def _search(
    query: Description, index: Index, search: Search, limit: int
) -> tuple[list[Hit], Matches]:
    """One batch of lookups, repeated without what it found only if copies filled it.

    Also the `_hunch` of the last batch.
    """
    seconds = query.values.shape[1] / QUERY_FRAME_RATE
    phases = np.arange(search.phases) * STEP_SECONDS / search.phases
    places = np.arange(0, max(seconds - SHINGLE_SECONDS - phases[-1], 0.1), STEP_SECONDS)
    starts = np.add.outer(spread(places, -(-search.places // len(query.times))), phases).ravel()
    starts, passages = starts[starts < seconds], query.values.astype(np.float32)
    views, lookups, shingles = [], [], []
    for passage, cepstra in enumerate(passages):
        steps = _steps(cepstra, QUERY_FRAME_RATE, starts)
        for shift in search.shifts:
            views.append((passage, shift))
            cut, kept = _shingles(steps @ lowering(shift)[:, SHINGLED], starts)
            lookups += [(len(views) - 1, start + SHINGLE_SECONDS / 2) for start in kept]
            shingles.append(cut)

    # The best of n unrelated alignments lies about sqrt(2 ln n) standard deviations up.
    alignments = max(index.count(), 10_000) * STEP_SECONDS * QUERY_FRAME_RATE
    threshold = math.sqrt(2 * math.log(alignments * len(views) * len(search.tempi))) + SAFETY
    hits: list[Hit] = []
    found: set[int] = set()
    patience = PATIENCE * len(query.times)
    lowered = cache(lambda passage, shift: passages[passage] @ lowering(shift))
    while True:
        known, last_try = len(found), search.candidates if _is_noisy(query) else patience
        neighbours = index.nearest(np.concatenate(shingles), NEIGHBOURS, found, search.effort)
        candidates = islice(_candidates(neighbours, lookups), search.candidates)
        for tried, (view, number, inside, near) in enumerate(candidates):
            if tried > last_try:
                break
            passage, shift = views[view]
            cepstra, stored = lowered(passage, shift), index.stored(number)
            fit = stored and align(cepstra, stored, inside, near, search.tempi)
            if stored and fit and fit.significance > threshold:
                at = fit.start - fit.tempo * query.times[passage]
                end = fit.start + fit.tempo * seconds
                # The first passage stands for the silence before it too.
                start = fit.start if passage else at
                same = fit.agreement > _least_agreement(cepstra, shift, fit.tempo)
                hits.append(Hit(stored, number, passage, at, start, end, fit, same))
                last_try = tried + patience if same else max(last_try, tried + 1)
        found |= {hit.number for hit in hits if hit.verified}
        if len(found) >= limit or len(found) - known < NEIGHBOURS // 4:
            moments = [query.times[views[view][0]] + inside for view, inside in lookups]
            return hits, _hunch(neighbours, np.array(moments))


def _hunch(neighbours: Neighbours, moments: Array) -> Matches:
    """The nearest place, if its recording holds many of the neighbours.

    Sustained sound under noise changes too little to be verified, but stands out in this way.
    `moments` gives the second of the query that each lookup is centred on.
    """
    best = np.argsort(neighbours.distances)[:1]
    if np.isin(neighbours.objects, neighbours.objects[best]).sum() < HUNCH_NEIGHBOURS:
        return Matches.merge()
    at = neighbours.times[best] + SHINGLE_SECONDS / 2 - moments[neighbours.query_rows[best]]
    return Matches.of(neighbours.segments[best], HUNCH_SCORE, at)


def _least_agreement(cepstra: Array, shift: int, tempo: float) -> float:
    """What sets the same recording apart from another performance, which also beats chance.

    A query full of noise cannot agree much with anything, but a clean one should. And a recording
    is mostly altered in speed or in pitch alone, while a performance has a tempo of its own.
    """
    least = float(np.interp(cepstra.std() / NOISE_CONTRAST, (1.2, 2.4), (0.05, 0.2)))
    if not shift and tempo == 1:
        return least
    speed = 2 ** (shift / BANDS_PER_OCTAVE)
    return least + (0.04 if abs(tempo - 1) < 0.004 or abs(tempo / speed - 1) < 0.012 else 0.12)


def _candidates(
    neighbours: Neighbours, lookups: list[tuple[int, float]]
) -> Iterator[tuple[int, int, float, float]]:
    """(view, object, second of the passage, second of the object), nearest first."""
    objects, middles = neighbours.objects, neighbours.times + SHINGLE_SECONDS / 2
    offsets: dict[tuple[int, int], list[float]] = defaultdict(list)
    for row in np.argsort(neighbours.distances, kind="stable"):
        (view, inside), number = lookups[neighbours.query_rows[row]], int(objects[row])
        tried, offset = offsets[view, number], middles[row] - inside
        # A loop or a held chord matches at many places, and must leave room for other objects.
        if len(tried) < PLACES_PER_OBJECT and all(abs(offset - other) > 0.3 for other in tried):
            tried.append(offset)
            yield view, number, inside, float(middles[row])


def _matches(hits: list[Hit], passages: int) -> Iterator[Matches]:
    """Hits that agree on where the query begins are one match, over all that lies between."""
    groups: list[dict[int, Hit]] = []
    for hit in sorted(hits, key=lambda hit: (not hit.verified, -hit.alignment.agreement)):
        for group in groups:
            best = next(iter(group.values()))
            if best.number == hit.number and abs(best.at - hit.at) < SHINGLE_SECONDS:
                if hit.verified == best.verified:
                    group.setdefault(hit.passage, hit)
                break
        else:
            groups.append({hit.passage: hit})
    for group in groups:
        first, last = group[min(group)], group[max(group)]
        # An excerpt that was cut at a boundary stays out of the segment on the other side.
        segments = first.stored.segments_between(first.start + PRECISION, last.end - 2 * PRECISION)
        boundary = first.stored.span_of(int(positions_of(segments)[0]))[0]
        at = boundary if 0 < boundary - first.at <= PRECISION else first.at
        fits = [hit.alignment for hit in group.values()]
        agreement = sum(fit.agreement * fit.share for fit in fits) / passages
        scores = np.full(len(segments), 0.5 + agreement / 2 if first.verified else agreement)
        scores[1:] *= LATER_SEGMENTS
        yield Matches.of(segments, scores, at, first.verified)
