"""Merges sealed shards into one with an index, in a process of its own.

Qdrant Edge never lets go of Python's lock, so in the store's process it would stall every query.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from suchlike.store import Selection
from suchlike.store.cell_index import build_index
from suchlike.store.sealed import INDEX, About, SealedShard, make_durable, write_points
from suchlike.vectors import Points, joined

GROWTH = 1.5
"""A shard is merged once it is at most this many times all smaller ones, so rows move seldom."""
FULL_BYTES = 512 << 20
"""A shard this large is left alone, which bounds the time and memory of a merge."""
MOST_REMOVED = 0.25
NICENESS = 19
ROWS_AT_ONCE = 16_384


def due(shards: Sequence[SealedShard]) -> list[SealedShard]:
    """Those to merge next, if any. New ones go by themselves, which is quick."""
    unsound = [shard for shard in shards if not _is_sound(shard)]
    group = sorted(unsound or shards, key=lambda shard: shard.count)
    while len(group) > 1 and (
        sum(shard.values.nbytes for shard in group) > FULL_BYTES
        or (not unsound and group[-1].count > GROWTH * sum(shard.count for shard in group[:-1]))
    ):
        group.pop()
    return group if unsound or len(group) > 1 else []


def start(target: Path, sources: Sequence[SealedShard]) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-P", "-m", __name__, target, *(each.folder for each in sources)]
    return subprocess.Popen(
        list(map(str, command)),
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        process_group=0,
    )


def merge(target: Path, sources: Sequence[SealedShard]) -> None:
    held = [source.places(Selection()) for source in sources]
    points = joined([source.points(own) for source, own in zip(sources, held, strict=True)])
    order = np.lexsort((points.rows, points.segments))
    about = About(sources[0].space, [source.folder.name for source in sources])
    in_order = Points(points.segments[order], points.times[order], points.rows[order])
    values = write_points(target, about, in_order)
    moved = np.split(np.argsort(order), np.cumsum([len(own) for own in held]))
    for source, old, new in zip(sources, held, moved, strict=False):
        for first in range(0, len(old), ROWS_AT_ONCE):
            part = slice(first, first + ROWS_AT_ONCE)
            values[new[part]] = source.rows(old[part])
    if len(values):
        build_index(target / INDEX, about.space, np.asarray(values))
    make_durable(target)


def _is_sound(shard: SealedShard) -> bool:
    return shard.indexed and shard.count >= (1 - MOST_REMOVED) * len(shard.alive)


def _end_with_owner() -> None:
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    threading.Thread(target=_end_with_owner, daemon=True).start()
    merge(Path(sys.argv[1]), [SealedShard(Path(name)) for name in sys.argv[2:]])
