"""`/healthz` and `/readyz` for a service that otherwise listens only to NATS."""

import secrets
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from typing import Any

from suchlike.serving import serving


def probes(is_ready: Callable[[], bool], host: str, port: int) -> AbstractAsyncContextManager[str]:
    async def app(scope: Any, receive: Any, send: Any) -> None:
        status = 503 if scope["path"] == "/readyz" and not is_ready() else 200
        await send({"type": "http.response.start", "status": status})
        await send({"type": "http.response.body"})

    # The probes need no token, and nobody has this one for any other path.
    return serving(app, host, port, [secrets.token_urlsafe()])
