"""Finds a file that still holds an object."""

from collections.abc import Sequence

from suchlike.messages import MediaRef
from suchlike_gateway.catalogue.paths import File
from suchlike_gateway.ingest.stamps import last_written, sight, split_companions


def is_unchanged(file: File) -> bool | None:
    """None if the file is out of reach."""
    if file.blob:
        return True
    try:
        now = sight(file.path, split_companions(file.companions))
    except OSError:
        return None
    return last_written(now.stamp) == last_written(file.stamp)


def original(files: Sequence[tuple[File, bytes]]) -> tuple[File, MediaRef] | None:
    for file, root in files:
        if file.blob:
            return file, MediaRef(blob=file.blob, name=file.name)
        if is_unchanged(file):
            return file, MediaRef(file.path, root, name=file.name)
    return None
