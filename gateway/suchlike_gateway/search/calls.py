"""One query's calls to services, of which a slow or dead one costs a deadline, once."""

import asyncio
from collections.abc import Awaitable, Iterable

from suchlike import messages
from suchlike.errors import Crashed, Unavailable, Unreadable
from suchlike_gateway.parts import Parts
from suchlike_gateway.registry import Offer


class Calls:
    def __init__(self, parts: Parts, offer: Offer) -> None:
        self._transport, self._deadline = parts.transport, parts.settings.deadline
        self.missing = set(parts.registry.names) - set(offer.manifests)

    async def ask[R: messages.Reply](self, service: str, request: messages.Request[R]) -> R | None:
        """None if the service does not answer, which makes the reply partial."""
        if service not in self.missing:
            try:
                async with asyncio.timeout(self._deadline):
                    return await self._transport.call(service, request)
            except Crashed as error:
                if isinstance(request, messages.Describe) and request.media:
                    raise Unreadable(str(error)) from None
                self.missing.add(service)
            except Unavailable, TimeoutError:
                self.missing.add(service)
        return None


async def side_by_side[T](calls: Iterable[Awaitable[T]]) -> list[T]:
    """The first error ends the others, and is raised once none is left running."""
    tasks = [asyncio.ensure_future(call) for call in calls]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
