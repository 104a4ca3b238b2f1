"""Whether a stored video shows a still or a clip, and from when."""

from operator import itemgetter
from typing import NamedTuple

import numpy as np

from suchlike.feature_files import StoredFeature
from suchlike.vectors import Array, Matches, Rows, positions_of
from suchlike_video.features.alignment import agreement, certainty, likely_poses, refined

MINIATURES = "miniatures"
NEARBY_SECONDS, NEARBY_FRAMES = 2.0, 4
REACH_SECONDS = 60.0
"""In a shot that hardly changes, the right moment may be this far from the lead."""
LONGEST_GAP = 6.0
"""Between miniatures, unless the frames themselves are further apart."""
OFFSET_STEP = 0.04
WORTH_A_LOOK, CERTAIN = 2.5, 5.5
"""Of `certainty`."""
CHANCE, SAME = 0.5, 0.72
"""Of `agreement`."""
ENOUGH_SHARE, ENOUGH_SECONDS = 0.5, 2.0
LATER_SHOTS = 0.98
"""So that the shot in which a clip begins comes first."""


class Lead(NamedTuple):
    """A stored moment that may show the query's moment `anchor`."""

    segment: int
    time: float
    anchor: float
    distance: float


def verify(clip: Rows, stored: StoredFeature, lead: Lead) -> Matches:
    """The shots that show a clip of (frames, views, height, width). A still is a clip of one."""
    views = clip.values[np.abs(clip.times - lead.anchor).argmin()]
    start, end = stored.span_of(int(positions_of(np.array(lead.segment))))

    def around(seconds: float) -> tuple[float, float]:
        return max(start, lead.time - seconds, 0), min(end, lead.time + seconds)

    nearby = stored.evidence(MINIATURES, *around(NEARBY_SECONDS))
    spread = np.linspace(0, len(nearby.times) - 1, NEARBY_FRAMES - 1, dtype=int)
    tried = np.union1d(spread, np.abs(nearby.times - lead.time).argmin())
    rated = [
        (certainty(*pose.overlay(views[None], nearby.values)).max(), pose)
        for pose in likely_poses(views, nearby.values[tried])
    ]
    if not rated or max(rating for rating, _ in rated) < WORTH_A_LOOK:
        return Matches.merge()
    pose = max(rated, key=itemgetter(0))[1]

    span = around(REACH_SECONDS)
    before, after = lead.anchor - clip.times[0] + LONGEST_GAP, clip.times[-1] - lead.anchor
    frames = stored.evidence(MINIATURES, span[0] - before, span[1] + after)
    inside = frames.times[(frames.times >= span[0]) & (frames.times < span[1])]
    between = np.arange(*span, OFFSET_STEP) if len(clip.times) > 1 else inside[:0]
    offsets = np.union1d(inside, between) - lead.anchor
    # A better moment gives a better pose, and that again a better moment.
    for again in (True, False):
        query, source = pose.overlay(clip.values, frames.values)
        at, shown, matches = _best_offset(agreement(query, source), clip.times, frames, offsets)
        if again:
            surest = matches.argmax()
            pose = refined(pose, clip.values[surest], frames.values[shown[surest]])

    same = matches >= SAME
    # A long clip's frames may be seconds apart, but one alone is no stretch of time.
    lasts = same.sum() > 1 and same.mean() * np.ptp(clip.times) >= ENOUGH_SECONDS
    if same.mean() < ENOUGH_SHARE and not lasts:
        return Matches.merge()
    segments = _covered(stored, at + clip.times + 1e-4, same)
    sure = np.percentile(certainty(query[same], source[shown[same]]), 75)
    # A picture too plain to prove anything is still a partial match.
    share = 1 if sure >= CERTAIN else 0.6 * (sure - WORTH_A_LOOK) / (CERTAIN - WORTH_A_LOOK)
    scores = share * matches.clip(0).mean() * np.where(segments == segments[0], 1, LATER_SHOTS)
    return Matches.of(segments, scores, at, sure >= CERTAIN)


def _covered(stored: StoredFeature, times: Array, same: Array) -> Array:
    """In order, the shots under each run of frames that are the `same`, however far apart."""
    runs = np.flatnonzero(np.diff(same, prepend=False, append=False)).reshape(-1, 2) - (0, 1)
    return np.concatenate([stored.segments_between(*times[run]) for run in runs])


def _best_offset(
    agreements: Array, times: Array, frames: Rows, offsets: Array
) -> tuple[float, Array, Array]:
    """The offset, the stored frame under each of the query's, and how well each pair agrees."""
    # A stored frame stands until the next, so it is the last one that has begun.
    shown = np.searchsorted(frames.times, offsets[:, None] + times + 1e-4) - 1
    matches = np.where(shown >= 0, agreements[np.arange(len(times)), shown], 0)
    totals = matches.clip(CHANCE).sum(axis=1)
    # In a picture that stands still many offsets tie, and the middle one is least wrong.
    tied = np.flatnonzero(totals >= totals.max() - 1e-6)
    best = tied[len(tied) // 2]
    return float(offsets[best]), shown[best], matches[best]
