"""A dense signature, which finds any frame and lays a clip over its source.

The rows are the 63 lowest cosine terms of the middle of a grey frame, one each time that they have
changed. They only propose moments. The evidence decides: a miniature of every frame that differs
visibly from the one kept before it.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from suchlike.feature import Calibration, Feature
from suchlike.feature_files import StoredFeature
from suchlike.index import Index
from suchlike.store import Space
from suchlike.vectors import (
    Array,
    Description,
    Matches,
    Neighbours,
    Rows,
    Vectors,
    objects_of,
    positions_of,
)
from suchlike_image.features.picture import Picture
from suchlike_video.features import alignment
from suchlike_video.features.alignment import HEIGHT, WIDTH
from suchlike_video.features.footage import CLIP_SECONDS, Footage, spaced
from suchlike_video.features.windows import WHOLE, Window, cut, distinct, inside_borders

ORDERS = 8
MIDDLE = 0.7
"""The share of each side that a row describes, so that a cropped copy still holds all of it."""
ZOOMS = (1.0, 0.85, 0.7)
NEW_ROW = 0.1
"""Cosine distance from the last row."""
NEW_MINIATURE = ((0.1, 1.0), (0.03, 6.0))
"""Seconds since the last miniature, and the root-mean-square grey levels of change then needed."""
PLAIN = 2.0
QUERY_FRAMES = 60
QUERY_ANCHORS = 4
NEIGHBOURS = 24
TRIED = 12
NEARBY_SECONDS, NEARBY_FRAMES = 4.0, 6
REACH_SECONDS = 60.0
SAME = 0.8
"""The correlation of detail from which two frames are the same."""
ENOUGH_SHARE, ENOUGH_SECONDS = 0.6, 2.0

_COSINES = np.cos(np.outer(np.arange(ORDERS), np.arange(16) + 0.5) * np.pi / 16)
# Without this lift the few lowest terms would decide alone.
_LIFT = np.hypot(*np.mgrid[:ORDERS, :ORDERS]).ravel()[1:] ** 0.5


class Lead(NamedTuple):
    """A stored moment that may show the query's moment `anchor`."""

    segment: int
    time: float
    anchor: float


class Signature(Feature[Footage]):
    name = "signature"
    reads = Footage
    terms = ("image", "video")
    space = Space(ORDERS**2 - 1, "cosine")
    calibration = Calibration(near=0.55, far=1.0)
    verifies_only = True

    def extract(self, decoded: Footage) -> Vectors:
        miniatures = _miniatures(decoded.greys, WHOLE)
        kept = _changed(miniatures, decoded.times)
        miniatures, times = miniatures[kept], decoded.times[kept]
        shown = ~decoded.blank[kept]
        rows, row_times = [np.zeros((0, self.space.size))], [times[:0]]
        for window in distinct([WHOLE, alignment.bars_of(miniatures)]):
            values, usable = _rows(miniatures, window, MIDDLE)
            chosen = _novel(values, usable & shown)
            rows.append(values[chosen])
            row_times.append(times[chosen])
        order = np.argsort(np.concatenate(row_times), kind="stable")
        return Vectors(
            np.concatenate(rows)[order],
            np.concatenate(row_times)[order],
            {"miniatures": Rows(miniatures, times)},
        )

    def describe(self, decoded: object, term: str) -> Vectors | None:
        if isinstance(decoded, Footage):
            return _query(decoded.greys[~decoded.blank], decoded.times[~decoded.blank])
        if isinstance(decoded, Picture) and term == "image" and not decoded.time:
            return _query(decoded.grey[None], np.zeros(1))
        return None

    def recall(self, stored: StoredFeature, start: float, end: float) -> Vectors | None:
        first = max(start, 0)
        frames = stored.evidence("miniatures", first, min(end, first + CLIP_SECONDS))
        shown = frames.values.std(axis=(1, 2)) > PLAIN
        return _query(frames.values[shown], frames.times[shown])

    def find(self, query: Description, index: Index, limit: int) -> Matches:
        """Goes on past the first leads only while they prove to be copies."""
        found = [Matches.merge()]
        seen: set[int] = set()
        while len(seen) < limit:
            neighbours = index.nearest(query.values, NEIGHBOURS, without=seen)
            leads = _leads(query, neighbours)[:TRIED]
            found.append(Matches.merge(*(_verify(query, index, lead) for lead in leads)))
            if len(found[-1].segments) < TRIED / 2:
                break
            seen.update(objects_of(found[-1].segments).tolist())
        return Matches.merge(*found)

    def score(self, query: Description, index: Index, segments: Array) -> Matches:
        leads = _leads(query, index.within(query.values, segments[: TRIED // 2]))
        return Matches.merge(*(_verify(query, index, lead) for lead in leads))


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


def _rows(miniatures: Array, window: Window, share: float) -> tuple[Array, Array]:
    """Unit rows for that share of the window's middle, and whether each shows anything."""
    left, right, top, bottom = window
    wide, high = (right - left) * (1 - share) / 2, (bottom - top) * (1 - share) / 2
    middle = cut(miniatures, (left + wide, right - wide, top + high, bottom - high), 16, 16)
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
    anchored = views[anchors].reshape(-1, HEIGHT, WIDTH)
    rows, usable = map(
        np.concatenate, zip(*(_rows(anchored, WHOLE, MIDDLE / z) for z in ZOOMS), strict=True)
    )
    moments = np.tile(times[anchors].repeat(views.shape[1]), len(ZOOMS))
    return Vectors(rows[usable], moments[usable], {"views": Rows(views, times)})


def _leads(query: Description, neighbours: Neighbours) -> list[Lead]:
    """Each segment's nearest row, nearest first."""
    order = np.argsort(neighbours.distances, kind="stable")
    best = order[np.sort(np.unique(neighbours.segments[order], return_index=True)[1])]
    anchors = query.times[neighbours.query_rows[best]]
    return list(map(Lead, neighbours.segments[best].tolist(), neighbours.times[best], anchors))


def _verify(query: Description, index: Index, lead: Lead) -> Matches:
    """The shots that show the query, if it can be laid over the stored frames near the lead."""
    key = np.array(lead.segment)
    if not (stored := index.stored(int(objects_of(key)))):
        return Matches.merge()
    clip = query.evidence["views"]
    views = clip.values[np.abs(clip.times - lead.anchor).argmin()]
    start, end = stored.span_of(int(positions_of(key)))
    near = stored.evidence(
        "miniatures", max(start, lead.time - 1e-3), min(end, lead.time + NEARBY_SECONDS)
    ).values
    near = near[np.unique(np.geomspace(1, len(near), NEARBY_FRAMES).astype(int)) - 1]
    if not (found := alignment.find_pose(views, near)):
        return Matches.merge()
    pose = alignment.refined(found[0], views, near[found[1]])
    if alignment.agreement(pose, views[None], near).max() < alignment.AGREEING:
        return Matches.merge()

    span = max(start, lead.time - REACH_SECONDS, 0), min(end, lead.time + REACH_SECONDS)
    before, after = lead.anchor - clip.times[0] + NEARBY_SECONDS, clip.times[-1] - lead.anchor
    frames = stored.evidence("miniatures", span[0] - before * bool(after), span[1] + after)
    # A better moment gives a better pose, and that again a better moment.
    for again in (True, False):
        correlations = alignment.agreement(pose, clip.values, frames.values)
        at, shown = alignment.best_offset(correlations, clip.times, frames, lead.anchor, span)
        matches = np.where(shown >= 0, correlations[np.arange(len(shown)), shown], 0)
        if again:
            surest = matches.argmax()
            pose = alignment.refined(pose, clip.values[surest], frames.values[shown[surest]])
    same = matches >= SAME
    if same.mean() < ENOUGH_SHARE and same.mean() * np.ptp(clip.times) < ENOUGH_SECONDS:
        return Matches.merge()
    segments = stored.segments_at(at + clip.times[same] + 1e-4)
    return Matches.of(segments, matches.clip(0).mean(), at, verified=True)
