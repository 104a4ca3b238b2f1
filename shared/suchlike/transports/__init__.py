"""How the gateway reaches services: worker processes, NATS or HTTP, behind one interface."""

from abc import ABC, abstractmethod
from importlib.metadata import entry_points
from typing import Any, cast

from suchlike.messages import R, Request, decode_reply, encode
from suchlike.settings import Settings

ENTRY_POINTS = "suchlike.services"
PRECEDENCE = ("image", "audio", "video", "model3d")
"""Of two services that can do a job, the earlier is asked: video borrows from those before it."""


class Transport(ABC):
    async def call(self, service: str, request: Request[R]) -> R:
        """The service's reply. Raises its error, or `Unavailable` if it cannot be reached."""
        return cast(R, decode_reply(await self.exchange(service, type(request), encode(request))))

    @abstractmethod
    async def exchange(self, service: str, kind: type[Request[Any]], wire: bytes) -> bytes: ...

    @abstractmethod
    async def close(self) -> None: ...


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
