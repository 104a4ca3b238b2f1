"""The routes of objects: browsing, details, media, upload and forgetting."""

import asyncio
import mimetypes
import os
from dataclasses import dataclass
from typing import Annotated, Any

from litestar import Request, Response, delete, get, patch, post
from litestar.datastructures import UploadFile
from litestar.enums import RequestEncodingType
from litestar.params import Body, Parameter

from suchlike import api
from suchlike.vectors import SEGMENT_BITS
from suchlike_gateway.gateway import Gateway
from suchlike_gateway.http.ranges import ranged

SHOWN_INLINE = ("image/", "audio/", "video/")


@get("/v1/objects")
async def browse(
    gateway: Gateway,
    limit: Annotated[int, Parameter(ge=1, le=api.MAX_LIMIT)] = 100,
    after: str | None = None,
    media_type: list[str] | None = None,
    where: list[str] | None = None,
    order: api.Order = "oldest",
) -> api.ObjectPage:
    """One page, in order of arrival. Pass its `next` as `after` for the following one."""
    return await gateway.objects(
        limit=limit, after=after, media_types=media_type or (), where=where or (), order=order
    )


@get("/v1/objects/{id:str}")
async def show(gateway: Gateway, id: str) -> api.ObjectDetails:
    """Paths, metadata and all segments."""
    return await gateway.object_by_id(id)


@get("/v1/objects/{id:str}/thumbnail", media_type="image/jpeg")
async def thumbnail(
    gateway: Gateway,
    id: str,
    segment: Annotated[int | None, Parameter(ge=0, lt=1 << SEGMENT_BITS)] = None,
) -> Response[bytes]:
    """A JPEG of the object, or of the segment at that position."""
    jpeg = await gateway.thumbnail(id, segment)
    return Response(
        jpeg, media_type="image/jpeg", headers={"cache-control": "private, max-age=3600"}
    )


@get("/v1/objects/{id:str}/content", media_type="application/octet-stream")
async def content(request: Request[Any, Any, Any], gateway: Gateway, id: str) -> Response[Any]:
    """The original, or a range of it."""
    _, media = await gateway.locate(id)
    kind = mimetypes.guess_type(f"file{os.path.splitext(media.name)[1]}")[0] or ""
    # A browser must never run an original, and SVG can hold scripts.
    if not kind.startswith(SHOWN_INLINE) or "xml" in kind:
        kind = "application/octet-stream"
    if key := media.blob:
        size = await asyncio.to_thread(gateway.blobs.size, key)
        return ranged(request, size, lambda a, b: gateway.blobs.get(key, a, b), kind, media.name)
    path = media.path or b""

    def read(start: int, end: int) -> bytes:
        with open(path, "rb") as file:
            file.seek(start)
            return file.read(end - start)

    return ranged(request, os.path.getsize(path), read, kind, media.name)


@get("/v1/objects/{id:str}/excerpt", media_type="application/octet-stream")
async def excerpt(
    request: Request[Any, Any, Any],
    gateway: Gateway,
    id: str,
    start: float = 0,
    end: float | None = None,
) -> Response[Any]:
    """The object in a form that browsers show: of a sound or a video, only a span."""
    cut = await gateway.excerpt(id, start, end)
    name = f"excerpt{mimetypes.guess_extension(cut.content_type) or ''}"
    return ranged(request, len(cut.content), lambda a, b: cut.content[a:b], cut.content_type, name)


@patch("/v1/objects/{id:str}")
async def annotate(gateway: Gateway, id: str, data: api.Annotation) -> api.ObjectDetails:
    """Adds and removes tags, and sets metadata of your own. A null takes a value back."""
    return await gateway.annotate(id, data)


@dataclass
class UploadForm:
    file: UploadFile


@post("/v1/objects", status_code=202, request_max_body_size=api.MAX_UPLOAD_BYTES)
async def upload(
    gateway: Gateway, data: Annotated[UploadForm, Body(media_type=RequestEncodingType.MULTI_PART)]
) -> api.Upload:
    """Stores a file in the library. It is searchable once `pending` no longer counts it."""
    return await gateway.pipeline.upload(data.file.filename, data.file.file)


@delete("/v1/objects/{id:str}")
async def forget(gateway: Gateway, id: str) -> None:
    """Forgets an object. Files on the disk stay, and an upload goes to the trash folder."""
    await gateway.delete(id)


ROUTES = [browse, show, thumbnail, content, excerpt, annotate, upload, forget]
