"""`suchlike index` and `suchlike train`, which both wait for the work that they cause."""

import os
import sys
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

import click

from suchlike_gateway.cli import common
from suchlike_gateway.cli.status import print_status

if TYPE_CHECKING:
    from suchlike import api
    from suchlike.library import Library
    from suchlike.settings import Settings


@click.command("index")
@click.argument("paths", nargs=-1, type=click.Path())
@click.option(
    "--profile",
    type=click.Choice(["standard", "full"]),
    default="standard",
    help="full adds the categories that no default search uses.",
)
@click.option("--category", multiple=True, metavar="NAME", help="Extract only this.")
@common.json_option
@common.library_option
def command(
    paths: tuple[str, ...],
    profile: Any,
    category: tuple[str, ...],
    as_json: bool,
    library: str | None,
) -> None:
    """Add or rescan files and folders.

    Without PATHS, all that the library has. It returns when they are searchable.
    """
    from suchlike.errors import Forbidden
    from suchlike.user_files import shown
    from suchlike_gateway.ingest.spelling import canonical

    settings = common.load_settings(library)
    uploaded: list[str] | None = []

    async def start(opened: Library) -> None:
        nonlocal uploaded
        try:
            await opened.index(*paths, profile=profile, categories=category)
        except Forbidden:
            from suchlike.client import AsyncClient
            from suchlike_gateway.cli.remote import upload_all

            if not isinstance(opened, AsyncClient) or category or profile != "standard":
                raise
            common.note(f"{opened.url} does not read these paths, so it gets copies of the files.")
            uploaded = await upload_all(opened, paths, os.fsencode(settings.library))

    status = work_through(start, as_json, settings)
    roots = [shown(canonical(path)) for path in paths]
    inside = (
        *(os.path.join(root, "") for root in roots),
        *(f"upload:{id}/" for id in uploaded or ()),
    )
    left = [*(failure.path for failure in status.failed), *status.offline]
    theirs = [path for path in left if not paths or path in roots or path.startswith(inside)]
    if theirs or uploaded is None:
        sys.exit(common.PARTLY_DONE)


@click.command("train")
@click.argument("category")
@common.json_option
@common.library_option
def train(category: str, as_json: bool, library: str | None) -> None:
    """Fit a category's codebooks to this library."""
    work_through(lambda opened: opened.train(category), as_json, common.load_settings(library))


def work_through(
    start: Callable[[Library], Awaitable[None]], as_json: bool, settings: Settings
) -> api.Status:
    from suchlike_gateway.cli.progress import follow

    async def work(opened: Library) -> api.Status:
        await start(opened)
        return await follow(opened)

    status = common.with_library(settings, work)
    print_status(status, as_json, brief=True)
    require_done(status)
    return status


def require_done(status: api.Status) -> None:
    if status.pending:
        raise click.ClickException(common.printable(f"Indexing cannot go on. {status.stalled}"))
