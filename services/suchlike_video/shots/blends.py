"""Transitions that take time: dissolves, fades and wipes.

In all of them each pixel goes straight from the old picture to the new one, which motion does not
do. Windows of several lengths that behave so are then tested against a model of each kind.
"""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from suchlike.vectors import Array
from suchlike_video.shots.comparing import colour_change, structure_change
from suchlike_video.shots.thumbnails import differences

HALF_SECONDS = np.array([0.08, 0.12, 0.2, 0.32, 0.48, 0.72, 1.04])
LONGEST_HALF = 64
LEAST_CHANGE = 3.0
LEAST_COLOUR_CHANGE = 0.2
LEAST_STRUCTURE_CHANGE = 0.45


class Span(NamedTuple):
    """The last frame of the old picture and the first of the new one."""

    first: int
    last: int

    @property
    def middle(self) -> int:
        return (self.first + self.last + 1) // 2


def find_blends(thumbnails: Array, rows: Array, cuts: list[int], rate: float) -> list[Span]:
    """`rows` are the coarse thumbnails. No blend reaches across a cut."""
    rated = [
        (_evidence(thumbnails, rows, span, change), span)
        for half in np.unique(np.round(HALF_SECONDS * rate).astype(int)).tolist()
        if 2 <= half <= LONGEST_HALF
        for span, change in _straight_windows(rows, cuts, half)
    ]
    kept: list[Span] = []
    for evidence, span in sorted(rated, reverse=True):
        if (
            evidence > 0
            and not any(_same_transition(span, other) for other in kept)
            and structure_change(*thumbnails[list(span)]) > LEAST_STRUCTURE_CHANGE
        ):
            kept.append(span)
    return kept


def _same_transition(one: Span, other: Span) -> bool:
    return one.first <= other.middle <= one.last or other.first <= one.middle <= other.last


def _straight_windows(rows: Array, cuts: list[int], half: int) -> Iterator[tuple[Span, float]]:
    """Windows whose middle lies halfway between their ends, and that change more than their flanks.

    Each comes with the share of its change that is of this kind.
    """
    count, flank = len(rows), max(2, half // 2)
    padded = np.pad(rows, ((half + flank, half + flank), (0, 0)), mode="edge")
    whole, halves, flanks = (
        differences(padded[lag:], padded[:-lag]) for lag in (2 * half, half, flank)
    )
    across, early, late = whole[flank:][:count], halves[flank:][:count], halves[flank + half :]
    late, outside = late[:count], (flanks[:count] + flanks[-count:]) / 2
    change = 2 * np.minimum(early, late) * (across / (early + late + 1)) ** 2 - outside
    for cut in cuts:
        change[max(cut - half, 0) : cut + half] = 0
    highest = cv2.dilate(change[None], np.ones((1, 2 * half + 1), np.uint8))[0]
    for middle in np.flatnonzero((change == highest) & (change > LEAST_CHANGE)).tolist():
        span = Span(max(middle - half, 0), min(middle + half, count - 1))
        yield span, change[middle] / across[middle]


def _evidence(thumbnails: Array, rows: Array, span: Span, straight: float) -> float:
    """Roughly the log-odds of a dissolve or a wipe, against motion."""
    colours = min(colour_change(thumbnails[span.first], thumbnails[span.last]), 0.7)
    if colours < LEAST_COLOUR_CHANGE:
        return -1
    moments = [span.first, span.middle, span.last]
    old, middle, new = rows[moments].astype(np.float32)
    change = np.abs(new - old)
    window = rows[span.first : span.last + 1]
    # How far the middle is from a mix of the ends, how far each of its pixels is from either
    # end, and how much of each pixel's change came at once: all as shares of the whole change.
    off_mix, off_ends, sudden = (
        np.sum(
            [
                np.abs(middle - (old + new) / 2),
                np.minimum(np.abs(middle - old), np.abs(middle - new)),
                np.minimum(cv2.absdiff(window[2:], window[:-2]).max(axis=0), change),
            ],
            axis=1,
        )
        / change.sum()
    )
    # Mixing two unrelated pictures halves the energy of their edges.
    before, during, after = map(_edge_energy, thumbnails[moments])
    edges = min(2 * during / (before + after), 1.2)
    dissolve = 14 * colours - 4 * off_mix + 7 * off_ends - 9 * sudden - 3.3 * edges - 1.5
    wipe = 15 * colours + 8 * off_mix - 8 * off_ends + 4 * straight - 14
    return float(max(dissolve, wipe))


def _edge_energy(thumbnail: Array) -> float:
    down = cv2.norm(thumbnail[1:], thumbnail[:-1], cv2.NORM_L2SQR)
    along = cv2.norm(thumbnail[:, 1:], thumbnail[:, :-1], cv2.NORM_L2SQR)
    return (down + along) / thumbnail.size + 1
