"""What a step asks of the services, and when it asks again."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import nullcontext

from suchlike import messages
from suchlike.errors import SuchlikeError, Unavailable
from suchlike.transports import Transport
from suchlike_gateway.catalogue import jobs, wants

RETRY_SECONDS = 5.0


class Calls:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._suspects = asyncio.Lock()
        self._prepared: dict[tuple[str, str], asyncio.Future[messages.Prepared]] = {}

    async def prepare(self, job: jobs.Job) -> dict[str, str]:
        """Asked once for all jobs, so that a model is downloaded once."""
        key = job.media_type, wants.canonical(job.features)
        if key not in self._prepared:
            call = self._transport.call(job.media_type, messages.Prepare(job.features))
            self._prepared[key] = asyncio.ensure_future(call)
        await asyncio.wait([preparing := self._prepared[key]])
        try:
            return preparing.result().unavailable
        except SuchlikeError as error:
            self._prepared.pop(key, None)
            raise Unavailable(str(error)) from error

    async def extract(
        self, job: jobs.Job, media: messages.MediaRef | None, is_ending: Callable[[], bool]
    ) -> messages.Extracted | None:
        """None if the step ends between the parts of a long file."""
        request = messages.Extract(job.number, media, job.features, job.fresh)
        # Jobs that died together run apart, so that only the file at fault is blamed.
        async with self._suspects if job.attempts else nullcontext():
            while not is_ending():
                reply = await self._transport.call_twice_if_crashed(job.media_type, request)
                if reply.finished:
                    return reply
                job.attempts = 0
        return None

    async def store(self, service: str, batch: Sequence[jobs.Job]) -> None:
        async def attempt() -> None:
            if replaced := [job.number for job in batch if job.replaces]:
                await self._transport.call(service, messages.Forget(replaced))
            await self._transport.call(
                service, messages.Store({j.number: j.features for j in batch})
            )

        try:
            await attempt()
        except Unavailable:
            # A restart of NATS or of one replica should not cost all these extractions.
            await asyncio.sleep(RETRY_SECONDS)
            await attempt()

    def prepare_anew(self) -> None:
        """A model that was missing may be there by now."""
        self._prepared = {key: reply for key, reply in self._prepared.items() if not reply.done()}

    def close(self) -> None:
        for preparing in self._prepared.values():
            preparing.cancel()
