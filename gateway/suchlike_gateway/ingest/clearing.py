"""Forgetting, and clearing up after objects that no file holds any more."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from suchlike import messages
from suchlike.blobs import object_key
from suchlike.errors import SuchlikeError
from suchlike_gateway.catalogue import erasure, paths
from suchlike_gateway.ingest import uploads
from suchlike_gateway.parts import Parts


class Clearing:
    def __init__(self, parts: Parts) -> None:
        self._parts, self._catalogue = parts, parts.catalogue
        self._lock = asyncio.Lock()
        self.due = True

    async def forget(self, number: int) -> None:
        files = await self._catalogue.read(paths.files_of, number)
        await self._catalogue.write(paths.forget, number)
        for blob in {file.blob for file, _ in files if file.blob}:
            await uploads.discard(self._parts, blob)
        await self.clear_up([number])

    async def clear_up(self, numbers: Sequence[int] | None = None) -> None:
        """Erases objects that no file holds, and collections that no object uses."""
        async with self._lock:
            self.due = numbers is not None
            doomed = defaultdict(list)
            for number, media_type in await self._catalogue.write(erasure.condemn, numbers):
                doomed[media_type].append(number)
            for service, theirs in doomed.items():
                try:
                    await self._erase(service, theirs)
                except SuchlikeError:
                    self.due = True
            if numbers is None:
                await self._drop_unused_collections()

    async def _erase(self, service: str, numbers: list[int]) -> None:
        """The blobs go first, which makes room on a full disk."""
        for key in (object_key(kind, n) for n in numbers for kind in ("features", "previews")):
            await asyncio.to_thread(self._parts.blobs.delete, key)
        await self._parts.transport.call(service, messages.Forget(numbers))
        await self._catalogue.write(erasure.erase, numbers)

    async def _drop_unused_collections(self) -> None:
        """Only between steps, when no collection is being filled for the first time."""
        for service, keep in (await self._catalogue.read(erasure.shrunk_holdings)).items():
            with suppress(SuchlikeError):
                await self._parts.transport.call(service, messages.Forget([], keep))
                await self._catalogue.write(erasure.keep_holdings, service, keep)
