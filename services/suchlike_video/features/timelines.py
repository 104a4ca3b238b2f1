"""Whether two videos show the same from end to end, by the signature's miniatures."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from suchlike.vectors import Array, Rows
from suchlike_video.features.alignment import (
    HEIGHT,
    WIDTH,
    Pose,
    agreement,
    bars_of,
    likely_poses,
    refined,
)
from suchlike_video.features.windows import WHOLE, Window, cut, distinct

STEP = 0.1
SAMPLES, AT_ONCE = 12, 128
PLAIN = 8.0
"""Grey levels of contrast. Two miniatures with less agree, whatever their noise."""
SAME = 0.6
LEAST_AGREEING, LONGEST_DISAGREEMENT = 0.8, 0.7
"""A share of the time, and seconds. In fast motion, two files keep different frames."""


@dataclass(frozen=True)
class Fit:
    """The `inner` video lies within the other's picture, where its second t is t + `lag`."""

    inner: int
    window: Window
    """Of the inner video: all, or what lies between its bars."""
    pose: Pose
    """View 1 is mirrored."""
    lag: float

    def places(self) -> tuple[Array, Array]:
        """Places that correspond in the two videos, as shares of the width and height."""
        left, right, top, bottom = self.window
        shares = (np.indices((32, 32)).reshape(2, -1).T + 0.5) / 32
        size, warp = np.array([WIDTH, HEIGHT]), self.pose.warp
        outer = ((shares * size - 0.5) @ warp[:, :2].T + warp[:, 2] + 0.5) / size
        unmirrored = np.abs((self.pose.view, 0) - shares)
        inner = (left, top) + unmirrored * (right - left, bottom - top)
        return (outer, inner) if self.inner else (inner, outer)


def best_fit(videos: tuple[Rows, Rows], durations: tuple[float, float]) -> Fit | None:
    rated: list[tuple[float, Fit]] = []
    for lag, inner in product(_lags(videos, durations), (0, 1)):
        ours, theirs, lag = videos[inner], videos[1 - inner], -lag if inner else lag
        start, end = max(-lag, 0), min(durations[inner], durations[1 - inner] - lag)
        times = start + (np.arange(SAMPLES) + 0.5) / SAMPLES * (end - start)
        shown, frames = _on_show(ours, times), _on_show(theirs, times + lag)
        for window in distinct([WHOLE, bars_of(shown)]):
            views = _views(shown, window)
            for anchor in np.argsort(-views[:, 0].std(axis=(1, 2)))[:2]:
                for pose in likely_poses(views[anchor], frames[anchor : anchor + 1]):
                    fits = agreement(*pose.overlay(views, frames)).diagonal()
                    pose = refined(pose, views[fits.argmax()], frames[fits.argmax()])
                    rated.append((float(fits.mean()), Fit(inner, window, pose, lag)))
    return max(rated, key=lambda each: each[0])[1] if rated else None


def agree_throughout(videos: tuple[Rows, Rows], fit: Fit, start: float, end: float) -> bool:
    """Between two times of the inner video."""
    ours, theirs, verdicts = videos[fit.inner], videos[1 - fit.inner], []
    times = np.arange(start + STEP / 2, max(end, start + STEP), STEP)
    for part in np.array_split(times, len(times) // AT_ONCE + 1):
        near = part[0] + fit.lag + STEP * np.arange(-2, len(part) + 2)
        views = _views(_on_show(ours, part), fit.window)
        shown, frames = fit.pose.overlay(views, _on_show(theirs, near))
        plain = np.logical_and.outer(*(each.std(axis=(1, 2)) < PLAIN for each in (shown, frames)))
        same = plain | (agreement(shown, frames) > SAME)
        verdicts.append(np.any([same.diagonal(offset) for offset in range(5)], axis=0))
    agreeing = np.concatenate(verdicts)
    longest = np.diff(np.flatnonzero(np.r_[True, agreeing, True])).max() - 1
    return bool(agreeing.mean() >= LEAST_AGREEING and longest * STEP <= LONGEST_DISAGREEMENT)


def activity(video: Rows, duration: float) -> Array:
    """How much the picture changes in each `STEP`."""
    small = video.values[:, ::2, ::2].astype(np.int16)
    changes = np.abs(np.diff(small, axis=0)).mean(axis=(1, 2))
    steps = (video.times[1:] / STEP + 0.5).astype(int)
    return np.bincount(steps, changes, int(duration / STEP) + 1).astype(float)


def _lags(videos: tuple[Rows, Rows], durations: tuple[float, float]) -> set[float]:
    """By how much the second may be later: starting together, ending so, or changing together."""
    from scipy.signal import correlate

    if abs(durations[1] - durations[0]) < STEP:
        return {0.0}
    first, second = (np.sqrt(activity(*each)) for each in zip(videos, durations, strict=True))
    fits = correlate(second - second.mean(), first - first.mean())
    lags = (np.arange(len(fits)) - len(first) + 1) * STEP
    low, high = sorted([0.0, durations[1] - durations[0]])
    possible = (lags > low - 3 * STEP) & (lags < high + 3 * STEP)
    return {low, high, float(lags[possible][fits[possible].argmax()])}


def _on_show(video: Rows, times: Array) -> Array:
    return np.asarray(video.values[(np.searchsorted(video.times, times, "right") - 1).clip(0)])


def _views(frames: Array, window: Window) -> Array:
    part = (cut(frames, window, WIDTH, HEIGHT) + 0.5).astype(np.uint8)
    return np.stack([part, part[..., ::-1]], axis=1)
