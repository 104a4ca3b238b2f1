"""Shows pending work on standard error until there is none."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from suchlike import api
from suchlike.library import Library
from suchlike_gateway.cli.common import counted

SOONEST_POLL_SECONDS, LATEST_POLL_SECONDS = 0.1, 2.0
POLLING_SHARE = 0.02
"""Of the time so far that a finished run may go unnoticed, and that counting may take."""
LOG_SECONDS = 10
"""Between lines, where no terminal can redraw a bar."""
BYTES_PER_FILE = 500_000
"""For the estimate: opening a file costs about as much as decoding this many bytes."""
SECONDS_BEFORE_ESTIMATE = 3


@dataclass
class Stage:
    label: str
    total_files: int = 0
    total_work: int = 0
    first_step: tuple[float, int] | None = None
    """When work first fell, and to what. Workers start before that, which says nothing of speed."""

    def describe(self, files: int, work: int) -> str:
        self.total_files, self.total_work = max(self.total_files, files), max(self.total_work, work)
        if not self.total_files:
            return ""
        text = f"{self.total_files - files:,} of {counted(self.total_files, 'file')}"
        if work < self.total_work:
            since, work_then = self.first_step = self.first_step or (time.monotonic(), work)
            elapsed = time.monotonic() - since
            if work < work_then and elapsed > SECONDS_BEFORE_ESTIMATE:
                text += (
                    f", about {timedelta(seconds=round(elapsed * work / (work_then - work)))} left"
                )
        return text


def _current(left: api.Progress) -> tuple[str, int, int]:
    """The stage's label, with its files and its work."""
    if left.files_to_read:
        return (
            "Reading",
            left.files_to_read,
            left.bytes_to_read + left.files_to_read * BYTES_PER_FILE,
        )
    if left.objects_to_recognise:
        return "Recognising", left.objects_to_recognise, left.objects_to_recognise
    return "Scanning" if left.scans else "Finishing", 0, 0


def waiting(label: str) -> AbstractContextManager[object]:
    """A spinner, where there is a terminal."""
    console = Console(stderr=True)
    return console.status(label) if console.is_terminal else nullcontext()


@contextmanager
def meter() -> Iterator[Callable[[str, int, int], None]]:
    """Gives a function that shows a stage's label, with the files and the work that are left."""
    console = Console(stderr=True)
    columns = TextColumn("{task.description}"), BarColumn(), TextColumn("{task.fields[text]}")
    stage, logged = Stage(""), 0.0

    def show(label: str, files: int, work: int) -> None:
        nonlocal stage, logged
        if label != stage.label:
            stage, logged = Stage(label), -float("inf")
        text = stage.describe(files, work)
        done = stage.total_work - work
        bar.update(task, description=label, total=stage.total_work or 1, completed=done, text=text)
        if not console.is_terminal and time.monotonic() - logged > LOG_SECONDS:
            console.print(f"{label} {text}".rstrip(), highlight=False)
            logged = time.monotonic()

    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", text="")
        yield show


async def follow(library: Library) -> api.Status:
    """Returns when nothing is pending, or when what is pending cannot advance."""
    started, quickest = time.monotonic(), float("inf")
    with meter() as show:
        while True:
            asked = time.monotonic()
            status = await library.status()
            if not status.pending or status.stalled:
                return status
            quickest = min(quickest, time.monotonic() - asked)
            show(*_current(status.progress))
            pause = min((asked - started) * POLLING_SHARE, LATEST_POLL_SECONDS)
            await asyncio.sleep(max(SOONEST_POLL_SECONDS, pause, quickest / POLLING_SHARE))
