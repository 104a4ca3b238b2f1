"""One spelling for each path that is given, and those under which a scan may have recorded it."""

import os
from pathlib import PurePath

from suchlike.user_files import PathLike, absolute


def canonical(given: PathLike) -> bytes:
    """Links are resolved, even to a folder that is away, but a linked file keeps its own name."""
    path = os.fsencode(absolute(given))
    if not os.path.isfile(path):
        return os.path.realpath(path)
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name)


def spellings(given: PathLike) -> list[bytes]:
    """From as it was typed to `canonical`: a scan follows links, but does not resolve them."""
    path = absolute(given)
    partly = (
        PurePath(os.path.realpath(folder), path.relative_to(folder))
        for folder in reversed(path.parents)
    )
    return list(dict.fromkeys([*map(os.fsencode, partly), canonical(path)]))
