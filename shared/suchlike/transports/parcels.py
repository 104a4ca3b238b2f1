"""A message that is too large for its transport goes through the blob store."""

import asyncio
from functools import cached_property

from suchlike.blobs import SCRATCH, Blobs, scratch_key
from suchlike.errors import BadRequest
from suchlike.settings import Settings

IN_BLOB = b"@"
"""No message starts so, since each is a MessagePack map."""


class Parcels:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    @cached_property
    def _blobs(self) -> Blobs:
        return Blobs(self._settings)

    async def wrap(self, wire: bytes, limit: int) -> bytes:
        if len(wire) <= limit:
            return wire
        await asyncio.to_thread(self._blobs.put, key := scratch_key(), wire)
        return IN_BLOB + key.encode()

    async def unwrap(self, parcel: bytes) -> bytes:
        """Works once."""
        if not parcel.startswith(IN_BLOB):
            return parcel
        if not (key := parcel[1:].decode(errors="replace")).startswith(SCRATCH) or ".." in key:
            raise BadRequest("A message may refer only to a scratch blob.")
        return await asyncio.to_thread(self._blobs.take, key)
