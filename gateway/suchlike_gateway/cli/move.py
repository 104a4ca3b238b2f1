"""`suchlike move`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from suchlike_gateway.cli import common

if TYPE_CHECKING:
    from suchlike.api import Status
    from suchlike.settings import Settings


@click.command("move")
@click.argument("source", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--folder",
    "folders",
    type=(Path, Path),
    multiple=True,
    metavar="OLD NEW",
    help="The servers see the indexed folder OLD at NEW.",
)
@common.library_option
@common.json_option
def command(
    source: Path, folders: tuple[tuple[Path, Path], ...], library: str | None, as_json: bool
) -> None:
    """Copy a library to the servers of a deployment.

    SOURCE is its folder, and the settings name the servers. Nothing is extracted again.
    """
    from suchlike_gateway.cli.status import print_status

    settings = common.load_settings(library)
    if not (source / "catalogue.sqlite").is_file():
        raise click.UsageError(f"{source} is not a library: it has no catalogue.sqlite.")
    if not settings.database_url and settings.library.resolve() == source.resolve():
        raise click.UsageError(
            "Name the destination: set SUCHLIKE_DATABASE_URL, SUCHLIKE_BLOB_URL and "
            "SUCHLIKE_QDRANT_URL as the gateway will have them."
        )
    if not all(path.is_absolute() for pair in folders for path in pair):
        raise click.UsageError("--folder takes two absolute paths.")
    moved = {os.fsencode(old): os.fsencode(new) for old, new in folders}
    status = common.run(_move(source.resolve(), settings, moved))
    print_status(status, as_json, brief=True)


async def _move(source: Path, settings: Settings, folders: dict[bytes, bytes]) -> Status:
    from suchlike.settings import Settings
    from suchlike_gateway import access
    from suchlike_gateway.moving import copy_record

    common.note("Copying the catalogue, feature files, previews and uploads.")
    async with access.own(Settings(library=source)) as origin:
        if not await copy_record(origin.parts, settings, folders):
            common.note("They were copied before. Changes to the source since then are not.")
    common.note("Filling the collections from the feature files.")
    async with access.own(settings) as destination:
        destination.pipeline.scheduled = True  # Pending work is left to the gateway.
        await destination.rebuild()
        return await destination.status()
