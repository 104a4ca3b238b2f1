"""Serves an ASGI app on a port, behind the guard that every HTTP listener of ours has."""

import asyncio
import hmac
import ipaddress
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

import msgspec
import uvicorn

from suchlike.api.stream import MAX_MESSAGE_BYTES
from suchlike.errors import BadRequest, Forbidden, SuchlikeError, Unauthorized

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


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def require_token_off_loopback(host: str, token: str | None) -> None:
    if not token and not is_loopback(host):
        raise BadRequest(f"Set SUCHLIKE_TOKEN to listen on {host}, which other machines can reach.")


def guarded(app: App, tokens: Sequence[str]) -> App:
    """With tokens, a request needs one of them. Without, it must not come from another site."""

    async def guard(scope: Any, receive: Any, send: Any) -> None:
        headers = {name.decode(): value.decode("latin-1") for name, value in scope["headers"]}
        refusal = _check_token(headers, tokens) if tokens else _check_site(headers)
        if refusal is None or scope["path"] == "/healthz":
            with suppress(asyncio.CancelledError):  # Uvicorn would log it as a fault.
                await app(scope, receive, send)
            return
        if scope["type"] == "websocket":
            await send({"type": "websocket.close"})
            return
        reply_headers = [(b"content-type", PROBLEM_TYPE.encode()), (b"www-authenticate", b"Bearer")]
        status = refusal.status
        await send({"type": "http.response.start", "status": status, "headers": reply_headers})
        await send({"type": "http.response.body", "body": problem(status, str(refusal))})

    return guard


def bears(authorization: str, token: str) -> bool:
    scheme, _, given = authorization.partition(" ")
    return scheme.lower() == "bearer" and hmac.compare_digest(given.encode(), token.encode())


def _check_token(headers: dict[str, str], tokens: Sequence[str]) -> SuchlikeError | None:
    if any(bears(headers.get("authorization", ""), token) for token in tokens):
        return None
    return Unauthorized("Send the server's SUCHLIKE_TOKEN as a bearer token.")


def _check_site(headers: dict[str, str]) -> SuchlikeError | None:
    """A page on any site can make a browser call loopback, even under the site's own name."""
    host = headers.get("host", "")
    try:
        local = is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        local = False
    if not local:
        return Forbidden("Without a token, this server answers only to localhost.")
    embedded = (
        headers.get("sec-fetch-site") in ("cross-site", "same-site")
        and headers.get("sec-fetch-dest") != "document"
    )
    if embedded or headers.get("origin", f"http://{host}") != f"http://{host}":
        return Forbidden("Requests from another site's pages are refused.")
    return None


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The command that serves handles them."""
        yield


@asynccontextmanager
async def serving(app: App, host: str, port: int, tokens: Sequence[str]) -> AsyncIterator[str]:
    """Yields the URL at which this machine reaches the app. Port 0 takes a free one."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise SuchlikeError(f"Cannot listen on {host}:{port}: {error.strerror}") from None
    # Accepted sockets inherit this. Without it each small reply waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(
        guarded(app, tokens),
        interface="asgi3",
        lifespan="off",
        log_config=None,
        ws="websockets-sansio",
        ws_max_size=MAX_MESSAGE_BYTES,
        ws_per_message_deflate=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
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
