"""`suchlike service`."""

from typing import TYPE_CHECKING

import click

from suchlike_gateway.cli import common

if TYPE_CHECKING:
    from suchlike.settings import Settings


@click.command("service")
@click.argument("name", metavar="image|audio|video|model3d")
@click.option("--worker", is_flag=True, help="Take only the verbs that need no store.")
@click.option("--host", help="For HTTP.  [127.0.0.1]")
@click.option(
    "--port", type=click.IntRange(0, 65535), help="For HTTP.  [from SUCHLIKE_SERVICE_URLS]"
)
@common.library_option
def command(
    name: str, worker: bool, host: str | None, port: int | None, library: str | None
) -> None:
    """Run one service of a distributed deployment."""
    from importlib.metadata import entry_points
    from urllib.parse import urlsplit

    from suchlike.transports import ENTRY_POINTS

    if name not in (installed := entry_points(group=ENTRY_POINTS).names):
        raise click.UsageError(f"Choose a service out of: {', '.join(sorted(installed))}.")
    settings = common.load_settings(library)
    if port is None and not settings.nats_url:
        port = urlsplit(settings.service_urls.get(f"{name}.worker" if worker else name, "")).port
        if port is None:
            raise click.UsageError("Set SUCHLIKE_NATS_URL, or give --port to serve over HTTP.")
    common.run(_serve(settings, name, worker, host or "127.0.0.1", port), stopping_is_normal=True)


async def _serve(
    settings: "Settings", name: str, worker: bool, host: str, port: int | None
) -> None:
    import asyncio
    from contextlib import AsyncExitStack

    from suchlike.messages import Store
    from suchlike.transports.local import LocalTransport
    from suchlike.transports.responder import Responder

    settings.create_library()
    async with AsyncExitStack() as stack:
        workers = LocalTransport(settings)
        stack.push_async_callback(workers.close)
        responder = Responder(workers, name, stateless_only=worker)
        await responder.manifest()
        if not worker and not settings.qdrant_url:
            await workers.call(name, Store({}))  # Takes the store now, or says who has it.
        if port is None:
            from suchlike.transports.nats import listening

            await stack.enter_async_context(listening(settings, responder))
            where = "NATS"
        else:
            from suchlike.serving import require_token_off_loopback, serving
            from suchlike.transports.http import service_app

            require_token_off_loopback(host, settings.token)
            tokens = [settings.token] if settings.token else []
            where = await stack.enter_async_context(
                serving(service_app(responder), host, port, tokens)
            )
        common.note(f"The {name} service is listening on {where}.")
        await asyncio.Future()
