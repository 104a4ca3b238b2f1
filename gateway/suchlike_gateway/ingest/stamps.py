"""Stamps: the sizes and times that show, with no reading, whether a file has changed."""

import os
from collections.abc import Collection
from contextlib import suppress

from suchlike_gateway.catalogue.paths import Sighting


def sight(path: bytes, companions: Collection[bytes]) -> Sighting:
    """The stamp changes whenever the file or one of its companions does."""
    statuses, ordered = [os.stat(path)], sorted(companions)
    for companion in ordered:
        with suppress(OSError):
            statuses.append(os.stat(companion))
    written = ",".join(f"{status.st_size}:{status.st_mtime_ns}" for status in statuses)
    # The change time catches an editor that puts the modification time back.
    touched = ",".join(str(status.st_ctime_ns) for status in statuses)
    return Sighting(path, statuses[0].st_size, f"{written}|{touched}", b"\0".join(ordered))


def last_written(stamp: str) -> str:
    """The part of a stamp that a new link or permission leaves alone."""
    return stamp.partition("|")[0]


def split_companions(joined: bytes) -> list[bytes]:
    return joined.split(b"\0") if joined else []
