"""`suchlike demo`."""

import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

from suchlike_gateway.cli import common
from suchlike_gateway.cli.serve import address_options, serve

if TYPE_CHECKING:
    from suchlike.settings import Settings


@click.command("demo")
@address_options
@common.library_option
def command(host: str, port: int, library: str | None) -> None:
    """Make a small mixed collection, index it and serve it."""
    import msgspec

    from suchlike.settings import Settings

    settings = common.load_settings(library)
    if settings.library == Settings().library:
        if settings.database_url or settings.blob_url or settings.remote_services:
            raise click.UsageError("To put the samples on your servers, name the --library too.")
        # Samples do not belong among the user's own files.
        settings = msgspec.structs.replace(settings, library=settings.library / "demo")
    common.run(_demonstrate(settings, host, port), stopping_is_normal=True)


async def _demonstrate(settings: Settings, host: str, port: int) -> None:
    settings.create_library()
    folder = settings.library / "samples"
    if not folder.exists():
        common.note("Making sample pictures, tunes, videos and models.")
        await write_samples(settings, folder.with_suffix(".part"))
        folder.with_suffix(".part").rename(folder)
    common.note("Try these in another terminal:")
    for medium in sorted(folder.iterdir()):
        if example := min(medium.iterdir(), default=None):
            words = ["suchlike", "search", "--library", str(settings.library), str(example)]
            common.note(f"  {shlex.join(words)}")
    await serve(settings, [folder], host, port)


async def write_samples(settings: Settings, folder: Path) -> None:
    """Each service's samples, in a subfolder of its name."""
    import asyncio

    from suchlike.messages import WriteSamples
    from suchlike.transports import service_names
    from suchlike.transports.local import LocalTransport

    async def write(name: str) -> None:
        (folder / name).mkdir(parents=True, exist_ok=True)
        await workers.call(name, WriteSamples(os.fsencode(folder / name)))

    workers = LocalTransport(settings)
    try:
        await asyncio.gather(*map(write, service_names(settings)))
    finally:
        await workers.close()
