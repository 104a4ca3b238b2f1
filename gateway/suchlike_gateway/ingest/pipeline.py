"""The loop that keeps a step running while there is work, and the ways in and out of it."""

import asyncio
import logging
import math
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import IO

from suchlike import api
from suchlike.blobs import SCRATCH_LIFE
from suchlike.errors import SuchlikeError
from suchlike_gateway import classes, maintenance
from suchlike_gateway.catalogue import jobs
from suchlike_gateway.ingest import uploads
from suchlike_gateway.ingest.calls import RETRY_SECONDS
from suchlike_gateway.ingest.clearing import Clearing
from suchlike_gateway.ingest.intake import Intake
from suchlike_gateway.ingest.step import Step
from suchlike_gateway.parts import Parts

log = logging.getLogger(__name__)


class Pipeline:
    def __init__(self, parts: Parts) -> None:
        self._parts, self._catalogue = parts, parts.catalogue
        self._transport, self._registry = parts.transport, parts.registry
        self.intake, self.clearing = Intake(parts, self.wake), Clearing(parts)
        self.maintaining = asyncio.Lock()
        """Held by a check or a rebuild."""
        self._loop: asyncio.Task[None] | None = None
        self._step: Step | None = None
        self._woken = asyncio.Event()
        self._advancing = False
        self._next_sweep = time.monotonic()
        self.stalled: str | None = None
        self.scheduled = False
        """No loop runs, since the host freezes between requests. A scheduler calls `step`."""
        self.draining = False

    async def upload(self, name: str, content: IO[bytes]) -> api.Upload:
        upload = await uploads.take(self._parts, name, content)
        self.wake()
        return upload

    async def forget_paths(self, spelt: Sequence[Sequence[bytes]]) -> None:
        await self.clearing.clear_up(await self.intake.forget(spelt))

    def wake(self) -> None:
        """Starts the loop if need be, and has it look for work."""
        self.stalled, self.clearing.due = None, True
        if self._step:
            self._step.notice_new_work()
        if not self.scheduled:
            self._woken.set()
            self._loop = self._loop or asyncio.create_task(self._run())

    async def step(self, seconds: float) -> None:
        """One turn of the loop, unless the scheduler's last call is still at it."""
        if self._advancing:
            return
        self._advancing = self.clearing.due = True
        try:
            await self._registry.refresh()
            await self.advance(seconds)
        finally:
            self._advancing = False

    async def drain(self) -> None:
        """Starts no more jobs, and returns when those under way are committed."""
        self.draining = True
        self._woken.set()
        if self._step:
            self._step.wind_down()
        if self._loop:
            await self._loop

    async def advance(self, seconds: float = math.inf) -> None:
        """Does all the pending work that can be done now, and be started within `seconds`."""
        manifests = (await self._registry.offer()).manifests
        self._step = step = Step(self._catalogue, self._transport, self._registry.names, manifests)
        try:
            await step.run(0 if self.draining else seconds)
        finally:
            self._step = None
        if step.obstacles:
            await self._registry.refresh()
        if not self._woken.is_set():
            self.stalled = " ".join(sorted(set(step.obstacles.values()))) or None
        if self.clearing.due or step.progressed:
            await self.clearing.clear_up()
            if not await classes.enrich(self._parts):
                self.clearing.due = True
        if time.monotonic() >= self._next_sweep:
            self._next_sweep = time.monotonic() + SCRATCH_LIFE.total_seconds()
            await asyncio.to_thread(self._parts.blobs.sweep_scratch)
        await maintenance.resume(self._parts, self)

    @property
    def busy(self) -> bool:
        return self._advancing or self._woken.is_set()

    async def close(self) -> None:
        self.intake.close()
        if self._loop:
            self._loop.cancel()
            await asyncio.gather(self._loop, return_exceptions=True)

    async def _run(self) -> None:
        while not self.draining:
            self._woken.clear()
            self._advancing = True
            try:
                if self._catalogue.embedded:
                    # This process owns the library, so any lease between steps is a dead one's.
                    await self._catalogue.write(jobs.release_all, None)
                await self.advance()
            except Exception as error:
                cause = error.exceptions[0] if isinstance(error, ExceptionGroup) else error
                if str(cause) != self.stalled:
                    unforeseen = not isinstance(cause, SuchlikeError)
                    log.error("Ingest stopped: %s", cause, exc_info=unforeseen)
                self.stalled = str(cause)
            self._advancing = False
            with suppress(TimeoutError):
                await asyncio.wait_for(self._woken.wait(), RETRY_SECONDS)
