"""What each part of a suite is handed: data, libraries, and a place for its figures."""

import random
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from filelock import FileLock

from tests.benchmarks import data, page
from tests.benchmarks.library import Library


@dataclass
class Bench:
    sources: Path
    """The data folder as given, with its archives and the tables beside them."""
    cache: Path
    debs: Path | None
    quick: bool
    fresh: bool
    reported: list[str] = field(default_factory=list)
    """The paragraphs and tables of the part that is running."""
    renewed: set[Path] = field(default_factory=set)
    """The libraries that this run has indexed afresh. Once is enough for parts that share one."""

    @property
    def seed(self):
        """1 for tuning, 2 for the figures that are published."""
        return 1 if self.quick else 2

    @property
    def tools(self):
        return self.sources.parent / "tools"

    @cached_property
    def data(self):
        """Every archive of the data folder, unpacked into one folder."""
        return self.made("data", partial(data.unpack, self.sources))

    def music(self, half=False):
        """Debian's tracks, or every second one, in a subfolder for each package."""
        music = self.made("music", partial(data.gather_music, self.debs))
        return self.made("music-half", partial(data.halve_music, music)) if half else music

    def made(self, name, make):
        """A kept folder, which `make(folder)` fills once. Put all that varies into its name."""
        return data.made_once(self.cache / data.digest(self.sources) / name, make)

    def generate(self, tool, folder, *arguments):
        """The kept output of `TOOL FOLDER OUTPUT ARGUMENTS`, one of the query generators."""
        script, words = self.tools / tool, [str(argument) for argument in arguments]
        return self.made(
            f"{script.stem}-{data.digest(script.read_bytes(), folder, words)}",
            lambda out: subprocess.run([sys.executable, script, folder, out, *words], check=True),
        )

    def sample(self, items, quick):
        """All the items, or in quick mode a seeded sample of that many."""
        items = list(items)
        return random.Random(1).sample(items, min(quick, len(items))) if self.quick else items

    @contextmanager
    def indexed(self, files, *, categories=(), profile=None, fresh=False):
        """A kept library of the files, with no server running."""
        files = sorted(set(files))
        options = [f"--category={name}" for name in sorted(categories)]
        options += [f"--profile={profile}"] if profile else []
        stamps = [(path, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
        folder = self.cache / "libraries" / data.digest(stamps, options)
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "run.lock"):
            library = Library(folder, files)
            renew = (fresh or self.fresh) and folder not in self.renewed
            library.index(options, renew)
            if renew:
                self.renewed.add(folder)
            yield library

    @contextmanager
    def library(self, files, **options):
        """A kept library of the files, ready to search."""
        with self.indexed(files, **options) as library, library.served():
            status = library.client.status()
            if status.pending or status.postponed:
                raise RuntimeError(f"Indexing left work undone: {status}")
            if status.failed:
                self.note(f"{len(status.failed)} of {len(library.links)} files failed to index.")
            yield library

    def note(self, text):
        """Adds a paragraph to this part's section."""
        self.reported.append(text)
        print(text, end="\n\n", flush=True)

    def table(self, rows):
        """Adds a table. Each row is a dict from heading to value."""
        self.note(page.table(list(rows)))
