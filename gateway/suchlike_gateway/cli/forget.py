"""`suchlike forget`."""

import os
from typing import TYPE_CHECKING

import click

from suchlike_gateway.cli import common
from suchlike_gateway.cli.status import print_status

if TYPE_CHECKING:
    from suchlike import api
    from suchlike.library import Library


@click.command("forget")
@click.argument("paths", nargs=-1, required=True, type=click.Path(), metavar="PATH|ID...")
@common.json_option
@common.library_option
def command(paths: tuple[str, ...], as_json: bool, library: str | None) -> None:
    """Drop files and folders from the library, never from the disk."""

    async def work(opened: Library) -> api.Status:
        from suchlike import api

        ids = [name for name in paths if api.ID.fullmatch(name) and not os.path.lexists(name)]
        if files := [name for name in paths if name not in ids]:
            await opened.forget(*files)
        for id in ids:
            await opened.delete(id)
        return await opened.status()

    status = common.with_library(common.load_settings(library), work)
    for name in paths:
        common.note(f"Forgot {name}")
    print_status(status, as_json, brief=True)
