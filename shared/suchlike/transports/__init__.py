"""How the gateway reaches services: worker processes, NATS or HTTP, behind one interface."""

import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable
from importlib.metadata import entry_points
from typing import Any, cast

from suchlike.errors import Crashed, SuchlikeError, Unavailable
from suchlike.messages import Reply, Request, decode_reply, encode
from suchlike.settings import Settings
from suchlike.tracing import request_id

ENTRY_POINTS = "suchlike.services"
PRECEDENCE = ("image", "audio", "video", "model3d")
"""Of two services that can do a job, the earlier is asked: video borrows from those before it."""
CONTENT_TYPE = "application/vnd.msgpack"
MAX_ATTEMPTS = 3
POISON = f"The service died {MAX_ATTEMPTS} times while it was reading this file."

Observer = Callable[[str, str, float, Reply | SuchlikeError], None]
"""Hears of each call: the service, the verb, the seconds and the outcome."""


class Interrupted(Unavailable):
    """The service died during the request, which may have been the cause."""


class Transport(ABC):
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.observer: Observer = lambda *_: None

    async def call[R: Reply](self, service: str, request: Request[R]) -> R:
        """The service's reply. Raises its error, or `Unavailable` if it cannot be reached."""
        request.request_id, started = request_id.get(), time.perf_counter()
        try:
            reply = decode_reply(await self.exchange(service, type(request), encode(request)))
        except SuchlikeError as error:
            self.observer(service, request.verb(), time.perf_counter() - started, error)
            raise
        self.observer(service, request.verb(), time.perf_counter() - started, reply)
        return cast(R, reply)

    async def call_twice_if_crashed[R: Reply](self, service: str, request: Request[R]) -> R:
        """The worker may have been killed for another reason than this request."""
        try:
            return await self.call(service, request)
        except Crashed:
            return await self.call(service, request)

    def room(self, service: str, under_way: Counter[str]) -> int:
        """How many more extractions the service should be given, by those that each has now."""
        # One more than there are workers, so that none idles while a job is being claimed.
        return self.settings.worker_count + 1 - under_way.total()

    async def expect_query(self) -> None:  # noqa: B027
        """May start a worker, for whichever service is asked first."""

    async def check(self) -> None:  # noqa: B027 (most have nothing between them and a service)
        """Raises `Unavailable` if no service could be reached at all."""

    @abstractmethod
    async def exchange(self, service: str, kind: type[Request[Any]], wire: bytes) -> bytes: ...

    @abstractmethod
    async def close(self) -> None: ...


def service_token(settings: Settings) -> str | None:
    return settings.service_token or settings.token


def service_names(settings: Settings) -> list[str]:
    addressed = {name.partition(".")[0] for name in settings.service_urls}
    names = set(settings.services or addressed or entry_points(group=ENTRY_POINTS).names)
    return [name for name in PRECEDENCE if name in names] + sorted(names - set(PRECEDENCE))


def open_transport(settings: Settings) -> Transport:
    if settings.nats_url:
        from suchlike.transports.nats import NatsTransport

        return NatsTransport(settings)
    if settings.service_urls:
        from suchlike.transports.http import HttpTransport

        return HttpTransport(settings)
    from suchlike.transports.local import LocalTransport

    return LocalTransport(settings)
