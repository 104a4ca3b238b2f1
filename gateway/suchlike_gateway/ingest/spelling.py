"""One spelling for each path."""

import os


def canonical(path: bytes) -> bytes:
    """Links are resolved, but a linked file keeps its own name."""
    if os.path.isdir(path):
        return os.path.realpath(path)
    folder, name = os.path.split(os.path.abspath(path))
    return os.path.join(os.path.realpath(folder), name)
