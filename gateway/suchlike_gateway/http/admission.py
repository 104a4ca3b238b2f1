"""Turns requests away while too many are under way, before their bodies are read."""

import asyncio
from collections import Counter
from typing import Any

from litestar.exceptions import HTTPException
from litestar.types import ASGIApp

from suchlike.errors import Unavailable
from suchlike.serving import refuse

AT_ONCE = {"queries": 64, "uploads": 16, "sockets": 64, "other jobs": 64}
MAX_HELD_BYTES = 2 << 30
"""Of all request bodies together, but for uploads, which go to the disk."""
SILENCE_SECONDS = 60
"""A client that stops in mid-body for this long loses its place."""


def _kind(scope: Any) -> str | None:
    """None for a cheap request. Status, browsing and thumbnails work under any load."""
    if scope["type"] == "websocket":
        return "sockets"
    if scope["method"] in ("GET", "HEAD"):
        return "other jobs" if scope["path"].endswith(("/excerpt", "/duplicates")) else None
    return {"/v1/search": "queries", "/v1/objects": "uploads"}.get(scope["path"], "other jobs")


class Admission:
    """Litestar middleware whose counts all routes share."""

    def __init__(self) -> None:
        self._under_way: Counter[str] = Counter()
        self._held_bytes = 0

    def __call__(self, app: ASGIApp) -> ASGIApp:
        async def admit(scope: Any, receive: Any, send: Any) -> None:
            if not (kind := _kind(scope)):
                return await app(scope, receive, send)
            if self._under_way[kind] >= AT_ONCE[kind]:
                busy = Unavailable(f"The server is busy with {AT_ONCE[kind]} {kind}. Try again.")
                return await refuse(scope, send, busy, {"retry-after": "1"})
            held, more_body = 0, kind != "sockets"

            async def metered() -> Any:
                nonlocal held, more_body
                try:
                    message = await asyncio.wait_for(
                        receive(), SILENCE_SECONDS if more_body else None
                    )
                except TimeoutError:
                    raise HTTPException("The body stopped coming.", status_code=408) from None
                more_body = message.get("more_body", False)
                size = 0 if kind == "uploads" else len(message.get("body", b""))
                if self._held_bytes + size > MAX_HELD_BYTES:
                    raise Unavailable("The server is busy with large requests. Try again.")
                held, self._held_bytes = held + size, self._held_bytes + size
                return message

            self._under_way[kind] += 1
            try:
                return await app(scope, metered, send)
            finally:
                self._under_way[kind] -= 1
                self._held_bytes -= held

        return admit
