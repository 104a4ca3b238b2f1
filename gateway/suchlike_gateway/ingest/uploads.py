"""Uploaded originals: the one thing in the blob store that nothing can make again."""

import asyncio
import os
from contextlib import suppress
from typing import IO

from suchlike import api, messages
from suchlike.blobs import scratch_key
from suchlike.errors import NotFound, Unreadable
from suchlike_gateway.catalogue import paths, surveys
from suchlike_gateway.identify import Identifier
from suchlike_gateway.ingest.survey import content_id
from suchlike_gateway.parts import Parts

UPLOADS, TRASH = "uploads/", "trash/"


async def take(parts: Parts, name: str, content: IO[bytes]) -> api.Upload:
    """Once this returns, both the blob and its record last."""
    name = os.path.basename(name.replace("\\", "/").replace("\0", ""))[-255:] or "upload"
    id = await content_id([content])
    size, blobs = content.tell(), parts.blobs
    content.seek(0)
    await asyncio.to_thread(blobs.require_room, size)
    await asyncio.to_thread(blobs.put, scratch := scratch_key(), content)
    try:
        manifests = (await parts.registry.offer()).manifests
        identifier = Identifier(parts.transport, parts.registry.names, manifests)
        request = messages.Identify(messages.MediaRef(blob=scratch, name=name))
        media_type, _ = await identifier.identify(request)
        if media_type is None:
            raise Unreadable(f"{name} is not an image, a sound, a video or a 3D model.")
        await asyncio.to_thread(blobs.move, scratch, UPLOADS + id)
    finally:
        await asyncio.to_thread(blobs.delete, scratch)
    await parts.catalogue.write(surveys.record_upload, id, media_type, name, UPLOADS + id, size)
    if not await asyncio.to_thread(blobs.exists, UPLOADS + id):
        await _move(parts, TRASH + id, UPLOADS + id)
    return api.Upload(id, name, media_type)


async def discard(parts: Parts, key: str) -> None:
    """The same content may be arriving just now. Whichever of the two ends last brings it back."""
    trash = TRASH + key.removeprefix(UPLOADS)
    await _move(parts, key, trash)
    if await parts.catalogue.read(paths.holds_upload, key):
        await _move(parts, trash, key)


async def _move(parts: Parts, key: str, new_key: str) -> None:
    with suppress(NotFound):
        await asyncio.to_thread(parts.blobs.move, key, new_key)
