"""The routes of the library as a whole: status, categories and sources."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import unquote_to_bytes

from litestar import Request, get, post

from suchlike import api
from suchlike.errors import BadRequest, Forbidden
from suchlike.guard import bears
from suchlike.user_files import shown
from suchlike_gateway.catalogue import paths
from suchlike_gateway.gateway import Gateway


@get("/v1/status")
async def status(gateway: Gateway) -> api.Status:
    """Counts, pending work, offline sources, and failed files with their reasons."""
    return await gateway.status()


@get("/v1/categories")
async def categories(gateway: Gateway) -> list[api.CategoryInfo]:
    """What can be asked, and with which types of term."""
    return await gateway.categories()


@post("/v1/categories/{name:str}/train", status_code=204)
async def train(gateway: Gateway, name: str) -> None:
    """Fits the category's codebooks to this library, and extracts that category again."""
    await gateway.train(name)


@get("/v1/tags")
async def tags(gateway: Gateway) -> list[api.TagCount]:
    """Every tag, with the number of objects that have it."""
    return await gateway.tags()


@post("/v1/metadata", status_code=200, request_max_body_size=api.MAX_TABLE_BYTES)
async def import_metadata(
    request: Request[Any, Any, Any],
    gateway: Gateway,
    folder: str | None = None,
    encoding: str = "",
) -> api.Imported:
    """Sets tags and metadata from a CSV body. Paths in it start at `folder`, a `file:` URI."""
    return await gateway.import_table(
        await request.body(), _path(folder) if folder else None, encoding
    )


@get("/v1/paths")
async def id_at(gateway: Gateway, uri: str) -> dict[str, str]:
    """The `id` of the object at an indexed path, given as a `file:` URI."""
    return {"id": await gateway.id_at(_path(uri))}


@post("/v1/paths/forget", status_code=204)
async def forget_paths(gateway: Gateway, data: api.Paths) -> None:
    """Drops files and folders from the library and from later scans, never from the disk."""
    await gateway.forget(*map(_path, data.paths))


@post("/v1/sources", status_code=204)
async def index(request: Request[Any, Any, Any], gateway: Gateway, data: api.IndexRequest) -> None:
    """Rescans sources, or all. Only a command with access to the library's folder may add one."""
    roots = [_path(uri) for uri in data.paths]
    if not _is_owner(request):
        known = await gateway.catalogue.read(paths.source_paths)
        if strangers := [root for root in roots if os.fsencode(root) not in known]:
            raise Forbidden(
                f"{shown(strangers[0])} is not one of this server's sources. Upload the files, "
                "or run `suchlike index` on the server with its library."
            )
    await gateway.index(*roots, profile=data.profile, categories=data.categories)


@get("/v1/owner", status_code=204, include_in_schema=False)
async def owner(request: Request[Any, Any, Any]) -> None:
    if not _is_owner(request):
        raise Forbidden("That key belongs to another library.")


def _is_owner(request: Request[Any, Any, Any]) -> bool:
    return bears(request.headers.get("authorization", ""), request.app.state.owner_key)


def _path(uri: str) -> Path:
    path = unquote_to_bytes(uri.removeprefix("file://"))
    if not uri.startswith("file:///") or b"\0" in path:
        raise BadRequest("Give a path as an absolute URI, such as file:///photos/a.jpg.")
    return Path(os.fsdecode(path))


ROUTES = [status, categories, train, tags, import_metadata, id_at, forget_paths, index, owner]
