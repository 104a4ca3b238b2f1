"""Sequences: the best chain of one moment for each step, in order and close enough. Pure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from suchlike.vectors import Array, objects_of
from suchlike_gateway.search.fusion import Fused

SAME_MOMENT_SECONDS = 0.25
CHOICES_PER_OBJECT = 1000


@dataclass(frozen=True)
class StepScores:
    fused: Fused
    within: float
    """The longest gap after the step before."""
    seconds: float
    """How long its query lasts. A picture, or a match that is not verified, lasts its segment."""


@dataclass(frozen=True)
class _Timed:
    fused: Fused
    moment: Array
    begin: Array
    end: Array


def chain(steps: Sequence[StepScores], spans: Mapping[int, tuple[float, float]]) -> Fused:
    """The first step's segments that the others can follow, each with the mean of its chain."""
    timed = [_timed(step, spans) for step in steps]
    totals, successors = timed[-1].fused.scores, list[Array]()
    for position in reversed(range(len(steps) - 1)):
        before, after = timed[position : position + 2]
        best, following = _best_following(before, after, totals, steps[position + 1].within)
        totals, successors = before.fused.scores + best, [following, *successors]
    rows = [np.flatnonzero(np.isfinite(totals))]
    for following in successors:
        rows.append(following[rows[-1]])
    links = [step.fused.take(chosen) for step, chosen in zip(timed, rows, strict=True)]
    first = links[0]
    whole = Fused(
        first.segments,
        np.mean([link.scores for link in links], axis=0),
        first.at,
        np.all([link.verified for link in links], axis=0),
        then=links[1:],
    )
    for link in links:
        whole.credit(link, 1 / len(links))
    return whole


def _timed(step: StepScores, spans: Mapping[int, tuple[float, float]]) -> _Timed:
    known = np.array([key in spans for key in step.fused.segments.tolist()], bool)
    fused = step.fused.take(np.flatnonzero(known))
    start, end = np.reshape([spans[key] for key in fused.segments.tolist()], (-1, 2)).T
    exact = fused.verified & (step.seconds > 0)
    return _Timed(
        fused,
        moment=np.where(fused.verified, fused.at, fused.at.clip(start, end)),
        begin=np.where(exact, fused.at, start),
        end=np.where(exact, fused.at + step.seconds, end),
    )


def _best_following(
    before: _Timed, after: _Timed, totals: Array, within: float
) -> tuple[Array, Array]:
    """For each earlier segment, the best total that can follow it, and that one's row."""
    keys, later_keys = before.fused.segments, after.fused.segments
    best, following = np.full(len(keys), -np.inf), np.zeros(len(keys), int)
    owners, later_owners = objects_of(keys), objects_of(later_keys)
    for number in np.intersect1d(owners, later_owners):
        here = _strongest(before.fused.scores, owners == number)[:, None]
        there = _strongest(totals, later_owners == number)
        # Only verification can place two things within one segment.
        placed = before.fused.verified[here] & after.fused.verified[there]
        is_later = after.moment[there] - before.moment[here] > SAME_MOMENT_SECONDS
        fits = np.where(placed, is_later, later_keys[there] > keys[here])
        fits &= after.begin[there] - before.end[here] <= within
        choices = np.where(fits, totals[there], -np.inf)
        best[here[:, 0]], following[here[:, 0]] = choices.max(1), there[choices.argmax(1)]
    return best, following


def _strongest(scores: Array, among: Array) -> Array:
    rows = np.flatnonzero(among)
    return rows[np.argsort(-scores[rows], kind="stable")[:CHOICES_PER_OBJECT]]
