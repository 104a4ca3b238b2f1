"""One spelling for each path."""

import os

from suchlike.user_files import PathLike, absolute


def canonical(given: PathLike) -> bytes:
    """Links are resolved, even to a folder that is away, but a linked file keeps its own name."""
    path = os.fsencode(absolute(given))
    if not os.path.isfile(path):
        return os.path.realpath(path)
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name)
