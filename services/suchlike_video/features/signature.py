"""A dense signature, which finds any frame and lays a clip over its source.

The rows are the 63 lowest cosine terms of the middle of a grey frame, one each time that they have
changed. They only propose moments. The evidence decides: a miniature of every frame that differs
visibly from the one kept before it.
"""

import math

import cv2
import numpy as np

from suchlike.feature import Feature
from suchlike.feature_files import StoredFeature
from suchlike.index import Index
from suchlike.store import Space
from suchlike.vectors import (
    SEGMENT_BITS,
    Array,
    Description,
    Matches,
    Neighbours,
    Rows,
    Vectors,
    joined,
    objects_of,
    taken,
)
from suchlike_image.features.picture import Picture
from suchlike_video.features.alignment import HEIGHT, WIDTH, bars_of
from suchlike_video.features.footage import CLIP_SECONDS, Footage, spaced
from suchlike_video.features.verification import MINIATURES, Lead, verify
from suchlike_video.features.windows import WHOLE, Window, cut, distinct, inside_borders, middle_of

ORDERS = 8
MIDDLE = 0.7
"""The share of each side that a row describes, so that a cropped copy still holds all of it."""
CROPS = (
    *((size, 0.0, 0.0) for size in (1.0, 0.85, 0.7)),
    *((0.75, x, y) for x in (-0.1, 0.1) for y in (-0.1, 0.1)),
)
"""How a query may have been cropped: the share that is left, and where the middle then lies."""
NEW_ROW = 0.1
"""Cosine distance from the last row."""
NEW_MINIATURE = ((0.1, 1.0), (0.03, 5.0))
"""Seconds since the last miniature, and the root-mean-square grey levels of change then needed."""
PLAIN = 2.0
"""Grey levels of contrast below which a miniature shows nothing."""
QUERY_FRAMES = 60
QUERY_ANCHORS = 3
"""How many of a clip's frames are compared, and how many of those are looked up."""
NEIGHBOURS, EFFORT = 24, 0.5
TRIED, HOPELESS = 10, 0.5
"""How many segments of a lookup are checked, and up to which distance."""
TRIED_FOR_OTHERS = 5
FURTHER = 0.15
"""Once a lead is verified, those at this much more distance are left untried."""
RIVAL_GAP = 4.0
"""Stretches by how much a shot trails its video's best, so that no other feature overturns it."""

_COSINES = np.cos(np.outer(np.arange(ORDERS), np.arange(16) + 0.5) * np.pi / 16)
# Without this lift the few lowest terms would decide alone.
_LIFT = np.hypot(*np.mgrid[:ORDERS, :ORDERS]).ravel()[1:] ** 0.25


class Signature(Feature[Footage]):
    name = "signature"
    reads = Footage
    terms = ("image", "video")
    space = Space(ORDERS**2 - 1, "cosine")
    verifies_only = True

    def extract(self, decoded: Footage) -> Vectors:
        miniatures = _miniatures(decoded.greys, WHOLE)
        kept = _changed(miniatures, decoded.times)
        miniatures, times = miniatures[kept], decoded.times[kept]
        shown = ~decoded.blank[kept]
        rows, row_times = [np.zeros((0, self.space.size))], [times[:0]]
        for window in distinct([WHOLE, bars_of(miniatures)]):
            values, usable = _rows(miniatures, middle_of(window, MIDDLE))
            chosen = _novel(values, usable & shown)
            rows.append(values[chosen])
            row_times.append(times[chosen])
        order = np.argsort(np.concatenate(row_times), kind="stable")
        return Vectors(
            np.concatenate(rows)[order],
            np.concatenate(row_times)[order],
            {MINIATURES: Rows(miniatures, times)},
        )

    def describe(self, decoded: object, term: str) -> Vectors | None:
        if isinstance(decoded, Footage):
            return _query(decoded.greys[~decoded.blank], decoded.times[~decoded.blank])
        if isinstance(decoded, Picture) and term == "image" and not decoded.time:
            return _query(decoded.grey[None], np.zeros(1))
        return None

    def recall(self, stored: StoredFeature, start: float, end: float) -> Vectors | None:
        first = max(start, 0)
        frames = stored.evidence(MINIATURES, first, min(end, first + CLIP_SECONDS))
        shown = frames.values.std(axis=(1, 2)) > PLAIN
        return _query(frames.values[shown], frames.times[shown])

    def find(self, query: Description, index: Index, limit: int) -> Matches:
        """Looks again without each video found, where its rows may have hidden its copies."""
        found: list[Matches] = []
        seen: set[int] = set()
        tried: set[int] = set()
        furthest, neighbours = HOPELESS, index.nearest(query.values, NEIGHBOURS, effort=EFFORT)
        while len(seen) < limit:
            leads = [lead for lead in _leads(query, neighbours) if lead.segment not in tried][
                :TRIED
            ]
            tried.update(lead.segment for lead in leads)
            matches, furthest = _follow(query, index, leads, furthest)
            found.append(matches)
            if not len(copies := objects_of(matches.segments[matches.verified])):
                break
            seen.update(copies.tolist())
            near, spent = neighbours.distances <= furthest, np.isin(neighbours.objects, copies)
            filled = np.flatnonzero(np.bincount(neighbours.query_rows, near) == NEIGHBOURS)
            again = np.intersect1d(filled, neighbours.query_rows[spent])
            more = index.nearest(query.values[again], NEIGHBOURS, seen, EFFORT)
            more.query_rows = again[more.query_rows]
            kept = ~spent & ~np.isin(neighbours.query_rows, again)
            neighbours = joined([taken(neighbours, kept), more])
        return Matches.merge(*found)

    def score(self, query: Description, index: Index, segments: Array) -> Matches:
        neighbours = index.closest(query.values, segments[:TRIED_FOR_OTHERS])
        return _follow(query, index, _leads(query, neighbours), HOPELESS)[0]


def _miniatures(greys: Array, window: Window) -> Array:
    miniatures: Array = (cut(greys, window, WIDTH, HEIGHT) + 0.5).astype(np.uint8)
    return miniatures


def _changed(miniatures: Array, times: Array) -> list[int]:
    kept = [0]
    for position in range(1, len(times)):
        waited = times[position] - times[kept[-1]] + 1e-3
        change = cv2.norm(miniatures[position], miniatures[kept[-1]]) / math.sqrt(WIDTH * HEIGHT)
        if any(waited >= seconds and change > levels for seconds, levels in NEW_MINIATURE):
            kept.append(position)
    return kept


def _rows(miniatures: Array, window: Window) -> tuple[Array, Array]:
    """Unit rows for that part of each miniature, and whether it shows anything."""
    middle = cut(miniatures, window, 16, 16)
    terms = (_COSINES @ middle @ _COSINES.T).reshape(len(middle), -1)[:, 1:] * _LIFT
    unit = terms / (np.linalg.norm(terms, axis=1, keepdims=True) + 1e-6)
    return unit.astype(np.float32), middle.std(axis=(1, 2)) > PLAIN / 2


def _novel(rows: Array, usable: Array) -> list[int]:
    kept: list[int] = []
    for position in np.flatnonzero(usable).tolist():
        if not kept or 1 - rows[position] @ rows[kept[-1]] > NEW_ROW:
            kept.append(position)
    return kept


def _query(greys: Array, times: Array) -> Vectors | None:
    """Rows for a few moments, and each frame in every view: with and without borders, mirrored."""
    if not len(times):
        return None
    kept = spaced(times, max((times[-1] - times[0]) / QUERY_FRAMES, 0.05))
    greys, times = greys[kept], times[kept]
    windows = distinct([inside_borders(greys, 10, 0.98), inside_borders(greys, 16, 0.7), WHOLE])
    views = np.stack([_miniatures(greys, window) for window in windows], axis=1)
    views = np.concatenate([views, views[..., ::-1]], axis=1)
    anchors = np.unique(((np.arange(QUERY_ANCHORS) + 0.5) / QUERY_ANCHORS * len(times)).astype(int))
    # The first view has lost its borders, so it is the one that may have been cropped as well.
    tries = [(view, crop) for view in range(len(windows)) for crop in CROPS[: 1 if view else None]]
    rows, moments = [], []
    for view, (size, x, y) in tries:
        for shown in (view, view + len(windows)):
            values, usable = _rows(views[anchors, shown], middle_of(WHOLE, MIDDLE / size, x, y))
            rows.append(values[usable])
            moments.append(times[anchors][usable])
    return Vectors(np.concatenate(rows), np.concatenate(moments), {"views": Rows(views, times)})


def _leads(query: Description, neighbours: Neighbours) -> list[Lead]:
    """Each segment's nearest row, nearest first."""
    order = np.argsort(neighbours.distances, kind="stable")
    best = order[np.sort(np.unique(neighbours.segments[order], return_index=True)[1])]
    anchors = query.times[neighbours.query_rows[best]]
    columns = neighbours.segments[best], neighbours.times[best], anchors, neighbours.distances[best]
    return list(map(Lead, *(column.tolist() for column in columns), strict=True))


def _follow(
    query: Description, index: Index, leads: list[Lead], furthest: float
) -> tuple[Matches, float]:
    """The matches, and the distance up to which further leads are worth following."""
    found = []
    for lead in leads:
        if lead.distance <= furthest and (stored := index.stored(lead.segment >> SEGMENT_BITS)):
            found.append(verify(query.evidence["views"], stored, lead))
            if found[-1].verified.any():
                furthest = min(furthest, lead.distance + FURTHER)
    matches = Matches.merge(*found)
    objects = objects_of(matches.segments)
    _, firsts, owners = np.unique(objects, return_index=True, return_inverse=True)
    best = matches.scores[firsts][owners]
    stretched = best - RIVAL_GAP * (best - matches.scores)
    scores = np.where(matches.verified, stretched, matches.scores)
    return Matches.of(matches.segments, scores, matches.at, matches.verified), furthest
