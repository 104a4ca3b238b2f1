"""Scenes place each part any number of times, so a small file can describe a vast one."""

from collections.abc import Hashable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

import numpy as np

from suchlike.errors import TooLarge, Unreadable
from suchlike.vectors import Array
from suchlike_model3d.reading.geometry import check_corners, check_size

MAX_PLACEMENTS = 1_000_000


def check_placements[K: Hashable](root: K, children: Mapping[K, Sequence[K]]) -> None:
    """Counts the nodes of the unfolded scene without unfolding it."""
    counts: dict[K, int] = {}
    try:
        for node in TopologicalSorter(children).static_order():
            below = sum(counts[child] for child in children.get(node, ()))
            counts[node] = min(1 + below, MAX_PLACEMENTS + 1)
    except CycleError:
        raise Unreadable("A part of the scene contains itself.") from None
    if counts.get(root, 0) > MAX_PLACEMENTS:
        raise TooLarge(f"The scene places over {MAX_PLACEMENTS:,} parts.")


def placed_together(parts: Sequence[tuple[Array, Array, Array]]) -> tuple[Array, Array]:
    """One mesh from (4 x 4 matrix, vertices, faces). Points count only where there are no faces."""
    check_size(sum(max(len(faces), len(vertices) // 3) for _, vertices, faces in parts))
    all_vertices, all_faces, count = [np.empty((0, 3))], [np.empty((0, 3), np.int32)], 0
    for matrix, vertices, faces in [part for part in parts if len(part[2])] or parts:
        check_corners(faces, len(vertices))
        all_vertices.append(np.asarray(vertices) @ matrix[:3, :3].T + matrix[:3, 3])
        all_faces.append(np.asarray(faces, np.int32).reshape(-1, 3) + count)
        count += len(vertices)
    return np.concatenate(all_vertices), np.concatenate(all_faces)
