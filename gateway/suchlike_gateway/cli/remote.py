"""Indexing on a gateway that cannot read this machine's folders."""

import os
import threading
from collections.abc import Sequence
from contextlib import suppress

from suchlike.client import AsyncClient
from suchlike.errors import NotFound, Unreadable
from suchlike.library import shown
from suchlike_gateway.cli import common
from suchlike_gateway.ingest.survey import content_id, is_plainly_no_medium
from suchlike_gateway.ingest.walk import Walk


async def upload_all(client: AsyncClient, paths: Sequence[str], own_library: bytes) -> bool:
    """Uploads the media that the gateway lacks. False if some file or folder could not be read."""
    problems: dict[bytes, str] = {}
    for root in (os.fsencode(os.path.abspath(path)) for path in paths):
        if not os.path.exists(root):
            raise NotFound(f"There is no file or folder {shown(root)}.")
        for listing in Walk(root, own_library, {}, threading.Event(), unreadable=problems):
            for path in (os.path.join(listing.folder, name) for name in listing.names):
                try:
                    await _upload(client, path)
                except OSError as error:
                    problems[path] = f"Cannot read the file: {error.strerror}."
    for path, reason in problems.items():
        common.note(f"Failed: {shown(path)}: {reason}")
    return not problems


async def _upload(client: AsyncClient, path: bytes) -> None:
    if is_plainly_no_medium(path):
        return
    with open(path, "rb") as content, suppress(NotFound):
        await client.object_by_id(await content_id([content]))
        return
    with suppress(Unreadable):  # No medium, which a scan skips quietly too.
        await client.upload(os.fsdecode(path))
        common.note(f"Uploaded {shown(path)}")
