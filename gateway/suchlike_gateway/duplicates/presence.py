"""Which files are really there: naming a keeper that is gone could cost a user the last copy."""

import os
from collections.abc import Iterable
from contextlib import suppress

import sqlalchemy as sa

from suchlike_gateway.catalogue.paths import UPLOAD_PREFIX
from suchlike_gateway.duplicates import records
from suchlike_gateway.ingest.originals import is_unchanged


def present_files(db: sa.Connection, numbers: Iterable[int]) -> dict[int, list[bytes]]:
    """The paths that still hold each object. Links to one file count once."""
    found: dict[int, list[bytes]] = {}
    for number, file in records.files_of(db, numbers):
        if is_unchanged(file):
            found.setdefault(number, []).append(file.path)
    return {number: _distinct(paths) if paths[1:] else paths for number, paths in found.items()}


def _distinct(paths: list[bytes]) -> list[bytes]:
    by_file: dict[object, bytes] = {}
    for path in sorted(paths, key=os.path.islink):
        key: object = path
        with suppress(OSError):  # An upload has no place on the disk.
            # Some network drives number no files.
            key = (status.st_dev, status.st_ino) if (status := os.stat(path)).st_ino else path
        by_file.setdefault(key, path)
    # Copies get longer names, such as "photo (1).jpg".
    return sorted(by_file.values(), key=lambda path: (path.startswith(UPLOAD_PREFIX), len(path)))
