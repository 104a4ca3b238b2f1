"""What the commands share: options, running, exit statuses and safe output."""

import os
import re
import sys
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from suchlike.library import Library
    from suchlike.settings import Settings


FAILED, PARTLY_DONE, INTERRUPTED = 1, 3, 130
EMPTY_LIBRARY = "The library is empty. `suchlike index FOLDER` adds files."
RECONNECTIONS = 5
STOP_SECONDS = 1.6
"""Ctrl-C waits no longer for a thread in a long write, which is as safe to cut as at a kill."""

library_option = click.option(
    "--library", type=click.Path(file_okay=False), help="Where the index is kept."
)
encoding_option = click.option(
    "--encoding", default="", metavar="NAME", help="Such as windows-1252, unless it is Unicode."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the API's reply.")
where_option = click.option(
    "--where",
    multiple=True,
    metavar="FILTER",
    callback=lambda _context, _option, filters: list(map(_with_absolute_folder, filters)),
    help="Such as 'tag=holiday' or 'duration>60'.",
)


def _with_absolute_folder(text: str) -> str:
    """The library does not know where the command was typed."""
    if parts := re.fullmatch(r"(\s*folder\s*[!=]?=)([^=].*)", text, re.I):
        return parts[1] + os.path.abspath(os.path.expanduser(parts[2].strip()))
    return text


def load_settings(library: str | None) -> Settings:
    from suchlike.errors import SuchlikeError
    from suchlike.settings import Settings
    from suchlike.tracing import start_logging

    library = library or click.get_current_context().find_root().params.get("library")
    try:
        settings = Settings.load(library=library)
    except SuchlikeError as error:
        raise click.UsageError(str(error)) from None
    start_logging(settings)
    if library and not (settings.url or settings.database_url or os.path.exists(settings.library)):
        note(f"{settings.library} does not exist yet, so this is a new library.")
    return settings


def run[T](work: Awaitable[T], stopping_is_normal: bool = False) -> T:
    """Runs to the end, or until Ctrl-C or SIGTERM. An error becomes a message and a status."""
    import asyncio
    import signal
    import threading

    from suchlike.errors import SuchlikeError

    status_if_stopped = 0 if stopping_is_normal else INTERRUPTED

    def interrupt(task: asyncio.Task[T]) -> None:
        task.cancel()
        deadline = threading.Timer(STOP_SECONDS, os._exit, [status_if_stopped])
        deadline.daemon = True
        deadline.start()

    async def stoppable() -> T:
        if (task := asyncio.current_task()) and sys.platform != "win32":
            task.get_loop().add_signal_handler(signal.SIGINT, interrupt, task)
            task.get_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        return await work

    try:
        return asyncio.run(stoppable())
    except KeyboardInterrupt, asyncio.CancelledError:
        sys.exit(status_if_stopped)
    except (SuchlikeError, OSError) as error:
        raise click.ClickException(printable(str(error))) from None


def with_library[T](
    settings: Settings, work: Callable[[Library], Awaitable[T]], searching: bool = False
) -> T:
    """Runs `work` on the library. If the command that it forwards to ends, it takes over."""
    from suchlike.errors import Disconnected
    from suchlike_gateway.access import connect

    async def attempt(reconnections: int) -> T:
        try:
            async with connect(settings, searching) as library:
                return await work(library)
        except Disconnected:
            if not reconnections:
                raise
        return await attempt(reconnections - 1)

    return run(attempt(0 if settings.url else RECONNECTIONS))


def print_json(reply: object) -> None:
    import msgspec

    click.echo(msgspec.json.encode(reply))


def note(text: str) -> None:
    click.echo(printable(text), err=True)


def printable(text: str) -> str:
    """File names and tags can hold line breaks and terminal escapes."""
    kept = " \u200d\u00a0\u3000"
    return "".join(c if c.isprintable() or c in kept else ascii(c)[1:-1] for c in text)


def print_table(headings: list[str], rows: list[list[Any]]) -> None:
    """A heading that starts with ">" aligns right. Piped output is never wrapped."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False, show_header=any(headings))
    for heading in headings:
        right = heading.startswith(">")
        table.add_column(heading.lstrip(">"), justify="right" if right else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else 10_000)
    with console.capture() as drawn:
        console.print(table)
    for line in drawn.get().splitlines():
        click.echo(line.rstrip())


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours, minutes = divmod(minutes, 60)
    return (f"{hours}:{minutes:02}" if hours else str(minutes)) + f":{tenths / 10:04.1f}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
