"""Subsequence dynamic time warping (Müller 2015, 7.2), for many candidates at once."""

import numpy as np

from suchlike.vectors import Array

IMPOSSIBLE = -1e6


def warp(similarity: Array, penalty: float) -> Array:
    """(query frames, candidates, their frames) to (candidates, their frames).

    The result is the mean similarity along the best path that starts at each frame and takes in
    the whole query. A path runs at half to twice the pace, and pays for each step off the diagonal.
    """
    length, candidates, width = similarity.shape
    # Walking backwards, so that what is left at the end is the score of each start.
    one_on, two_on = np.zeros((2, candidates, width + 2), np.float32)
    for frame in range(length - 1, -1, -1):
        best = one_on[:, 2:]
        if frame < length - 1:
            best = np.maximum(best, two_on[:, 1:-1] + similarity[frame + 1])
        best = np.maximum(best - penalty, one_on[:, 1:-1])
        one_on, two_on = np.full_like(one_on, IMPOSSIBLE), one_on
        np.add(best, similarity[frame], out=one_on[:, :width])
    scores: Array = one_on[:, :width] / length
    return scores
