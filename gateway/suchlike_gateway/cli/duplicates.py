"""`suchlike duplicates`."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from suchlike_gateway.cli import common

if TYPE_CHECKING:
    from suchlike import api
    from suchlike.api.duplicates import Duplicates
    from suchlike.library import Library

SHORTEST_WAIT, LONGEST_WAIT = 2.0, 20.0
WAITING_SHARE = 0.2
"""Of the time so far. Each answer lists all groups, which takes a while in a large library."""


@click.command("duplicates")
@click.option("--type", "media_types", multiple=True, help="image, audio, video or model3d.")
@common.json_option
@common.library_option
def command(media_types: tuple[str, ...], as_json: bool, library: str | None) -> None:
    """List groups of copies, each with its best first. Nothing is deleted."""
    settings = common.load_settings(library)
    found = common.with_library(settings, lambda opened: _finished(opened, media_types))
    if as_json:
        common.print_json(found)
    else:
        _print(found)
    if found.unchecked:
        common.note(
            f"Left out: {common.counted(found.unchecked, 'file')}, offline, changed or indexed "
            "with only some categories. `suchlike index` brings them up to date."
        )
    for media_type in found.missing:
        common.note(f"The {media_type} service did not answer, so the list is not complete.")
    if found.missing:
        raise SystemExit(common.PARTLY_DONE)


async def _finished(library: Library, media_types: Sequence[str]) -> Duplicates:
    from suchlike_gateway.cli.progress import meter

    started, found = time.monotonic(), await library.duplicates(media_types, SHORTEST_WAIT)
    with meter() as show:
        while found.pending:
            show("Comparing", found.pending, found.pending)
            wait = SHORTEST_WAIT + (time.monotonic() - started) * WAITING_SHARE
            found = await library.duplicates(media_types, min(wait, LONGEST_WAIT))
    return found


def _print(found: Duplicates) -> None:
    from rich.filesize import decimal

    spare = []
    for group in found.groups:
        for each in group.objects:
            size, changes = int(each.metadata["size"]), group.changes.get(each.id)
            label = "best" if changes is None else ", ".join(changes) or "copy"
            for position, path in enumerate(each.paths):
                spare += [size] if position or changes is not None else []
                columns = f"{'identical' if position else label:<20} {_extent(each):>18}"
                click.echo(common.printable(f"{columns} {decimal(size):>9}  {path}"))
        click.echo()
    groups, copies = common.counted(len(found.groups), "group"), common.counted(len(spare), "file")
    summary = f"{groups}. Besides the best of each: {copies}, {decimal(sum(spare))}."
    click.echo(summary if spare else "No duplicates.")


def _extent(each: api.Object) -> str:
    known = each.metadata
    if isinstance(triangles := known.get("triangles"), int):
        return common.counted(triangles, "triangle")
    size = f"{known['width']}x{known['height']}" if {"width", "height"} <= known.keys() else ""
    length = known.get("duration")
    return f"{size} {common.clock(length) if isinstance(length, int | float) else ''}".strip()
