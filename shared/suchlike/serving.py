"""Serves an ASGI app on a port, behind the guard that every HTTP listener of ours has."""

import asyncio
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from http import HTTPStatus
from typing import Any

import msgspec
import uvicorn

from suchlike.api.stream import MAX_MESSAGE_BYTES
from suchlike.errors import BadRequest, SuchlikeError
from suchlike.guard import is_loopback, refusal

App = Callable[[Any, Any, Any], Awaitable[None]]

PROBLEM_TYPE = "application/problem+json"
KEEP_ALIVE_SECONDS = 75
"""Longer than clients keep a connection, so that it is never closed under a request."""


def problem(status: int, detail: str) -> bytes:
    """RFC 9457 problem details."""
    text = detail.encode(errors="replace").decode()
    return msgspec.json.encode(
        {
            "type": "about:blank",
            "title": HTTPStatus(status).phrase,
            "status": status,
            "detail": text,
        }
    )


def require_token_off_loopback(host: str, token: str | None) -> None:
    if not token and not is_loopback(host):
        raise BadRequest(f"Set SUCHLIKE_TOKEN to listen on {host}, which other machines can reach.")


def guarded(app: App, tokens: Sequence[str], page: bool = False) -> App:
    """The app, for the requests that `guard.refusal` lets in."""

    async def guard(scope: Any, receive: Any, send: Any) -> None:
        async def send_protected(message: dict[str, Any]) -> None:
            if message["type"] == "http.response.start":
                # Over plain HTTP a browser does not say which site embeds a picture.
                policy = b"cross-origin-resource-policy", b"same-origin"
                message["headers"] = [*message.get("headers", ()), policy]
            await send(message)

        if scope["type"] == "lifespan":
            return await app(scope, receive, send)
        headers = {name.decode(): value.decode("latin-1") for name, value in scope["headers"]}
        if error := refusal(scope["path"], headers, tokens, page):
            return await refuse(scope, send, error, {"www-authenticate": "Bearer"})
        with suppress(asyncio.CancelledError):  # Uvicorn would log it as a fault.
            await app(scope, receive, send_protected)
        return None

    return guard


async def refuse(scope: Any, send: Any, error: SuchlikeError, headers: Mapping[str, str]) -> None:
    """Answers a request without reading its body."""
    if scope["type"] == "websocket":
        await send({"type": "websocket.close"})
        return
    fields = {"content-type": PROBLEM_TYPE, **headers}
    encoded = [(name.encode(), value.encode()) for name, value in fields.items()]
    await send({"type": "http.response.start", "status": error.status, "headers": encoded})
    await send({"type": "http.response.body", "body": problem(error.status, str(error))})


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The command that serves handles them."""
        yield


@asynccontextmanager
async def serving(
    app: App, host: str, port: int, tokens: Sequence[str], page: bool = False
) -> AsyncIterator[str]:
    """Yields the URL at which this machine reaches the app. Port 0 takes a free one."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise SuchlikeError(f"Cannot listen on {host}:{port}: {error.strerror}") from None
    # Accepted sockets inherit this. Without it each small reply waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(
        guarded(app, tokens, page),
        interface="asgi3",
        lifespan="off",
        log_config=None,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        ws="websockets-sansio",
        ws_max_size=MAX_MESSAGE_BYTES,
        ws_per_message_deflate=False,
    )
    server = _Server(config)
    address, port = listener.getsockname()[:2]
    address = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    task = asyncio.create_task(server.serve([listener]))
    try:
        yield f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
    except BaseException:
        # Ctrl-C drops the requests under way. An orderly end lets them finish.
        for connection in list(server.server_state.connections):
            connection.transport.abort()
        await asyncio.sleep(0)
        for request in server.server_state.tasks:
            request.cancel()
        raise
    finally:
        server.should_exit = True
        await task
