"""Rescans folders when something in them changes, and now and then for what watching misses."""

import asyncio
import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import watchfiles

from suchlike.errors import SuchlikeError
from suchlike_gateway.catalogue.sql import folder_prefix
from suchlike_gateway.ingest.pipeline import Pipeline
from suchlike_gateway.ingest.spelling import canonical
from suchlike_gateway.ingest.walk import is_clutter

QUIET_MILLISECONDS = 500
"""A copy that is under way keeps raising events, and is left alone until they stop."""
MAX_WAIT_MILLISECONDS = 60_000
DRIVE_CHECK_SECONDS = 5
RESCAN_SECONDS = 600

log = logging.getLogger(__name__)


class Watcher:
    def __init__(self, pipeline: Pipeline, folders: Sequence[Path], library: Path) -> None:
        self._pipeline, self._roots = pipeline, list(map(canonical, folders))
        self._library = folder_prefix(canonical(library))
        self._dirty: set[bytes] = set()
        self._changed, self._stopping = asyncio.Event(), asyncio.Event()

    async def run(self) -> None:
        watching = asyncio.create_task(self._keep_watching())
        try:
            await self._pipeline.add(self._roots, "standard", ())
            while True:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._changed.wait(), RESCAN_SECONDS)
                self._changed.clear()
                dirty, self._dirty = self._dirty, set()
                try:
                    await self._pipeline.rescan(dirty or self._roots, resume_postponed=not dirty)
                except SuchlikeError as error:
                    log.warning("%s", error)
        finally:
            self._stopping.set()  # Its thread would outwait a mere cancellation.
            watching.cancel()
            await asyncio.gather(watching, return_exceptions=True)

    async def _keep_watching(self) -> None:
        pause = 1.0
        while True:
            try:
                await self._watch()
                pause = 1.0
            except* (OSError, RuntimeError, ValueError) as errors:
                # Too many folders for the system, or an event for a name that is not UTF-8.
                log.warning("Watching failed and will start again: %s", errors.exceptions[0])
                await asyncio.sleep(pause)
                pause = min(2 * pause, RESCAN_SECONDS)
            self._dirty.update(self._roots)
            self._changed.set()

    async def _watch(self) -> None:
        """Returns when a folder has come, gone or been replaced."""
        identities = self._identities()
        if not identities:
            while not self._identities():
                await asyncio.sleep(DRIVE_CHECK_SECONDS)
            return
        async for changes in watchfiles.awatch(
            *map(os.fsdecode, identities),
            watch_filter=lambda _, path: bool(self._roots_of(path)),
            step=QUIET_MILLISECONDS,
            debounce=MAX_WAIT_MILLISECONDS,
            stop_event=self._stopping,
            rust_timeout=DRIVE_CHECK_SECONDS * 1000,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        ):
            paths = {os.fsencode(path) for _, path in changes}
            if self._identities() != identities or paths & identities.keys():
                return
            if changes:
                self._dirty.update(root for _, path in changes for root in self._roots_of(path))
                self._changed.set()

    def _identities(self) -> dict[bytes, tuple[int, int]]:
        identities = {}
        for root in self._roots:
            with suppress(OSError):
                status = os.stat(root)
                identities[root] = status.st_dev, status.st_ino
        return identities

    def _roots_of(self, changed: str) -> list[bytes]:
        """Those whose scan would look at the path."""
        path = folder_prefix(os.fsencode(changed))
        return [
            root
            for root in self._roots
            if path.startswith(folder_prefix(root))
            and not (path.startswith(self._library) and not root.startswith(self._library))
            and not any(map(is_clutter, path[len(root) :].split(os.sep.encode())))
        ]
