"""Indexing on a gateway that cannot read this machine's folders."""

import io
import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from suchlike.client import AsyncClient
from suchlike.errors import NotFound, Unreadable
from suchlike.user_files import absolute, self_contained, shown
from suchlike_gateway.cli import common
from suchlike_gateway.ingest.survey import content_id, is_plainly_no_medium
from suchlike_gateway.ingest.walk import Walk


async def upload_all(
    client: AsyncClient, paths: Sequence[str], own_library: bytes
) -> list[str] | None:
    """Uploads the media that the gateway lacks. Their ids, or None if a file could not be read."""
    problems: dict[bytes, str] = {}
    ids: list[str | None] = []
    for root in (os.fsencode(absolute(path)) for path in paths):
        if not os.path.exists(root):
            raise NotFound(f"There is no file or folder {shown(root)}.")
        for listing in Walk(root, own_library, {}, threading.Event(), unreadable=problems):
            for path in (os.path.join(listing.folder, name) for name in listing.names):
                try:
                    ids.append(await _upload(client, path))
                except OSError as error:
                    problems[path] = f"Cannot read the file: {error.strerror}."
    for path, reason in problems.items():
        common.note(f"Failed: {shown(path)}: {reason}")
    return None if problems else list(filter(None, ids))


async def _upload(client: AsyncClient, path: bytes) -> str | None:
    if is_plainly_no_medium(path):
        return None
    file = Path(os.fsdecode(path))
    whole = self_contained(file)
    with io.BytesIO(whole) if whole else file.open("rb") as content, suppress(NotFound):
        return (await client.object_by_id(await content_id([content]))).id
    try:
        upload = await client.upload(file)
    except Unreadable:  # No medium, which a scan skips quietly too.
        return None
    common.note(f"Uploaded {shown(path)}")
    return upload.id
