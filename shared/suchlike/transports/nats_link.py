"""What both ends of the NATS transport share: the connection, the subjects and the timing."""

import asyncio
import logging
from collections.abc import Callable
from typing import Any

import nats.errors
from nats.aio.client import Client

from suchlike.errors import Unavailable
from suchlike.messages import Request
from suchlike.settings import Settings

HEARTBEAT_SECONDS = 2
SILENCE_SECONDS = 10
"""After this, either end takes the other for dead. It is well within a job's lease."""
STREAM, JOBS = "SUCHLIKE_JOBS", "suchlike-jobs."
REPLY_HEADER = "Suchlike-Reply"
WANTED, UNWANTED = b"+", b"-"
HANDED_BACK = b"<"
"""In place of a reply, from a replica that was told to stop: the job is to be queued anew."""

log = logging.getLogger(__name__)


def subject(service: str, kind: type[Request[Any]]) -> str:
    return f"suchlike.{service}.{kind.verb()}"


class Link:
    """A connection that is made on first use, and made again for as long as it takes."""

    def __init__(self, settings: Settings, on_loss: Callable[[], None] = lambda: None) -> None:
        self.client = Client()
        self._servers, self._on_loss = str(settings.nats_url).split(","), on_loss
        self._connecting: asyncio.Task[None] | None = None
        self._up = asyncio.Event()
        self._last_error = ""

    async def connected(self, timeout: float | None) -> Client:
        if not self._up.is_set():
            self._connecting = self._connecting or asyncio.create_task(self._connect())
            try:
                async with asyncio.timeout(timeout):
                    await asyncio.wait([self._connecting])
                    self._connecting.result()
                    await self._up.wait()
            except (TimeoutError, nats.errors.Error) as error:
                raise Unavailable(f"Cannot reach NATS: {self._last_error or error}") from None
        return self.client

    async def close(self) -> None:
        if self._connecting and not self._connecting.cancel():
            await self.client.close()

    async def _connect(self) -> None:
        await self.client.connect(
            self._servers,
            error_cb=self._report,
            disconnected_cb=self._lost,
            reconnected_cb=self._regained,
            max_reconnect_attempts=-1,
            reconnect_time_wait=1,
            ping_interval=SILENCE_SECONDS,
        )
        self._up.set()

    async def _lost(self) -> None:
        self._up.clear()
        self._on_loss()

    async def _regained(self) -> None:
        self._last_error = ""
        self._up.set()

    async def _report(self, error: Exception) -> None:
        if str(error) != self._last_error:
            log.warning("NATS: %s", error)
        self._last_error = str(error)
