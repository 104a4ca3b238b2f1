"""Turns requests away while too many are under way, before their bodies are read."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from heapq import nlargest
from typing import Any

from litestar import Request
from litestar.exceptions import HTTPException, WebSocketException
from litestar.status_codes import WS_1009_MESSAGE_TOO_BIG, WS_1013_TRY_AGAIN_LATER
from litestar.types import ASGIApp

from suchlike.api.stream import KEPT_QUERIES
from suchlike.errors import BadRequest, TooLarge, Unavailable
from suchlike.serving import refuse

AT_ONCE = {"queries": 64, "uploads": 16, "sockets": 64, "other jobs": 64}
MAX_HELD_BYTES = 2 << 30
"""Of all request bodies together, but for uploads, which go to the disk."""
CROWDED = "The server is busy with large requests. Try again."
MAX_VALUES = 1_000_000
"""In a query. Parsing makes a hundred bytes of each, so they are counted first."""
SILENCE_SECONDS = 60
"""A client that stops in mid-body for this long loses its place."""


def _kind(scope: Any) -> str | None:
    """None for a cheap request. Status, browsing and thumbnails work under any load."""
    if scope["type"] == "websocket":
        return "sockets"
    if scope["method"] in ("GET", "HEAD"):
        return "other jobs" if scope["path"].endswith(("/excerpt", "/duplicates")) else None
    return {"/v1/search": "queries", "/v1/objects": "uploads"}.get(scope["path"], "other jobs")


def _values_in(text: str | bytes) -> int:
    """Of JSON or a form, roughly. Base64 has neither separator."""
    return text.count(",") if isinstance(text, str) else text.count(b",") + text.count(b"&")


class Admission:
    """Litestar middleware whose counts all routes share."""

    def __init__(self) -> None:
        self._under_way: Counter[str] = Counter()
        self._bodies: set[_Body] = set()

    def __call__(self, app: ASGIApp) -> ASGIApp:
        async def admit(scope: Any, receive: Any, send: Any) -> None:
            if not (kind := _kind(scope)):
                return await app(scope, receive, send)
            is_text = kind == "queries" and Request(scope).content_type[0] != "multipart/form-data"
            body = _Body(receive, self._bodies, is_held=kind != "uploads", is_parsed=is_text)
            with ExitStack() as stack:
                try:
                    stack.enter_context(self._place(kind))
                except Unavailable as busy:
                    return await refuse(scope, send, busy, {"retry-after": "1"})
                self._bodies.add(body)
                stack.callback(self._bodies.remove, body)
                # A socket's queries count with those that come as requests.
                scope["state"]["admit_query"] = partial(self._place, "queries")
                return await app(scope, body.message if kind == "sockets" else body.chunk, send)

        return admit

    @contextmanager
    def _place(self, kind: str) -> Iterator[None]:
        if self._under_way[kind] >= AT_ONCE[kind]:
            raise Unavailable(f"The server is busy with {AT_ONCE[kind]} {kind}. Try again.")
        self._under_way[kind] += 1
        try:
            yield
        finally:
            self._under_way[kind] -= 1


@dataclass(eq=False)
class _Body:
    """What one client sends, measured as it arrives."""

    receive: Any
    all_bodies: set[_Body]
    is_held: bool
    is_parsed: bool
    size: int = 0
    values: int = 0
    has_more: bool = True
    largest_messages: list[int] = field(default_factory=list)

    async def chunk(self) -> Any:
        try:
            event = await asyncio.wait_for(
                self.receive(), SILENCE_SECONDS if self.has_more else None
            )
        except TimeoutError:
            raise HTTPException("The body stopped coming.", status_code=408) from None
        if self.has_more and event["type"] == "http.disconnect":
            raise BadRequest("The client left in mid-body.")  # Litestar would log a server fault.
        self.has_more, chunk = event.get("more_body", False), event.get("body", b"")
        self.size += len(chunk) if self.is_held else 0
        self.values += _values_in(chunk) if self.is_parsed else 0
        if self.values > MAX_VALUES:
            raise TooLarge(f"A query may have {MAX_VALUES:,} values.")
        if self._overflows():
            raise Unavailable(CROWDED)
        return event

    async def message(self) -> Any:
        event = await self.receive()
        if _values_in(content := event.get("text") or event.get("bytes") or "") > MAX_VALUES:
            detail = f"A message may have {MAX_VALUES:,} values."
            raise WebSocketException(detail=detail, code=WS_1009_MESSAGE_TOO_BIG)
        # A socket keeps its last queries, files and all, which are at most its largest messages.
        self.largest_messages = nlargest(KEPT_QUERIES, [*self.largest_messages, len(content)])
        self.size = sum(self.largest_messages)
        if content and self._overflows():
            raise WebSocketException(detail=CROWDED, code=WS_1013_TRY_AGAIN_LATER)
        return event

    def _overflows(self) -> bool:
        return bool(self.size) and sum(body.size for body in self.all_bodies) > MAX_HELD_BYTES
