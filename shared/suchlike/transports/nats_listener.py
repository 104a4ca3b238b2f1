"""A service's end of the NATS transport: it answers requests, and pulls jobs when it has room."""

import asyncio
import logging
import time
from collections.abc import Coroutine
from contextlib import nullcontext, suppress
from typing import Any

import nats.errors
import nats.js.errors
from nats.aio.msg import Msg
from nats.aio.subscription import Subscription
from nats.js import JetStreamContext, api

from suchlike.errors import Unreadable
from suchlike.messages import encode_error
from suchlike.settings import Settings
from suchlike.transports import MAX_ATTEMPTS, POISON
from suchlike.transports.nats_link import (
    HANDED_BACK,
    HEARTBEAT_SECONDS,
    JOBS,
    REPLY_HEADER,
    SILENCE_SECONDS,
    STREAM,
    WANTED,
    Link,
    subject,
)
from suchlike.transports.responder import Responder

PULL_SECONDS = 1
MOST_PULLING_PROCESSES = 10_000

log = logging.getLogger(__name__)


class Listener:
    def __init__(self, settings: Settings, responder: Responder) -> None:
        self._link, self._responder = Link(settings), responder
        self._client = self._link.client
        self._places = asyncio.Semaphore(settings.worker_count)
        self._redelivered = asyncio.Lock()
        self._subscriptions: list[Subscription] = []
        self._tasks: set[asyncio.Task[None]] = set()
        self._draining = False

    @property
    def ready(self) -> bool:
        return self._client.is_connected and not self._draining

    async def start(self) -> None:
        async def spawn(message: Msg) -> None:
            # A subscription runs one callback at a time.
            self._spawn(self._answer(message))

        await self._link.connected(None)
        jobs = None
        try:
            jobs = await self._open_queue()
        except nats.js.errors.ServiceUnavailableError:
            log.warning("NATS runs without JetStream (--jetstream), so there is no work queue.")
        for kind in self._responder.kinds:
            name = subject(self._responder.service, kind)
            self._subscriptions.append(await self._client.subscribe(name, "services", spawn))
        # The first ping can overtake the buffered subscriptions; the second cannot.
        await self._client.flush()
        await self._client.flush()
        if jobs:
            self._spawn(self._pull(jobs))

    async def drain(self) -> None:
        """Takes nothing new, and returns when all that was taken is answered."""
        self._draining = True
        if self._client.is_connected:
            with suppress(nats.errors.Error):
                await asyncio.gather(*(one.drain() for one in self._subscriptions))  # type: ignore[no-untyped-call]
        while self._tasks:
            await asyncio.wait(self._tasks)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._link.close()

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)
        return task

    async def _answer(self, request: Msg) -> None:
        async def beat() -> None:
            with suppress(nats.errors.Error):
                while True:
                    await asyncio.sleep(HEARTBEAT_SECONDS)
                    await self._client.publish(request.reply)

        heartbeat = asyncio.create_task(beat())
        try:
            reply = await self._responder.answer(request.data, self._client.max_payload)
            with suppress(nats.errors.Error):  # The caller has noticed the broken connection too.
                await self._client.publish(request.reply, reply)
        finally:
            heartbeat.cancel()

    async def _open_queue(self) -> JetStreamContext.PullSubscription:
        service, streams = self._responder.service, self._client.jetstream()
        try:
            await streams.stream_info(STREAM)
        except nats.js.errors.NotFoundError:
            retention = api.RetentionPolicy.WORK_QUEUE
            await streams.add_stream(name=STREAM, subjects=[f"{JOBS}*"], retention=retention)
        # Deliveries are limited in `_work_on`: past `max_deliver`, nobody would report the job.
        limits = api.ConsumerConfig(
            ack_wait=SILENCE_SECONDS, max_ack_pending=-1, max_waiting=MOST_PULLING_PROCESSES
        )
        return await streams.pull_subscribe(JOBS + service, service, STREAM, limits)

    async def _pull(self, jobs: JetStreamContext.PullSubscription) -> None:
        opened_at = self._client.stats["reconnects"]
        while not self._draining:
            async with self._places:
                pass  # Only this loop takes places, so one stays free.
            try:
                if opened_at != (reconnections := self._client.stats["reconnects"]):
                    # The server may have come back without its disk.
                    stale, jobs, opened_at = jobs, await self._open_queue(), reconnections
                    await stale.unsubscribe()
                for job in [] if self._draining else await jobs.fetch(1, PULL_SECONDS):
                    await self._places.acquire()
                    self._spawn(self._take(job)).add_done_callback(lambda _: self._places.release())
            except TimeoutError:
                continue
            except nats.errors.Error:
                opened_at = -1
                await asyncio.sleep(PULL_SECONDS)

    async def _take(self, job: Msg) -> None:
        caller = f"{(job.headers or {}).get(REPLY_HEADER)}.{job.metadata.num_delivered}"
        with suppress(nats.errors.Error):  # Unacknowledged, the job comes again.
            try:
                await self._work_on(job, caller)
            except asyncio.CancelledError:
                # One more delivery would count against the file, as if it had killed this process.
                await self._client.publish(caller, HANDED_BACK)
                await job.ack()
                raise
            await job.ack()

    async def _work_on(self, job: Msg, caller: str) -> None:
        delivery = job.metadata.num_delivered
        if delivery > MAX_ATTEMPTS:
            await self._tell(job, caller, encode_error(Unreadable(POISON)))
            return
        if not await self._tell(job, caller, b"", begun=False):
            return
        work = asyncio.create_task(self._extract(job.data, alone=delivery > 1))
        try:
            while not (await asyncio.wait([work], timeout=HEARTBEAT_SECONDS))[0]:
                if not await self._tell(job, caller, b""):
                    return
            await self._tell(job, caller, work.result())
        finally:
            work.cancel()

    async def _extract(self, request: bytes, alone: bool) -> bytes:
        """Jobs that died together run apart, so that only the file at fault is blamed."""
        async with self._redelivered if alone else nullcontext():
            return await self._responder.answer(request, self._client.max_payload)

    async def _tell(self, job: Msg, caller: str, content: bytes, begun: bool = True) -> bool:
        """Whether the caller heard it, and still wants this delivery's reply."""
        deadline = time.monotonic() + SILENCE_SECONDS
        while True:
            await job.in_progress()
            try:
                verdict = await self._client.request(caller, content, HEARTBEAT_SECONDS)
                return verdict.data == WANTED
            except nats.errors.Error as error:
                # A dead gateway may have left many jobs, so only one that was begun waits for it.
                is_gone = isinstance(error, nats.errors.NoRespondersError) and not begun
                if is_gone or time.monotonic() > deadline:
                    return False
                await asyncio.sleep(HEARTBEAT_SECONDS / 4)
