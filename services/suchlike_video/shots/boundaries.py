"""Where shots begin in a run of thumbnails.

Blank frames make no shot of their own: the next one begins where the picture returns.
"""

from itertools import pairwise

import numpy as np

from suchlike.vectors import Array
from suchlike_video.shots.blends import Span, find_blends
from suchlike_video.shots.cuts import find_cuts, without_flashes
from suchlike_video.shots.thumbnails import BLANK, coarse

SHORTEST_SECONDS = 0.2
DIP_SECONDS = 0.5
DIP = 0.35


def find_transitions(thumbnails: Array, contrasts: Array, rate: float) -> list[tuple[int, Span]]:
    """The first frame of each new shot, in order, with the frames that its transition takes."""
    steady = without_flashes(thumbnails, rate)
    blank = (contrasts < BLANK) & (steady[:, ::9, ::16] == thumbnails[:, ::9, ::16]).all((1, 2, 3))
    rows = coarse(steady)
    cuts = find_cuts(steady, rows, rate)
    spans = [Span(frame - 1, frame) for frame in {*cuts, *_returns(blank, contrasts)}]
    spans += find_blends(steady, rows, cuts, rate)

    groups: list[list[Span]] = []
    for span in sorted(spans, key=lambda span: span.middle):
        if groups and _belong_together(groups[-1][-1], span, rows, blank, rate):
            groups[-1].append(span)
        else:
            groups.append([span])
    reach = round(SHORTEST_SECONDS * rate)
    transitions = []
    for group in groups:
        whole = Span(min(span.first for span in group), max(span.last for span in group))
        dark = whole.first + np.flatnonzero(blank[whole.first : whole.last + reach + 1])
        starts = [
            (group[0].middle + group[-1].middle) // 2,
            *(span.last for span in group if span.last in cuts and span.first == span.last - 1),
            *(dark + 1).tolist(),
        ]
        start = starts[-1]
        if start < len(blank) and not blank[start]:
            transitions.append((start, whole))
    return transitions


def _returns(blank: Array, contrasts: Array) -> list[int]:
    """Where a picture follows blank frames, unless it hovers at the edge of visibility."""
    starts = (np.flatnonzero(blank[:-1] & ~blank[1:]) + 1).tolist()
    return [
        start
        for start, stop in pairwise([*starts, len(blank)])
        if contrasts[start:stop].max() > 2 * BLANK
    ]


def _belong_together(one: Span, other: Span, rows: Array, blank: Array, rate: float) -> bool:
    """Whether no shot lies between: too little time, nothing to see, or the depth of a fade."""
    gap = (other.first - one.last + 1) / rate
    if other.middle - one.middle < SHORTEST_SECONDS * rate or gap <= 0:
        return True
    if blank[one.last : other.first + 1].all():
        return True
    if gap > DIP_SECONDS:
        return False
    # The median spread overlooks a logo or caption that stays on through the fade.
    pixels = rows[one.first : other.last + 1].reshape(-1, rows.shape[1] // 3, 3).sum(axis=2)
    spread = np.median(np.abs(pixels - np.median(pixels, axis=1, keepdims=True)), axis=1)
    return bool(spread.min() < DIP * min(spread[0], spread[-1]))
