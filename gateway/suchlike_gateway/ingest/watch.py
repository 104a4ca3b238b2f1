"""Follows changes in folders, and now and then rescans them whole for what watching misses."""

import asyncio
import logging
import os
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import watchfiles

from suchlike.errors import SuchlikeError, Unavailable
from suchlike_gateway.catalogue.sql import folder_prefix
from suchlike_gateway.ingest.pipeline import Pipeline
from suchlike_gateway.ingest.spelling import canonical
from suchlike_gateway.ingest.walk import is_clutter

QUIET_SECONDS = 0.7
"""A copy that is under way keeps raising events, and is left alone until they stop."""
BATCH_MILLISECONDS = 200
DRIVE_CHECK_SECONDS = 5
RESCAN_SECONDS, RETRY_SECONDS = 600, 10

log = logging.getLogger(__name__)


class Watcher:
    def __init__(self, pipeline: Pipeline, folders: Sequence[Path], library: Path) -> None:
        self._intake, self._roots = pipeline.intake, list(map(canonical, folders))
        self._library = folder_prefix(canonical(library))
        self._dirty: dict[bytes, float] = {}
        """Changed paths, each with the time at which to look at it."""
        self._changed, self._stopping = asyncio.Event(), asyncio.Event()

    async def run(self) -> None:
        watching = asyncio.create_task(self._keep_watching())
        try:
            await self._add()
            while True:
                await self._rescan(await self._due())
        finally:
            self._stopping.set()  # Its thread would outwait a mere cancellation.
            watching.cancel()
            await asyncio.gather(watching, return_exceptions=True)

    async def _add(self) -> None:
        """On a full disk the server still serves what it has."""
        while True:
            try:
                await self._intake.add(self._roots, "standard", ())
                return self._note(self._roots, RESCAN_SECONDS)
            except Unavailable as error:
                log.warning("%s", error)
                await asyncio.sleep(RETRY_SECONDS)

    def _note(self, paths: Iterable[bytes], delay: float) -> None:
        """A path waits until it is quiet, but nothing puts off the scan of a whole root."""
        due = time.monotonic() + delay
        for path in paths:
            self._dirty[path] = min(due, self._dirty.get(path, due)) if path in self._roots else due
        self._changed.set()

    async def _due(self) -> list[bytes]:
        while (wait := min(self._dirty.values()) - time.monotonic()) > 0:
            self._changed.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), wait)
        # The two halves of a move may have come in successive batches.
        soon = time.monotonic() + BATCH_MILLISECONDS / 1000
        due = [path for path, when in self._dirty.items() if when <= soon]
        for path in due:
            del self._dirty[path]
        self._note(self._roots, RESCAN_SECONDS)
        return due

    async def _rescan(self, paths: list[bytes]) -> None:
        changes = defaultdict(set)
        for path in paths:
            for root in self._roots_of(path):
                changes[root].add(path)
        try:
            await self._intake.rescan(changes)
        except SuchlikeError as error:
            log.warning("%s", error)
            self._note(changes, RETRY_SECONDS)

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
            self._note(self._roots, 0)

    async def _watch(self) -> None:
        """Returns when a folder has come, gone or been replaced."""
        identities = self._identities()
        if not identities:
            while not self._identities():
                await asyncio.sleep(DRIVE_CHECK_SECONDS)
            return
        async for changes in watchfiles.awatch(
            *map(os.fsdecode, identities),
            watch_filter=lambda _, path: bool(self._roots_of(os.fsencode(path))),
            debounce=BATCH_MILLISECONDS,
            stop_event=self._stopping,
            rust_timeout=DRIVE_CHECK_SECONDS * 1000,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        ):
            paths = {os.fsencode(path) for _, path in changes}
            if self._identities() != identities or paths & identities.keys():
                return
            self._note(paths, QUIET_SECONDS)

    def _identities(self) -> dict[bytes, tuple[int, int]]:
        identities = {}
        for root in self._roots:
            with suppress(OSError):
                status = os.stat(root)
                identities[root] = status.st_dev, status.st_ino
        return identities

    def _roots_of(self, changed: bytes) -> list[bytes]:
        """Those whose scan would look at the path."""
        path = folder_prefix(changed)
        return [
            root
            for root in self._roots
            if path.startswith(folder_prefix(root))
            and not (path.startswith(self._library) and not root.startswith(self._library))
            and not any(map(is_clutter, path[len(root) :].split(os.sep.encode())))
        ]
