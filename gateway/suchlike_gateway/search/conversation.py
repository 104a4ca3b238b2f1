"""One client's queries on a stream, whatever carries the messages."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from typing import Any

import msgspec
import numpy as np
import sqlalchemy as sa

from suchlike import api
from suchlike.api import stream
from suchlike.errors import BadRequest, NotFound, SuchlikeError
from suchlike.library import Library
from suchlike.vectors import SEGMENT_BITS, Array, objects_of
from suchlike_gateway.catalogue import views
from suchlike_gateway.parts import Parts
from suchlike_gateway.search import fusion
from suchlike_gateway.search.execution import Execution
from suchlike_gateway.search.results import segment_id

log = logging.getLogger(__name__)

Send = Callable[[stream.Told], Awaitable[None]]
Admit = Callable[[], AbstractContextManager[None]]
"""Holds a place while a query runs, or raises if the server is too busy."""


class Conversation:
    def __init__(
        self, parts: Parts, library: Library, send: Send, admit: Admit = nullcontext
    ) -> None:
        self._parts, self._library, self._send, self._admit = parts, library, send, admit
        self._queries: dict[str | int, tuple[_StreamedQuery, asyncio.Task[None]]] = {}

    async def hear(self, text: str | bytes) -> None:
        try:
            message = msgspec.json.decode(text, type=stream.Asked)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            await self._send(stream.Error(_id_in(text), 400, f"The message is wrong: {error}"))
        else:
            await self.take(message)

    async def take(self, message: stream.Asked) -> None:
        await self._reporting(message.id, self._answer(message))

    async def close(self) -> None:
        for id in list(self._queries):
            await self._drop(id)

    async def _answer(self, message: stream.Asked) -> None:
        id = message.id
        match message:
            case stream.Search():
                await self._start(id, message.query)
            case stream.MoreLikeThis():
                terms = [api.Term("like", id=example) for example in message.like]
                terms += [api.Term("like", id=example, weight=-1) for example in message.unlike]
                narrowed = message.media_types, message.where, message.limit
                await self._start(id, api.Query([api.Component(terms)], *narrowed))
            case stream.Weigh():
                if id not in self._queries:
                    raise NotFound(f"A stream keeps only its last {stream.KEPT_QUERIES} queries.")
                query, _ = self._queries[id]
                if not query.ended:
                    raise BadRequest("Send new weights once the query has ended.")
                query.execution.weigh(message.terms)
                await query.send_ranking()
            case stream.Cancel():
                await self._drop(id)
            case stream.Lookup():
                found = []
                for one in message.objects:
                    with suppress(NotFound):  # It may have been forgotten since.
                        found.append(await self._library.object_by_id(one))
                await self._send(stream.Details(id, found))

    async def _start(self, id: str | int, query: api.Query) -> None:
        await self._drop(id)
        streamed = _StreamedQuery(id, self._parts, query, self._send)
        if len(self._queries) >= stream.KEPT_QUERIES:
            await self._drop(next(iter(self._queries)))
        await self._send(stream.Start(id))
        self._queries[id] = streamed, asyncio.create_task(self._run(streamed))

    async def _run(self, query: _StreamedQuery) -> None:
        async def admitted() -> None:
            with self._admit():
                await query.run()

        await self._reporting(query.id, admitted())
        query.ended = True

    async def _drop(self, id: str | int) -> None:
        if id in self._queries:
            query, task = self._queries.pop(id)
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
            if not query.ended:
                await self._send(stream.End(id, cancelled=True))

    async def _reporting(self, id: str | int, work: Coroutine[Any, Any, None]) -> None:
        try:
            await work
        except SuchlikeError as error:
            detail = str(error).encode(errors="replace").decode()
            await self._send(stream.Error(id, error.status, detail))
        except Exception:
            log.exception("A streamed query failed")
            await self._send(stream.Error(id, 500, "The server failed. Its log has the cause."))


class _Identified(msgspec.Struct):
    id: str | int


def _id_in(text: str | bytes) -> str | int:
    try:
        return msgspec.json.decode(text, type=_Identified).id
    except msgspec.DecodeError, UnicodeError, RecursionError:
        return ""


@dataclass
class _StreamedQuery:
    id: str | int
    parts: Parts
    query: api.Query
    send: Send
    ended: bool = False
    _told_objects: set[int] = field(default_factory=set)
    _told_segments: set[int] = field(default_factory=set)
    # Or a ranking of less could overtake one of more.
    _telling: asyncio.Lock = field(default_factory=asyncio.Lock)

    def __post_init__(self) -> None:
        self.execution = Execution(self.parts, self.query, self._arrived)

    async def run(self) -> None:
        await self._send_reply(await self.execution.run())
        self.ended = True
        await self.send(stream.End(self.id))

    async def send_ranking(self) -> None:
        async with self._telling:
            await self._send_reply(await self.execution.reply())

    async def _send_reply(self, reply: api.SearchReply) -> None:
        await self.send(stream.Ranking(self.id, *msgspec.structs.astuple(reply)))

    async def _arrived(self, media_type: str, terms: dict[int, fusion.ScoredTerm]) -> None:
        best = {
            (position, category): scores
            for position, term in terms.items()
            for category, scores in fusion.best_by_category(term, self.query.limit).items()
        }
        keys = np.array(sorted({key for scores in best.values() for key in scores}), np.int64)
        async with self._telling:
            entries, spans = await self.parts.catalogue.read(_described, keys)
            ids = {key: segment_id(entries[key >> SEGMENT_BITS], key) for key in spans}
            objects = [api.Object(*entries[n].fields) for n in entries.keys() - self._told_objects]
            segments = [api.Segment(ids[k], *spans[k]) for k in ids.keys() - self._told_segments]
            self._told_objects.update(entries)
            self._told_segments.update(ids)
            await self.send(stream.Objects(self.id, objects))
            await self.send(stream.Segments(self.id, segments))
            for (position, category), scores in best.items():
                visible = {ids[key]: score for key, score in scores.items() if key in ids}
                await self.send(stream.Similarity(self.id, position, category, media_type, visible))
        if self.execution.searches_left:  # Or else the last ranking is about to be sent.
            await self.send_ranking()


def _described(
    db: sa.Connection, keys: Array
) -> tuple[dict[int, views.Entry], dict[int, tuple[float, float]]]:
    entries = views.entries(db, set(objects_of(keys).tolist()))
    return entries, views.spans(db, [k for k in keys.tolist() if k >> SEGMENT_BITS in entries])
