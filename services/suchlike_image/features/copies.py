"""The same picture, however it was cropped, turned, mirrored, captioned or photographed.

The index holds the words of a picture's strongest keypoints, and yields the pictures that share
most with the query. Each is laid over the query. It is verified if their pixels then agree, and
is a partial match if only some do, as when one object is seen in two places.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

import numpy as np

from suchlike.feature_files import StoredFeature
from suchlike.index import Index
from suchlike.store import Space
from suchlike.vectors import (
    SEGMENT_BITS,
    Array,
    Description,
    Matches,
    Rows,
    Vectors,
    objects_of,
    positions_of,
)
from suchlike_image.features import keypoint_words
from suchlike_image.features.alignment import Agreement, View, align, miniature, overlay
from suchlike_image.features.keypoints import keypoints
from suchlike_image.features.picture import Picture, PictureFeature

# Keypoints of a picture, and the side of its grey miniature.
INDEXED, STORED, ASKED = 250, 350, 500
STORED_SIDE, ASKED_SIDE = 64, 160
EVIDENCE = ("extent", "frames", "codes", "grey")
PICTURES_COMPARED = 4
"""Of a query, or of a segment, that has many."""
FEWEST_WORDS = 2.5
MIRRORED_PROBES = 3
"""A mirror image is a copy, which shares more words than another view of the object does."""
# Checking stops after so many candidates in a row without a match, or in all without a copy.
PATIENCE, MOST_UNVERIFIED = 12, 20
OUTSTANDING, LONG_SHOT = 1.5, 2.5
"""A lead with fewer times the words of the one a quarter down the list is a long shot, which counts
as so many misses. In a large library, hundreds of pictures share a few words by chance."""
SURELY_CHECKED = math.ceil(PATIENCE / LONG_SHOT)
# Keypoint pairs, times the squared matching share, at which a partial match scores a half.
HALF_STRENGTH = 5
BRIDGES = 2

Timed = tuple[float, View]
Try = tuple[int, Callable[[View, View], Agreement | None]]
"""One of the query's views, and a way to lay it over a stored picture."""


class Lead(NamedTuple):
    words: float
    segment: int
    time: float
    side: int
    """Which view of the query to try."""
    stake: float
    """How many misses it counts as, if it is one."""


@dataclass(order=True)
class Verdict:
    verified: bool
    score: float
    segment: int
    at: float = 0.0
    side: int = 0
    """Which of the query's views matched."""
    view: View | None = field(default=None, compare=False)
    """The stored picture that it matched."""


class Copy(PictureFeature):
    name = "copy"
    terms = ("image", "video")
    space = Space(INDEXED, "sparse")
    verifies_only = True

    def extract(self, decoded: Picture) -> Vectors | None:
        return _described(decoded, STORED, STORED_SIDE)

    def describe(self, decoded: object, term: str) -> Vectors | None:
        return _described(decoded, ASKED, ASKED_SIDE) if isinstance(decoded, Picture) else None

    def recall(self, stored: StoredFeature, start: float, end: float) -> Vectors | None:
        rows = stored.rows(start, end)
        if not len(kept := _spread(len(rows.times))):
            return None
        times = rows.times[kept]
        columns = zip(*(stored.evidence_at(EVIDENCE, time) for time in times), strict=True)
        evidence = {kind: Rows.at(times, own) for kind, own in zip(EVIDENCE, columns, strict=True)}
        return Vectors(rows.values[kept], times, evidence)

    def find(self, query: Description, index: Index, limit: int) -> Matches:
        asked = _asked(query)
        checked: set[tuple[int, int]] = set()
        verdicts: list[Verdict] = []

        def follow(leads: list[Lead]) -> Iterator[tuple[Verdict, float]]:
            leads.sort(reverse=True)
            index.expect(lead.segment >> SEGMENT_BITS for lead in leads[:SURELY_CHECKED])
            for _, segment, time, side, stake in leads:
                known = any(found.verified and found.segment == segment for found in verdicts)
                if not known and (segment, side) not in checked:
                    checked.add((segment, side))
                    tries = [(side, align), (side, overlay)]
                    verdicts.append(verdict := _best(asked, tries, index, segment, time))
                    yield verdict, stake

        views = enumerate(view for _, view in asked)
        first = _while_promising(follow(_leads(views, index, limit)))
        # Views from far apart share few words, so the best partial matches ask in their turn.
        partial = sorted(found for found in verdicts if not found.verified and found.score > 0.5)
        bridges = [(found.side, found.view) for found in partial[-BRIDGES:] if found.view]
        return Matches.merge(first, _while_promising(follow(_leads(bridges, index, limit))))

    def score(self, query: Description, index: Index, segments: Array) -> Matches:
        asked = _asked(query)
        index.expect(objects_of(segments[:SURELY_CHECKED]).tolist())
        # A mirror image that kept its keypoints has been found by their words.
        tries = [*product(range(0, len(asked), 2), [align]), *product(range(len(asked)), [overlay])]
        return _while_promising((_best(asked, tries, index, key), LONG_SHOT) for key in segments)


def _described(picture: Picture, count: int, side: int) -> Vectors | None:
    if picture.is_blank:
        return None
    frames, descriptors = keypoints(picture)
    codes = keypoint_words.encode(descriptors[:count])
    words = np.unique(keypoint_words.words(codes[:INDEXED]))
    parts = (
        np.array(picture.grey.shape[::-1], np.float32) / max(picture.grey.shape),
        _padded(frames[:count].astype(np.float16), count),
        _padded(codes, count),
        miniature(picture.grey, side, side),
    )
    row = _padded(np.stack([words, np.ones_like(words)], axis=1).astype(np.float32), INDEXED)
    pairs = zip(EVIDENCE, parts, strict=True)
    evidence = {kind: Rows.at(picture.time, part[None]) for kind, part in pairs}
    return Vectors(row[None], np.array([picture.time], float), evidence)


def _padded(rows: Array, count: int) -> Array:
    return np.concatenate([rows, np.zeros((count - len(rows), rows.shape[1]), rows.dtype)])


def _view(extent: Array, frames: Array, codes: Array, grey: Array) -> View:
    real = frames[:, 2] > 0
    return View(frames[real].astype(np.float32), codes[real].astype(np.float32), grey, extent)


def _spread(count: int) -> Array:
    kept = min(count, PICTURES_COMPARED)
    return (2 * np.arange(kept) + 1) * count // max(1, 2 * kept)


def _asked(query: Description) -> list[Timed]:
    """A few of its pictures, each also mirrored."""
    asked = []
    for row in _spread(len(query.times)):
        view = _view(*(query.evidence[kind].values[row] for kind in EVIDENCE))
        asked += [(query.times[row], view), (query.times[row], view.mirrored())]
    return asked


def stored_view(stored: StoredFeature, time: float) -> View:
    return _view(*stored.evidence_at(EVIDENCE, time))


def _stored(index: Index, segment: int, near: float | None) -> Iterator[Timed]:
    """The segment's picture that is `near` a time, or else a few of them."""
    key = np.array(segment)
    if not (stored := index.stored(int(objects_of(key)))):
        return
    times = stored.evidence("extent", *stored.span_of(int(positions_of(key)))).times
    if len(times):
        for time in times[_spread(len(times)) if near is None else [np.abs(times - near).argmin()]]:
            yield time, stored_view(stored, time)


def _leads(views: Iterable[tuple[int, View]], index: Index, limit: int) -> list[Lead]:
    leads: list[Lead] = []
    for side, view in views:
        if len(view.codes):
            each = MIRRORED_PROBES if side % 2 else keypoint_words.PROBES
            found = index.nearest(keypoint_words.probes(view.codes, each)[None], limit)
            words = 1 - found.distances
            chance = words[limit // 4] if len(words) == limit else 0
            stakes = np.where(words < OUTSTANDING * chance, LONG_SHOT, 1)
            columns = words, found.segments, found.times, np.full(len(words), side), stakes
            leads += map(
                Lead, *(column[words >= FEWEST_WORDS].tolist() for column in columns), strict=True
            )
    return leads


def _best(
    asked: list[Timed], tries: Sequence[Try], index: Index, segment: int, near: float | None = None
) -> Verdict:
    best = Verdict(False, 0.0, segment)
    for time, candidate in _stored(index, segment, near):
        for side, lay in tries:
            start, view = asked[side]
            # Points on one line, say, fix no warp.
            with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
                if agreement := lay(view, candidate):
                    best = max(
                        best, Verdict(*_judged(agreement), segment, time - start, side, candidate)
                    )
            if best.verified:
                return best
    return best


def _judged(found: Agreement) -> tuple[bool, float]:
    """Whether it is a copy, and its score."""
    # A caption hides part of a copy and blur dulls it, but a second shot suffers both at once.
    captioned = found.matching >= 0.65 and found.fidelity >= 0.955
    dulled = found.matching >= 0.93 and found.fidelity >= 0.88
    # Two pages of one layout agree in miniature, but not in their keypoints.
    detailed = found.pairs >= 0.15 * found.possible - 3
    if (captioned or dulled) and detailed and found.overlap >= 0.75 and found.shared >= 0.17:
        return True, found.matching * found.fidelity**6 * (0.7 + 0.3 * found.shared)
    strength = (found.pairs * found.matching**2 / HALF_STRENGTH) ** 2
    return False, strength / (1 + strength)


def _while_promising(verdicts: Iterable[tuple[Verdict, float]]) -> Matches:
    found: list[tuple[int, float, float, bool]] = []
    misses, unverified = 0.0, 0
    for verdict, stake in verdicts:
        # One that failed is left out, so that `score` may try it the other way round.
        if verdict.verified or verdict.score:
            found.append((verdict.segment, verdict.score, verdict.at, verdict.verified))
        misses = 0 if verdict.verified or verdict.score > 0.05 else misses + stake
        unverified += not verdict.verified
        if misses >= PATIENCE or unverified >= MOST_UNVERIFIED:
            break
    return Matches.of(*zip(*found, strict=True)) if found else Matches.merge()
