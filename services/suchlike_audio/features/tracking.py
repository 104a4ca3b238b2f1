"""The Viterbi algorithm, which turns each frame's candidate pitches into one line."""

import numpy as np

from suchlike.vectors import Array


def best_path(costs: Array, moves: Array) -> Array:
    """The cheapest state for each frame.

    `costs` is (frames, states). `moves` is (to, from), or one such matrix for each step.
    """
    moves = np.broadcast_to(moves, (len(costs) - 1, *moves.shape[-2:]))
    totals = costs.copy()
    for frame, move in enumerate(moves):
        totals[frame + 1] += (move + totals[frame]).min(axis=1)
    path = np.full(len(costs), totals[-1].argmin())
    for frame in range(len(costs) - 2, -1, -1):
        path[frame] = (moves[frame, path[frame + 1]] + totals[frame]).argmin()
    return path
