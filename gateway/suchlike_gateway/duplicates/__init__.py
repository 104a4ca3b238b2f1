"""Groups of copies."""

import asyncio
import logging
import math
import time
from collections.abc import Sequence
from contextlib import suppress
from weakref import WeakKeyDictionary

import sqlalchemy as sa

from suchlike import api
from suchlike.api.duplicates import Duplicates, Group
from suchlike.errors import Crashed, Unavailable
from suchlike.user_files import shown
from suchlike_gateway.catalogue import Catalogue, views
from suchlike_gateway.duplicates import records
from suchlike_gateway.duplicates.comparing import Comparing
from suchlike_gateway.duplicates.grouping import Copies
from suchlike_gateway.duplicates.presence import present_files
from suchlike_gateway.parts import Parts

log = logging.getLogger(__name__)

_turns: WeakKeyDictionary[Catalogue, asyncio.Lock] = WeakKeyDictionary()


async def find(parts: Parts, media_types: Sequence[str], wait: float | None) -> Duplicates:
    """Compares what is new, for at most about `wait` seconds, and lists what is then known."""
    deadline = math.inf if wait is None else time.monotonic() + wait
    # Callers take turns, or each would compare the same pairs.
    turn, ours = _turns.setdefault(parts.catalogue, asyncio.Lock()), False
    with suppress(TimeoutError):
        ours = await asyncio.wait_for(turn.acquire(), wait)
    reply = Duplicates([], [])
    try:
        for media_type in dict.fromkeys(media_types or parts.registry.names):
            await _add(Comparing(parts, media_type, deadline if ours else -math.inf), reply)
    finally:
        if ours:
            turn.release()
    reply.groups.sort(key=_spare_bytes, reverse=True)
    return reply


async def _add(work: Comparing, reply: Duplicates) -> None:
    catalogue = work.parts.catalogue
    await work.load()
    while True:
        try:
            await work.advance()
        except (Unavailable, Crashed) as error:
            log.warning("No duplicates from the %s service: %s", work.media_type, error)
            reply.missing.append(work.media_type)
            work.deadline = -math.inf
        copies, present, absent = await catalogue.read(_known, work.media_type)
        groups = await asyncio.to_thread(copies.groups)
        questions = [pair for group in groups for pair in copies.questions(group)]
        if not (questions and await work.ask(questions) and work.has_time):
            break
    reply.groups += await catalogue.read(_listed, groups, copies, present)
    reply.pending += 0 if work.media_type in reply.missing else work.pending
    reply.unchecked += len(work.unreachable | absent)
    reply.unchecked += await catalogue.read(records.count_lacking, work.media_type)


def _known(db: sa.Connection, media_type: str) -> tuple[Copies, dict[int, list[bytes]], set[int]]:
    """The copies among the objects that are present, their paths, and the absent objects."""
    copies = records.confirmed(db, media_type)
    numbers = {*copies.flaws, *records.with_several_files(db, media_type)}
    present = present_files(db, numbers)
    return copies.among(present), present, numbers - present.keys()


def _listed(
    db: sa.Connection, groups: list[list[int]], copies: Copies, present: dict[int, list[bytes]]
) -> list[Group]:
    grouped = {number for group in groups for number in group}
    alone = [[number] for number, paths in present.items() if paths[1:] and number not in grouped]
    entries = views.entries(db, [*grouped, *(number for (number,) in alone)])
    for number, entry in entries.items():
        entry.paths = list(map(shown, present[number]))
    return [
        Group(
            entries[group[0]].media_type,
            [api.Object(*entries[number].fields) for number in group],
            {entries[copy].id: sorted(copies.flaws[group[0]][copy]) for copy in group[1:]},
        )
        for group in groups + alone
        if all(number in entries for number in group)
    ]


def _spare_bytes(group: Group) -> float:
    sizes = [float(each.metadata["size"]) for each in group.objects for _ in each.paths]
    return sum(sizes[1:])
