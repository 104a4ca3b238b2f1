"""`suchlike serve` and `suchlike gateway`."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from suchlike_gateway.cli import common

if TYPE_CHECKING:
    from asyncio import Future

    from suchlike.library import Library
    from suchlike.settings import Settings


def address_options[F: Callable[..., Any]](command: F) -> F:
    host = click.option("--host", default="127.0.0.1", help="Off loopback, set SUCHLIKE_TOKEN.")
    port = click.option("--port", type=click.IntRange(0, 65535), default=4567, show_default=True)
    return host(port(command))


@click.command("serve")
@click.argument("folders", nargs=-1, type=click.Path(path_type=Path))
@address_options
@common.library_option
def command(folders: tuple[Path, ...], host: str, port: int, library: str | None) -> None:
    """Serve the web page and the API, and keep folders indexed."""
    settings = common.load_settings(library)
    common.run(serve(settings, folders, host, port), stopping_is_normal=True)


@click.command("gateway")
@click.argument("folders", nargs=-1, type=click.Path(path_type=Path))
@address_options
@common.library_option
def gateway(folders: tuple[Path, ...], host: str, port: int, library: str | None) -> None:
    """Run a gateway of a deployment, and keep folders indexed."""
    settings = common.load_settings(library)
    if folders and settings.serverless:
        raise click.UsageError("A serverless gateway cannot watch folders. Upload the files.")
    common.run(serve(settings, folders, host, port, attended=False), stopping_is_normal=True)


def announce(settings: Settings, text: str) -> None:
    """Whatever the log level, and as a log line where a program reads them."""
    if settings.log_format == "text":
        return common.note(text)
    import logging

    log = logging.getLogger("suchlike.start")
    log.setLevel(logging.INFO)
    return log.info("%s", text)


async def serve(
    settings: Settings, folders: Sequence[Path], host: str, port: int, attended: bool = True
) -> None:
    """Unless someone attends it, it shows no progress, and SIGTERM lets its jobs finish."""
    import asyncio

    from suchlike.errors import Unavailable
    from suchlike.serving import require_token_off_loopback
    from suchlike_gateway import access
    from suchlike_gateway.cli.draining import termination
    from suchlike_gateway.ingest.watch import Watcher

    require_token_off_loopback(host, settings.token)
    if (address := access.read_address(settings)) and not address.public:
        announce(settings, "Waiting for another command to finish with the library.")
    async with access.own(settings) as opened:
        opened.pipeline.scheduled = settings.serverless and not attended
        if absent := [folder for folder in folders if not folder.exists()]:
            # Refuses a mistyped folder before the address is out, but not a source that is offline.
            with suppress(Unavailable):
                await opened.index(*absent)
        # Started before the first request, so that `pending` already counts the scan.
        watcher = Watcher(opened.pipeline, folders, settings.library)
        tasks = [asyncio.create_task(watcher.run() if folders else opened.resume())]
        try:
            async with access.published(opened, host, port, public=True) as url:
                terminated = termination()
                announce(settings, f"Serving {settings.library} at {url}. Ctrl-C stops it.")
                tasks += [asyncio.create_task(_report(opened))] if folders and attended else []
                await _until(terminated, tasks)
                if not attended:
                    await opened.pipeline.drain()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)


async def _until(end: Future[None], tasks: Sequence[Future[None]]) -> None:
    """Raises the error of a task that fails before the end."""
    import asyncio

    running = {end, *tasks}
    while not end.done():
        done, running = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
        for task in done:
            task.result()


async def _report(library: Library) -> None:
    from suchlike_gateway.cli.progress import follow
    from suchlike_gateway.cli.status import print_status

    print_status(await follow(library), brief=True)
