"""Rescans folders when something in them changes, and now and then for what watching misses."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import watchfiles

from suchlike.errors import SuchlikeError
from suchlike.library import Library

QUIET_MILLISECONDS = 1000
"""A copy that is under way keeps raising events, and is left alone until they stop."""
MAX_WAIT_MILLISECONDS = 60_000
RESCAN_SECONDS = 600

log = logging.getLogger(__name__)


async def keep_indexed(library: Library, folders: Sequence[Path], own_folder: Path) -> None:
    changed = asyncio.Event()

    async def watch() -> None:
        own = own_folder.resolve()
        try:
            async for _ in watchfiles.awatch(
                *(folder.resolve() for folder in folders if folder.exists()),
                watch_filter=lambda _, path: not Path(path).is_relative_to(own),
                step=QUIET_MILLISECONDS,
                debounce=MAX_WAIT_MILLISECONDS,
                ignore_permission_denied=True,
            ):
                changed.set()
        except (OSError, RuntimeError, ValueError) as error:
            log.warning("Cannot watch for changes (%s); rescanning now and then instead.", error)

    watching = asyncio.create_task(watch())
    try:
        await library.index(*folders)
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(changed.wait(), RESCAN_SECONDS)
            changed.clear()
            try:
                await library.index(*folders)
            except SuchlikeError as error:
                log.warning("%s", error)
    finally:
        watching.cancel()
        await asyncio.gather(watching, return_exceptions=True)
