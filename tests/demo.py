"""The demo's samples and a library of them, each made once for all the workers of a test run."""

import asyncio
import os
import subprocess

from filelock import FileLock

from suchlike.settings import Settings
from suchlike_gateway.cli.demo import write_samples
from tests.support import Product


def samples(tmp_path_factory):
    """The folder, with a subfolder for each medium. It is shared, so do not write to it."""

    def write(folder):
        asyncio.run(write_samples(Settings(library=tmp_path_factory.mktemp("unused")), folder))

    return _once(tmp_path_factory, "demo-samples", write)


def indexed(tmp_path_factory, **settings):
    """A product with its own copy of the library of `samples`."""
    folder = samples(tmp_path_factory)
    shared = _once(tmp_path_factory, "demo-library", lambda to: Product(to).run("index", folder))
    library = tmp_path_factory.mktemp("demo") / "library"
    # `shutil` would fill in the gigabytes of holes in the collections' files.
    subprocess.run(["cp", "-a", shared, library], check=True)
    return Product(library, **settings)


def _once(tmp_path_factory, name, make):
    own = tmp_path_factory.getbasetemp()
    path = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / name
    with FileLock(path.with_suffix(".lock")):
        if not path.with_suffix(".done").exists():
            make(path)
            path.with_suffix(".done").touch()
    return path
