"""Bodies that a cloud function cannot carry go through the bucket, whatever their route.

A request's body is put at a signed address first (see `suchlike.staging`). A large reply becomes a
redirect to one, and a range is cut short, which players take in their stride.
"""

import asyncio
import re
import tempfile
import uuid
from typing import IO, Any

from litestar import post
from litestar.datastructures import MutableScopeHeaders
from litestar.enums import ScopeType
from litestar.types import ASGIApp, Receive, Scope, Send

from suchlike.blobs import SCRATCH, Blobs, scratch_key
from suchlike.errors import BadRequest, NotFound
from suchlike.limits import FUNCTION_BYTES
from suchlike.staging import BODY_HEADER, ROUTE, Stage
from suchlike_gateway.gateway import Gateway
from suchlike_gateway.http.ranges import ONE_RANGE

STAGED = f"{SCRATCH}staged-"
CHUNK_BYTES = 8 << 20


@post(ROUTE)
async def stage(gateway: Gateway) -> Stage:
    """On a serverless gateway: PUT a body at `url`, then send `key` as `X-Suchlike-Body`."""
    if not gateway.settings.serverless:
        raise NotFound("This gateway takes bodies of any size directly.")
    key = uuid.uuid4().hex
    return Stage(await asyncio.to_thread(gateway.blobs.signed_url, "PUT", STAGED + key), key)


def by_bucket(app: ASGIApp, blobs: Blobs) -> ASGIApp:
    async def detour(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == ScopeType.WEBSOCKET:
            return await app(scope, receive, send)
        headers = MutableScopeHeaders(scope)
        if asked := ONE_RANGE.fullmatch(headers.get("range", "")):
            headers["range"] = _shortened(*asked.groups())
        if key := headers.get(BODY_HEADER):
            if not re.fullmatch("[0-9a-f]{32}", key):
                raise BadRequest(f"{BODY_HEADER} takes a key from POST {ROUTE}.")
            size = await asyncio.to_thread(blobs.size, STAGED + key)
            headers["content-length"] = str(size)
            receive = _from_blob(blobs, STAGED + key, size, receive)
        try:
            with tempfile.SpooledTemporaryFile(FUNCTION_BYTES) as body:
                return await app(scope, receive, _gathering(blobs, body, send))
        finally:
            if key:
                await asyncio.to_thread(blobs.delete, STAGED + key)

    return detour


def _shortened(first: str, last: str) -> str:
    if not first:
        return f"bytes=-{last and min(int(last), FUNCTION_BYTES)}"
    furthest = int(first) + FUNCTION_BYTES - 1
    return f"bytes={first}-{min(int(last or furthest), furthest)}"


def _from_blob(blobs: Blobs, key: str, size: int, receive: Receive) -> Receive:
    starts = iter(range(0, size, CHUNK_BYTES))

    async def read() -> Any:
        if (start := next(starts, None)) is None:
            return await receive()
        end = min(start + CHUNK_BYTES, size)
        chunk = await asyncio.to_thread(blobs.get, key, start, end)
        return {"type": "http.request", "body": chunk, "more_body": end < size}

    return read


def _gathering(blobs: Blobs, body: IO[bytes], send: Any) -> Send:
    start: dict[str, Any] = {}

    async def gather(message: Any) -> None:
        if message["type"] == "http.response.start":
            return start.update(message)
        body.write(message.get("body", b""))
        if message.get("more_body"):
            return None
        fits = body.tell() <= FUNCTION_BYTES
        body.seek(0)
        if not fits:
            content_type = dict(start["headers"])[b"content-type"].decode()
            await asyncio.to_thread(blobs.put, key := scratch_key(), body, content_type)
            url = await asyncio.to_thread(blobs.signed_url, "GET", key)
            start.update(status=303, headers=[(b"location", url.encode())])
        await send(start)
        await send({"type": "http.response.body", "body": body.read() if fits else b""})
        return None

    return gather
