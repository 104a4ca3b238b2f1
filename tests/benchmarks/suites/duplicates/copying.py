"""A kept library, to be changed without harm to the next run."""

import shutil
from contextlib import contextmanager

from tests.benchmarks.usage import run


@contextmanager
def on_a_copy(library):
    kept, library.state = library.state, library.folder / "copy"
    shutil.rmtree(library.state, ignore_errors=True)
    run("cp", "-a", "--sparse=always", kept, library.state)
    try:
        yield
    finally:
        shutil.rmtree(library.state)
        library.state = kept
