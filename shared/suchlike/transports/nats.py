"""The NATS transport: request and reply on `suchlike.SERVICE.VERB`, in queue groups.

A service sends an empty message now and then while it works, so that a long job can be told from
a dead service. A message too large for NATS goes through the blob store.
"""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import nats.errors
from nats.aio.client import Client
from nats.aio.msg import Msg

from suchlike.blobs import SCRATCH, Blobs, scratch_key
from suchlike.errors import BadRequest, SuchlikeError, Unavailable
from suchlike.messages import Request, encode_error
from suchlike.settings import Settings
from suchlike.transports import Transport
from suchlike.transports.responder import Responder

HEARTBEAT_SECONDS = 2
SILENCE_SECONDS = 10
CONNECT_SECONDS = 3
INLINE, IN_BLOB = b"=", b"@"

log = logging.getLogger(__name__)


class NatsTransport(Transport):
    def __init__(self, settings: Settings) -> None:
        self._link = _Link(settings)

    async def exchange(self, service: str, kind: type[Request[Any]], wire: bytes) -> bytes:
        client = await self._link.connected(CONNECT_SECONDS)
        try:
            inbox = await client.subscribe(client.new_inbox())
            try:
                await self._link.send(_subject(service, kind), wire, reply=inbox.subject)
                while not (message := await inbox.next_msg(SILENCE_SECONDS)).data:
                    if message.headers:  # The server's status: no one listens.
                        raise Unavailable(f"No {service} service is listening on NATS.")
                return await self._link.content(message)
            finally:
                await inbox.unsubscribe()
        except nats.errors.Error as error:
            raise Unavailable(f"The {service} service did not answer ({error}).") from error

    async def close(self) -> None:
        await self._link.close()


@asynccontextmanager
async def listening(settings: Settings, responder: Responder) -> AsyncIterator[None]:
    link, tasks = _Link(settings), set[asyncio.Task[None]]()

    async def beat(inbox: str) -> None:
        with suppress(nats.errors.Error):
            while True:
                await asyncio.sleep(HEARTBEAT_SECONDS)
                await client.publish(inbox)

    async def answer(message: Msg) -> None:
        heartbeat = asyncio.create_task(beat(message.reply))
        try:
            await link.send(message.reply, await responder.answer(await link.content(message)))
        except SuchlikeError as error:
            await link.send(message.reply, encode_error(error))
        finally:
            heartbeat.cancel()

    async def spawn(message: Msg) -> None:
        # A subscription runs one callback at a time.
        tasks.add(task := asyncio.create_task(answer(message)))
        task.add_done_callback(tasks.discard)

    try:
        client = await link.connected(None)
        for kind in responder.kinds:
            await client.subscribe(_subject(responder.service, kind), queue="services", cb=spawn)
        # The first ping can overtake the buffered subscriptions; the second cannot.
        await client.flush()
        await client.flush()
        yield
    finally:
        for task in tasks:
            task.cancel()
        await link.close()


def _subject(service: str, kind: type[Request[Any]]) -> str:
    return f"suchlike.{service}.{kind.verb()}"


class _Link:
    """A connection that is made on first use, and made again for as long as it takes."""

    def __init__(self, settings: Settings) -> None:
        self._servers = str(settings.nats_url).split(",")
        self._blobs, self._client = Blobs(settings), Client()
        self._connecting: asyncio.Task[None] | None = None
        self._last_error = ""

    async def connected(self, timeout: float | None) -> Client:
        self._connecting = self._connecting or asyncio.create_task(
            self._client.connect(
                self._servers, self._report, max_reconnect_attempts=-1, reconnect_time_wait=1
            )
        )
        try:
            await asyncio.wait_for(asyncio.shield(self._connecting), timeout)
        except (TimeoutError, nats.errors.Error) as error:
            raise Unavailable(f"Cannot reach NATS: {self._last_error or error}") from None
        return self._client

    async def send(self, subject: str, wire: bytes, reply: str = "") -> None:
        if len(wire) < self._client.max_payload:
            await self._client.publish(subject, INLINE + wire, reply)
        else:
            await asyncio.to_thread(self._blobs.put, key := scratch_key(), wire)
            await self._client.publish(subject, IN_BLOB + key.encode(), reply)

    async def content(self, message: Msg) -> bytes:
        if not message.data.startswith(IN_BLOB):
            return message.data[1:]
        if not (key := message.data[1:].decode(errors="replace")).startswith(SCRATCH):
            raise BadRequest("A message may refer only to a scratch blob.")
        return await asyncio.to_thread(self._blobs.take, key)

    async def close(self) -> None:
        if self._connecting and not self._connecting.cancel():
            await self._client.close()

    async def _report(self, error: Exception) -> None:
        if str(error) != self._last_error:
            log.warning("NATS: %s", error)
        self._last_error = str(error)
