"""Scans sources into the catalogue: whole, or only where something has changed."""

import asyncio
import os
import threading
from collections.abc import AsyncIterator, Callable, Collection, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import cache

from suchlike import api
from suchlike.errors import BadRequest, NotFound
from suchlike.messages import Manifest
from suchlike.user_files import shown
from suchlike_gateway.catalogue import jobs, paths, scans, wants
from suchlike_gateway.ingest.changes import scan_changes, with_accompanied
from suchlike_gateway.ingest.scan import Sidecars, scan_source
from suchlike_gateway.ingest.spelling import canonical
from suchlike_gateway.ingest.walk import Walk, names_in
from suchlike_gateway.parts import Parts

MOST_CHANGES = 5000
"""Past this, a scan of the whole source is no slower."""


class Intake:
    def __init__(self, parts: Parts, found_work: Callable[[], None]) -> None:
        self._catalogue, self._registry = parts.catalogue, parts.registry
        self._library, self._found_work = canonical(parts.settings.library), found_work
        self._paths_in_flux, self._closing = asyncio.Lock(), threading.Event()
        self.scans = 0

    async def add(
        self, roots: Sequence[bytes], profile: api.Profile, categories: Sequence[str]
    ) -> None:
        """Without roots, all the library's sources."""
        async with self._scanning():
            roots = roots or await self._catalogue.read(scans.unforgotten_sources)
            await self._registry.refresh()
            manifests = (await self._registry.offer()).manifests
            offered = sorted({name for one in manifests.values() for name in one.categories})
            if unknown := [name for name in categories if name not in offered]:
                raise BadRequest(
                    f"No category is named {unknown[0]}. There are: {', '.join(offered)}."
                )
            found = await self._scan(roots, _sidecars(manifests))
            wanted = wants.wanting(profile, categories)
            await self._catalogue.write(scans.record_scans, found, wanted, bool(categories))
            await self._catalogue.write(jobs.replan, manifests)

    async def rescan(self, changes: Mapping[bytes, Collection[bytes]]) -> None:
        """Takes the changed paths in each root. A root among its own paths is scanned whole."""
        async with self._scanning():
            manifests = (await self._registry.offer()).manifests
            sidecars, found, whole = _sidecars(manifests), [], []
            for root in changes.keys() & await self._catalogue.read(paths.source_paths):
                if scan := await self._scan_changes(root, changes[root], sidecars):
                    found.append(scan)
                else:
                    whole.append(root)
            found += await self._scan(sorted(whole), sidecars)
            await self._catalogue.write(scans.record_scans, found, "", False)
            if whole:
                await self._catalogue.write(jobs.replan, manifests)

    async def forget(self, spelt: Sequence[Sequence[bytes]]) -> list[int]:
        """Returns the objects that the files held."""
        async with self._paths_in_flux:
            return await self._catalogue.write(paths.forget_paths, spelt)

    def close(self) -> None:
        self._closing.set()

    @asynccontextmanager
    async def _scanning(self) -> AsyncIterator[None]:
        self.scans += 1
        try:
            async with self._paths_in_flux:
                yield
            self._found_work()
        finally:
            self.scans -= 1

    async def _scan(self, roots: Sequence[bytes], sidecars: Sidecars) -> list[scans.Scan]:
        listings, found = cache(names_in), []
        for root in dict.fromkeys(roots):
            known = await self._catalogue.read(scans.known_under, root)
            drives = await self._catalogue.read(scans.drives_under, root)
            if not known and not os.path.exists(root):
                if root in await self._catalogue.read(paths.source_paths):
                    continue
                raise NotFound(f"There is no file or folder {shown(root)}.")
            walk = Walk(root, self._library, known, self._closing, listings)
            found.append(await asyncio.to_thread(scan_source, walk, drives, sidecars))
        return found

    async def _scan_changes(
        self, root: bytes, changed: Collection[bytes], sidecars: Sidecars
    ) -> scans.Scan | None:
        if root in changed or len(changed) > MOST_CHANGES:
            return None
        listings = cache(names_in)
        places = await asyncio.to_thread(with_accompanied, changed, sidecars, listings)
        around = await self._catalogue.read(scans.around, root, places)
        walk = Walk(root, self._library, around.forgotten, self._closing, listings)
        return await asyncio.to_thread(scan_changes, walk, around, sidecars)


def _sidecars(manifests: Mapping[str, Manifest]) -> Sidecars:
    return {
        os.fsencode(suffix): tuple(map(os.fsencode, manifest.sidecar_suffixes))
        for manifest in manifests.values()
        for suffix in manifest.suffixes
        if manifest.sidecar_suffixes
    }
