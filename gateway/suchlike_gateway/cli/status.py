"""`suchlike status`."""

from typing import TYPE_CHECKING

import click

from suchlike_gateway.cli import common

if TYPE_CHECKING:
    from suchlike import api

FAILURES_IN_BRIEF = 10
NOUNS = {"image": "image", "audio": "audio file", "video": "video", "model3d": "3D model"}


@click.command("status")
@common.json_option
@common.library_option
def command(as_json: bool, library: str | None) -> None:
    """Show counts, pending work, offline sources and failed files."""
    status = common.with_library(common.load_settings(library), lambda opened: opened.status())
    print_status(status, as_json)


def print_status(status: api.Status, as_json: bool = False, brief: bool = False) -> None:
    if as_json:
        common.print_json(status)
        return
    most_failures = FAILURES_IN_BRIEF if brief else None
    counts = [common.counted(n, NOUNS.get(kind, kind)) for kind, n in status.objects.items() if n]
    empty = "The library is empty." if brief else common.EMPTY_LIBRARY
    lines = [f"The library has {', '.join(counts)}." if counts else empty]
    if status.pending:
        lines.append(f"Pending: {common.counted(status.pending, 'file')}. {status.stalled or ''}")
    lines += [
        f"Postponed for {common.counted(part.objects, 'file')}: {part.reason}"
        for part in status.postponed
    ]
    lines += [f"Offline: {path}" for path in status.offline]
    lines += [
        f"Not answering: the {name} service" for name, s in status.services.items() if s != "up"
    ]
    lines += [
        f"Failed: {failure.path}: {failure.reason}" for failure in status.failed[:most_failures]
    ]
    if most_failures and len(status.failed) > most_failures:
        lines.append(f"`suchlike status` lists {len(status.failed) - most_failures:,} more.")
    for line in lines:
        click.echo(common.printable(line.rstrip()))
