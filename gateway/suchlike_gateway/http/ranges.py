"""Replies that honour `Range`, which players need in order to seek."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable
from typing import Any
from urllib.parse import quote

from litestar import Request, Response
from litestar.response import Stream

from suchlike.serving import PROBLEM_TYPE, problem

CHUNK_BYTES = 1 << 20
ONE_RANGE = re.compile(r"bytes=([0-9]{0,18})-([0-9]{0,18})")


def ranged(
    request: Request[Any, Any, Any],
    size: int,
    read: Callable[[int, int], bytes],
    content_type: str,
    name: str,
) -> Response[Any]:
    start, end, status = 0, size, 200
    disposition = "attachment" if content_type == "application/octet-stream" else "inline"
    headers = {
        "accept-ranges": "bytes",
        "content-disposition": f"{disposition}; filename*=UTF-8''{quote(name, safe='')}",
        "content-security-policy": "sandbox",
    }
    if (asked := ONE_RANGE.fullmatch(request.headers.get("range", ""))) and any(asked.groups()):
        first, last = asked.groups()
        start = int(first) if first else max(size - int(last), 0)
        end = min(int(last) + 1, size) if first and last else size
        if start >= end:
            return Response(
                problem(416, f"The file has {size} bytes."),
                status_code=416,
                media_type=PROBLEM_TYPE,
                headers={"content-range": f"bytes */{size}"},
            )
        status, headers["content-range"] = 206, f"bytes {start}-{end - 1}/{size}"
    headers["content-length"] = str(end - start)

    async def chunks() -> AsyncIterator[bytes]:
        for offset in range(start, end, CHUNK_BYTES):
            yield await asyncio.to_thread(read, offset, min(offset + CHUNK_BYTES, end))

    return Stream(chunks(), status_code=status, media_type=content_type, headers=headers)
