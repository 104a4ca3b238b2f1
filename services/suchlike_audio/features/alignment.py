"""Whether a passage of a query and a place in a recording are the same sound.

Both are peak cepstra. They are lined up, and then compared by phase-only correlation along time
(Knapp and Carter's PHAT). Every rate of change counts alike there, so music that merely shares
a chord or a beat scores like noise, and one threshold serves all kinds of sound.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from suchlike.feature_files import StoredFeature
from suchlike.vectors import Array
from suchlike_audio.features.peak_cepstra import SIZE, unpack
from suchlike_audio.features.sound import FRAME_RATE

QUERY_FRAME_RATE = 2 * FRAME_RATE
"""Twice the stored rate, so that some frame of the query lies close to each stored one."""
EVIDENCE = "cepstra"
SLACK_SECONDS = 0.375
FEWEST_FRAMES = 6


@dataclass(frozen=True)
class Alignment:
    """The passage's second `t` is the recording's second `start + tempo * t`."""

    start: float
    tempo: float
    agreement: float
    """Where they overlap: 1 for the same samples, 0 for unrelated sound."""
    share: float
    """Of the passage, that they overlap."""
    significance: float
    """In standard deviations of what unrelated sound gives."""


def align(
    passage: Array, stored: StoredFeature, inside: float, near: float, tempi: Array
) -> Alignment | None:
    """The best fit at one of `tempi` that puts the passage's second `inside` about at `near`."""
    seconds = len(passage) / QUERY_FRAME_RATE
    rows = stored.evidence(
        EVIDENCE,
        near - tempi.max() * inside - SLACK_SECONDS - 1,
        near + tempi.max() * (seconds - inside) + SLACK_SECONDS,
    )
    if not len(rows.times):
        return None
    recording, origin = unpack(rows.values), float(rows.times[0])
    moments = origin + np.arange(len(recording)) / FRAME_RATE

    # Differences over time make the best line through the similarities a sharp one.
    change = np.zeros((len(passage) + 2, SIZE), np.float32)
    change[5:-5] = 2 * passage[4:-4] - passage[:-8] - passage[8:]
    similarity = recording @ change.T
    lines = inside + (moments - near) / tempi[:, None]
    columns = np.floor(lines * QUERY_FRAME_RATE + 1.5).astype(np.intp)
    # Each line is tried at every shift within the slack, which reads a run of cells in each row.
    slack = int(SLACK_SECONDS * QUERY_FRAME_RATE)
    shifts = 2 * slack + 1
    padded = np.zeros((len(similarity), len(change) + 2 * shifts), np.float32)
    padded[:, shifts:-shifts] = similarity
    runs = sliding_window_view(padded, shifts, axis=1)
    firsts = (columns + shifts - slack).clip(0, runs.shape[1] - 1)
    sums = np.ones(len(moments), np.float32) @ runs[np.arange(len(moments)), firsts]
    tempo, shift = np.unravel_index(sums.argmax(), sums.shape)

    frames = columns[tempo] + shift - slack - 1
    overlap = (frames >= 0) & (frames < len(passage))
    if overlap.sum() < FEWEST_FRAMES:
        return None
    agreement, significance = _phase_agreement(passage[frames[overlap]], recording[overlap])
    share = min(overlap.sum() / (seconds * tempi[tempo] * FRAME_RATE), 1)
    start = near - tempi[tempo] * (inside + (shift - slack) / QUERY_FRAME_RATE)
    return Alignment(float(start), float(tempi[tempo]), agreement, float(share), significance)


def _phase_agreement(first: Array, second: Array) -> tuple[float, float]:
    # NumPy's spares a search the loading of SciPy. Only with a `norm` does it stay in float32.
    ours, theirs = (np.fft.rfft(each, axis=0, norm="ortho") for each in (first, second))
    cross = (ours * theirs.conj())[1:]
    by_coefficient = (cross.real / (np.abs(cross) + 1e-9)).mean(axis=0)
    # Two unrelated bangs agree in timing, which widens the spread instead of raising the mean.
    spread = max(float(by_coefficient.std()), math.sqrt(0.5 / len(cross)))
    agreement = float(by_coefficient.mean())
    return agreement, agreement / spread * math.sqrt(SIZE)
