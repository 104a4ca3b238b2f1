"""The gateway's end of the NATS transport.

A verb is a request on `suchlike.SERVICE.VERB`, and `extract` is a job on a JetStream work queue.
A service sends an empty message now and then while it works, so that a long job can be told from
a dead service. A job's messages come to `INBOX.CALL.DELIVERY`, and each is told whether it is
still wanted. That stops the worker of a job that was abandoned, or delivered again.
"""

import asyncio
import itertools
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import nats.errors
import nats.js.errors
from nats.aio.client import Client
from nats.aio.msg import Msg

from suchlike.errors import Unavailable
from suchlike.messages import Extract, GetManifest, Request, encode
from suchlike.settings import Settings
from suchlike.transports import Interrupted, Transport
from suchlike.transports.nats_link import (
    HANDED_BACK,
    JOBS,
    REPLY_HEADER,
    SILENCE_SECONDS,
    STREAM,
    UNWANTED,
    WANTED,
    Link,
    subject,
)
from suchlike.transports.parcels import Parcels

CONNECT_SECONDS = 3
FEWEST_WAITING = 2


@dataclass
class _Call:
    service: str
    messages: asyncio.Queue[Msg | None] = field(default_factory=asyncio.Queue)
    """None says that the connection broke."""
    delivery: int = 0
    """Of a job, counted from 1 once a worker has taken it."""


class NatsTransport(Transport):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._link, self._parcels = Link(settings, self._disconnected), Parcels(settings)
        self._inbox = ""
        self._numbers = itertools.count()
        self._calls: dict[str, _Call] = {}
        self._has_queue = True

    def room(self, service: str, under_way: Counter[str]) -> int:
        """Some jobs always wait in the queue, so that a worker which joins finds work."""
        if not self._has_queue:
            return super().room(service, under_way)
        taken = sum(call.delivery > 0 for call in self._calls.values() if call.service == service)
        return taken + max(FEWEST_WAITING, taken // 2) - under_way[service]

    async def exchange(self, service: str, kind: type[Request[Any]], wire: bytes) -> bytes:
        client = await self._link.connected(CONNECT_SECONDS)
        number = str(next(self._numbers))
        self._calls[number] = call = _Call(service)
        try:
            if not self._inbox:
                self._inbox = client.new_inbox()
                await client.subscribe(f"{self._inbox}.>", cb=self._receive)
            address = f"{self._inbox}.{number}"
            if kind is Extract and (sequence := await self._enqueue(client, call, wire, address)):
                reply = await self._job_reply(client, call, sequence)
            else:
                parcel = await self._parcels.wrap(wire, client.max_payload)
                await client.publish(subject(service, kind), parcel, address)
                reply = await self._reply(call)
        except (nats.errors.Error, TimeoutError) as error:
            raise Unavailable(f"The {service} service did not answer ({error!r}).") from error
        finally:
            del self._calls[number]
        if reply == HANDED_BACK:
            return await self.exchange(service, kind, wire)
        return await self._parcels.unwrap(reply)

    async def check(self) -> None:
        await self._link.connected(CONNECT_SECONDS)

    async def close(self) -> None:
        await self._link.close()

    async def _reply(self, call: _Call) -> bytes:
        while True:
            async with asyncio.timeout(SILENCE_SECONDS):
                message = await call.messages.get()
            if message is None:
                raise Unavailable("The connection to NATS broke.")
            if message.data:
                return message.data
            if message.headers:  # The server's status.
                raise Unavailable(f"No {call.service} service is listening on NATS.")

    async def _enqueue(self, client: Client, call: _Call, wire: bytes, address: str) -> int | None:
        """The job's place in the stream. A server without JetStream takes it as a request."""
        try:
            stored = await client.jetstream().publish(
                JOBS + call.service, wire, SILENCE_SECONDS, headers={REPLY_HEADER: address}
            )
        except nats.js.errors.NoStreamResponseError:
            stored = None
        self._has_queue = stored is not None
        return stored.seq if stored else None

    async def _job_reply(self, client: Client, call: _Call, sequence: int) -> bytes:
        """Outlasts a broken connection, since the worker repeats its reply until it is heard."""
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(SILENCE_SECONDS):
                    message = await call.messages.get()
                if message and message.data:
                    return message.data
                continue
            await self._link.connected(CONNECT_SECONDS)
            try:
                await client.jetstream().get_msg(STREAM, sequence)
                ping = subject(call.service, GetManifest), encode(GetManifest())
                await client.request(*ping, timeout=SILENCE_SECONDS)
            except (nats.js.errors.NotFoundError, nats.errors.NoRespondersError) as error:
                if not call.messages.empty():
                    continue
                if isinstance(error, nats.js.errors.NotFoundError):
                    raise Unavailable("The work queue lost a job.") from None
                fault = Interrupted if call.delivery else Unavailable
                raise fault(f"No {call.service} service is listening on NATS.") from None

    async def _receive(self, message: Msg) -> None:
        number, _, counted = message.subject[len(self._inbox) + 1 :].partition(".")
        call, delivery, verdict = self._calls.get(number), int(counted or 0), UNWANTED
        if call and delivery >= call.delivery:
            call.delivery, verdict = delivery, WANTED
            call.messages.put_nowait(message)
        if message.reply:
            await message.respond(verdict)

    def _disconnected(self) -> None:
        for call in self._calls.values():
            call.messages.put_nowait(None)
