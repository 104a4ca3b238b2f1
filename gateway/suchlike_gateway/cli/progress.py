"""Shows pending work on standard error until there is none."""

import asyncio
import time
from dataclasses import dataclass, field
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn

from suchlike import api
from suchlike.library import Library

POLL_SECONDS = 0.2
LOG_SECONDS = 10
"""Between lines, where no terminal can redraw a bar."""
BYTES_PER_FILE = 500_000
"""For the estimate: opening a file costs about as much as decoding this many bytes."""


@dataclass
class Stage:
    label: str
    bar: TaskID
    total_files: int = 0
    total_work: int = 0
    started: float = field(default_factory=time.monotonic)

    def report(self, files: int, work: int) -> tuple[int, str]:
        """The work done, and a line that says so."""
        self.total_files, self.total_work = max(self.total_files, files), max(self.total_work, work)
        done = self.total_work - work
        text = f"{self.total_files - files:,} of {self.total_files:,} files"
        if done and work:
            left = timedelta(seconds=round((time.monotonic() - self.started) * work / done))
            text += f", about {left} left"
        return done, text


async def follow(library: Library) -> api.Status:
    """Returns when nothing is pending, or when what is pending cannot advance."""
    console = Console(stderr=True)
    columns = TextColumn("{task.description}"), BarColumn(), TextColumn("{task.fields[text]}")
    stage, logged = None, -float(LOG_SECONDS)
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bars:
        while True:
            asked = time.monotonic()
            status = await library.status()
            if not status.pending or status.stalled:
                return status
            left = status.progress
            label, files, work = "Recognising", left.objects_to_recognise, left.objects_to_recognise
            if left.files_to_read:
                label, files = "Reading", left.files_to_read
                work = left.bytes_to_read + files * BYTES_PER_FILE
            if not stage or stage.label != label:
                if stage:
                    bars.remove_task(stage.bar)
                stage = Stage(label, bars.add_task(label, text=""))
            done, text = stage.report(files, work)
            bars.update(stage.bar, total=stage.total_work, completed=done, text=text)
            if not console.is_terminal and asked - logged > LOG_SECONDS:
                console.print(f"{label}: {text}", highlight=False)
                logged = asked
            # Counting a large library takes a while, and must not take from the work.
            await asyncio.sleep(
                max(POLL_SECONDS, 20 * (time.monotonic() - asked)) if files > 50 else POLL_SECONDS
            )
