"""A query is matched by a few passages, so that its cost does not grow with its length."""

import numpy as np

from suchlike.vectors import Array


def spread(items: Array, count: int) -> Array:
    """At most `count` of the items, evenly from first to last. A single one is the middle one."""
    if count == 1:
        return items[len(items) // 2 :][:1]
    places = np.linspace(0, len(items) - 1, min(count, len(items)))
    return items.take(places.round().astype(int))


def passage_starts(possible: Array, length: float, most: int) -> Array:
    """As few of the `possible` starts as let passages cover them, from the first to the last."""
    if not len(possible):
        return possible
    return spread(possible, min(round(np.ptp(possible) / length + 1.4), most))
