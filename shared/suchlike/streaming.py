"""A query whose results arrive as they are found, and which can be weighed again."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import msgspec

from suchlike.api.stream import Asked, End, Error, NewWeights, Ranking, Told, Weigh
from suchlike.errors import BadRequest, error_for

if TYPE_CHECKING:
    from anyio.from_thread import BlockingPortal

QUERY_ID = 1


@dataclass(frozen=True)
class Channel:
    send: Callable[[Asked], Awaitable[None]]
    receive: Callable[[], Awaitable[Told]]


class AsyncStream:
    """Yields the messages of `suchlike.api.stream`, up to the query's `End`."""

    def __init__(self, channel: Channel) -> None:
        self._channel, self._ended = channel, False

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Told:
        if self._ended:
            raise StopAsyncIteration
        return await self._receive()

    async def weigh(self, *terms: Mapping[str, Any]) -> Ranking:
        """The final ranking with another `weight` or `categories` for each term in turn."""
        try:
            changes = msgspec.convert(terms, list[NewWeights])
        except msgspec.ValidationError as error:
            raise BadRequest(f"The weights are wrong: {error}") from None
        async for _ in self:
            pass
        await self._channel.send(Weigh(QUERY_ID, changes))
        ranking = await self._receive()
        assert isinstance(ranking, Ranking), "an ended query says nothing else"
        return ranking

    async def _receive(self) -> Told:
        message = await self._channel.receive()
        self._ended |= isinstance(message, End | Error)
        if isinstance(message, Error):
            raise error_for(message.status, message.detail)
        return message


class Stream:
    """The blocking form."""

    def __init__(self, portal: BlockingPortal, stream: AsyncStream) -> None:
        self._portal, self._stream = portal, stream

    def __iter__(self) -> Iterator[Told]:
        async def following() -> Told | None:
            return await anext(self._stream, None)

        while message := self._portal.call(following):
            yield message

    def weigh(self, *terms: Mapping[str, Any]) -> Ranking:
        return self._portal.call(lambda: self._stream.weigh(*terms))
