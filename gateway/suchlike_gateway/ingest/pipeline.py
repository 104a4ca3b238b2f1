"""Takes sources and uploads in, keeps a step running while there is work, and clears up after."""

import asyncio
import logging
import os
import threading
from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from functools import cache
from typing import IO

from suchlike import api, messages
from suchlike.blobs import object_key, scratch_key
from suchlike.errors import BadRequest, NotFound, SuchlikeError, Unreadable
from suchlike.library import shown
from suchlike_gateway import classes
from suchlike_gateway.catalogue import jobs, paths, wants
from suchlike_gateway.identify import Identifier
from suchlike_gateway.ingest.scan import scan_source
from suchlike_gateway.ingest.spelling import canonical
from suchlike_gateway.ingest.step import RETRY_SECONDS, Step
from suchlike_gateway.ingest.survey import content_id
from suchlike_gateway.ingest.walk import Walk, names_in
from suchlike_gateway.parts import Parts

log = logging.getLogger(__name__)


class Pipeline:
    def __init__(self, parts: Parts) -> None:
        self._parts, self._settings, self._catalogue = parts, parts.settings, parts.catalogue
        self._blobs, self._transport, self._registry = parts.blobs, parts.transport, parts.registry
        self._loop: asyncio.Task[None] | None = None
        self._step: Step | None = None
        self._woken = asyncio.Event()
        self._paths_in_flux, self._clearing = asyncio.Lock(), asyncio.Lock()
        self._closing = threading.Event()
        self._untidy, self._advancing = True, False
        self.stalled: str | None = None
        self.scans = 0

    async def add(
        self, roots: Sequence[bytes], profile: api.Profile, categories: Sequence[str]
    ) -> None:
        async with self._scanning():
            await self._registry.refresh()
            manifests = (await self._registry.offer()).manifests
            offered = sorted({name for one in manifests.values() for name in one.categories})
            if unknown := [name for name in categories if name not in offered]:
                raise BadRequest(
                    f"No category is named {unknown[0]}. There are: {', '.join(offered)}."
                )
            scans = await self._scan(roots, manifests)
            wanted = wants.wanting(profile, categories)
            await self._catalogue.write(paths.record_scans, scans, wanted, bool(categories))
            await self._catalogue.write(jobs.replan, manifests)

    async def rescan(self, roots: Collection[bytes], resume_postponed: bool) -> None:
        """Follows changes in those of the roots that are still sources."""
        async with self._scanning():
            manifests = (await self._registry.offer()).manifests
            sources = await self._catalogue.read(paths.source_paths)
            scans = await self._scan([root for root in sources if root in roots], manifests)
            await self._catalogue.write(paths.record_scans, scans, "", False)
            if resume_postponed:
                await self._catalogue.write(jobs.replan, manifests)

    @asynccontextmanager
    async def _scanning(self) -> AsyncIterator[None]:
        self.scans += 1
        try:
            async with self._paths_in_flux:
                yield
            self.wake()
        finally:
            self.scans -= 1

    async def _scan(
        self, roots: Sequence[bytes], manifests: Mapping[str, messages.Manifest]
    ) -> list[paths.Scan]:
        sidecars = {
            os.fsencode(suffix): tuple(map(os.fsencode, manifest.sidecar_suffixes))
            for manifest in manifests.values()
            for suffix in manifest.suffixes
            if manifest.sidecar_suffixes
        }
        library, listings, scans = canonical(self._settings.library), cache(names_in), []
        for root in dict.fromkeys(roots):
            known = await self._catalogue.read(paths.known_under, root)
            drives = await self._catalogue.read(paths.drives_under, root)
            if not known and not os.path.exists(root):
                if root in await self._catalogue.read(paths.source_paths):
                    continue
                raise NotFound(f"There is no file or folder {shown(root)}.")
            walk = Walk(root, library, known, self._closing, listings)
            scans.append(await asyncio.to_thread(scan_source, walk, drives, sidecars))
        return scans

    async def upload(self, name: str, content: IO[bytes]) -> api.Upload:
        name = os.path.basename(name.replace("\\", "/").replace("\0", ""))[-255:] or "upload"
        id = await content_id([content])
        size = content.tell()
        content.seek(0)
        await asyncio.to_thread(self._blobs.put, scratch := scratch_key(), content)
        try:
            manifests = (await self._registry.offer()).manifests
            request = messages.Identify(messages.MediaRef(blob=scratch, name=name))
            identifier = Identifier(self._transport, self._registry.names, manifests)
            media_type, _ = await identifier.identify(request)
            if media_type is None:
                raise Unreadable(f"{name} is not an image, a sound, a video or a 3D model.")
            await asyncio.to_thread(self._blobs.move, scratch, blob := f"uploads/{id}")
        finally:
            await asyncio.to_thread(self._blobs.delete, scratch)
        await self._catalogue.write(paths.record_upload, id, media_type, name, blob, size)
        self.wake()
        return api.Upload(id, name, media_type)

    async def forget(self, number: int, id: str) -> None:
        files = await self._catalogue.read(paths.files_of, number)
        await self._catalogue.write(paths.forget, number)
        for blob in {file.blob for file, _ in files if file.blob}:
            await asyncio.to_thread(self._blobs.move, blob, f"trash/{id}")
        await self.clear_up([number])

    async def forget_paths(self, roots: Sequence[bytes]) -> None:
        async with self._paths_in_flux:
            await self.clear_up(await self._catalogue.write(paths.forget_paths, roots))

    def wake(self) -> None:
        """Starts the loop if need be, and has it look for work."""
        self.stalled, self._untidy = None, True
        self._woken.set()
        if self._step:
            self._step.notice_new_work()
        self._loop = self._loop or asyncio.create_task(self._run())

    async def advance(self) -> None:
        """Does all the pending work that can be done now."""
        manifests = (await self._registry.offer()).manifests
        names, workers = self._registry.names, self._settings.worker_count
        self._step = step = Step(self._catalogue, self._transport, names, manifests, workers)
        try:
            await step.run()
        finally:
            self._step = None
        if step.obstacles:
            await self._registry.refresh()
        if not self._woken.is_set():
            self.stalled = " ".join(sorted(set(step.obstacles.values()))) or None
        if self._untidy or step.progressed:
            await self.clear_up()
            await classes.enrich(self._parts)

    async def clear_up(self, numbers: Sequence[int] | None = None) -> None:
        """Erases objects that no file holds, and collections that no object uses."""
        async with self._clearing:
            self._untidy = numbers is not None
            doomed = defaultdict(list)
            for number, media_type in await self._catalogue.write(jobs.condemn, numbers):
                doomed[media_type].append(number)
            for service, theirs in doomed.items():
                try:
                    await self._transport.call(service, messages.Forget(theirs))
                except SuchlikeError:
                    self._untidy = True
                    continue
                for key in (
                    object_key(kind, n) for n in theirs for kind in ("features", "previews")
                ):
                    await asyncio.to_thread(self._blobs.delete, key)
                await self._catalogue.write(jobs.erase, theirs)
            if numbers is None:
                await self._drop_unused_collections()

    async def _drop_unused_collections(self) -> None:
        """Only between steps, when no collection is being filled for the first time."""
        for service, keep in (await self._catalogue.read(jobs.shrunk_holdings)).items():
            with suppress(SuchlikeError):
                await self._transport.call(service, messages.Forget([], keep))
                await self._catalogue.write(jobs.keep_holdings, service, keep)

    @property
    def busy(self) -> bool:
        return self._advancing or self._woken.is_set()

    async def close(self) -> None:
        self._closing.set()
        if self._loop:
            self._loop.cancel()
            await asyncio.gather(self._loop, return_exceptions=True)

    async def _run(self) -> None:
        swept = False
        while True:
            self._woken.clear()
            self._advancing = True
            try:
                if self._catalogue.embedded:
                    # This process owns the library, so any lease between steps is a dead one's.
                    await self._catalogue.write(jobs.release_all, None)
                await self.advance()
                if not swept:
                    swept = True
                    await asyncio.to_thread(self._blobs.sweep_scratch)
            except Exception as error:
                cause = error.exceptions[0] if isinstance(error, ExceptionGroup) else error
                log.error(
                    "Ingest stopped: %s", cause, exc_info=not isinstance(cause, SuchlikeError)
                )
                self.stalled = str(cause)
            self._advancing = False
            with suppress(TimeoutError):
                await asyncio.wait_for(self._woken.wait(), RETRY_SECONDS)
