"""`suchlike service`."""

from typing import TYPE_CHECKING

import click

from suchlike_gateway.cli import common
from suchlike_gateway.cli.serve import announce

if TYPE_CHECKING:
    from suchlike.settings import Settings
    from suchlike.transports.responder import Responder


@click.command("service")
@click.argument("name", metavar="image|audio|video|model3d")
@click.option("--worker", is_flag=True, help="Take only the verbs that need no store.")
@click.option("--host", help="For HTTP and the probes.  [127.0.0.1]")
@click.option(
    "--port", type=click.IntRange(0, 65535), help="For HTTP.  [from SUCHLIKE_SERVICE_URLS]"
)
@click.option(
    "--probe-port", type=click.IntRange(0, 65535), help="On NATS, serve /healthz and /readyz here."
)
@common.library_option
def command(
    name: str,
    worker: bool,
    host: str | None,
    port: int | None,
    probe_port: int | None,
    library: str | None,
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
    if port is not None and probe_port is not None:
        raise click.UsageError("Over HTTP the probes are on --port, so leave out --probe-port.")
    serve = _serve(settings, name, worker, host or "127.0.0.1", port, probe_port)
    common.run(serve, stopping_is_normal=True)


async def _serve(
    settings: Settings,
    name: str,
    worker: bool,
    host: str,
    port: int | None,
    probe_port: int | None,
) -> None:
    from suchlike.messages import Store
    from suchlike.transports.local import LocalTransport
    from suchlike.transports.responder import Responder

    settings.create_library()
    workers = LocalTransport(settings, replica=True)
    try:
        responder = Responder(workers, name, stateless_only=worker)
        await responder.manifest()
        if not worker and not settings.qdrant_url:
            await workers.call(name, Store({}))  # Takes the store now, or says who has it.
        if port is None:
            await _on_nats(settings, responder, host, probe_port)
        else:
            await _on_http(settings, responder, host, port)
    finally:
        await workers.close()


async def _on_nats(
    settings: Settings, responder: Responder, host: str, probe_port: int | None
) -> None:
    from contextlib import AsyncExitStack

    from suchlike.transports.nats_listener import Listener
    from suchlike_gateway.cli.draining import termination

    async with AsyncExitStack() as stack:
        listener = Listener(settings, responder)
        stack.push_async_callback(listener.close)
        await listener.start()
        terminated = termination()
        if probe_port is not None:
            from suchlike.transports.probes import probes

            url = await stack.enter_async_context(probes(lambda: listener.ready, host, probe_port))
            announce(settings, f"Probes are at {url}.")
        announce(settings, f"The {responder.service} service is listening on NATS.")
        await terminated
        await listener.drain()


async def _on_http(settings: Settings, responder: Responder, host: str, port: int) -> None:
    from suchlike.serving import require_token_off_loopback, serving
    from suchlike.transports import service_token
    from suchlike.transports.http import service_app
    from suchlike_gateway.cli.draining import termination

    require_token_off_loopback(host, token := service_token(settings))
    async with serving(service_app(responder), host, port, [token] if token else []) as url:
        terminated = termination()
        announce(settings, f"The {responder.service} service is listening on {url}.")
        await terminated
