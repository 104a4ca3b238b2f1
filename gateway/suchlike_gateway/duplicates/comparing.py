"""Has a service look up the new objects of its medium, and compare them with their suspects."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice

import sqlalchemy as sa

from suchlike.errors import SuchlikeError, Unavailable
from suchlike.messages.duplicates import Comparable, Compare, FindSuspects, Standing
from suchlike_gateway.catalogue import paths
from suchlike_gateway.duplicates import records
from suchlike_gateway.duplicates.grouping import Pair
from suchlike_gateway.duplicates.presence import present_files
from suchlike_gateway.ingest.originals import original
from suchlike_gateway.parts import Parts

log = logging.getLogger(__name__)

LOOKUPS_AT_ONCE, PAIRS_AT_ONCE = 64, 32
PAIRS_AHEAD = 256
"""Lookups run ahead by this many pairs, which keeps the workers busy."""


@dataclass
class Comparing:
    """Stops at `deadline`. All that it finds is in the catalogue at once, so any call can go on."""

    parts: Parts
    media_type: str
    deadline: float

    def __post_init__(self) -> None:
        self._new: dict[int, str] = {}
        self._pairs: deque[Pair] = deque()
        self.unreachable: set[int] = set()
        """Objects whose originals are offline, or have changed."""

    @property
    def pending(self) -> int:
        return len(self._new.keys() | {one for one, _ in self._pairs})

    @property
    def has_time(self) -> bool:
        return time.monotonic() < self.deadline

    async def load(self) -> None:
        """Takes up what is new, and what earlier calls left."""
        self._new = await self.parts.catalogue.read(records.new_objects, self.media_type)
        await self._queue(await self.parts.catalogue.read(records.undecided, self.media_type))

    async def ask(self, pairs: Collection[Pair]) -> bool:
        """Whether any of the pairs has yet to be compared."""
        new = await self.parts.catalogue.write(records.ask, pairs)
        await self._queue(new)
        return bool(new)

    async def advance(self) -> None:
        """Raises `Unavailable` if the service does not answer."""
        while self.has_time and (self._new or self._pairs):
            while self.has_time and self._new and len(self._pairs) < PAIRS_AHEAD:
                await self._look_up()
            workers = (self._compare() for _ in range(self.parts.settings.worker_count))
            for outcome in await asyncio.gather(*workers, return_exceptions=True):
                if outcome:
                    raise outcome

    async def _look_up(self) -> None:
        numbers = list(islice(self._new, LOOKUPS_AT_ONCE))
        reply = await self.parts.transport.call(self.media_type, FindSuspects(numbers))
        found = dict(zip(numbers, reply.suspects, strict=False))
        extracted = {number: self._new.pop(number) for number in found}
        await self._queue(await self.parts.catalogue.write(records.note_suspects, found, extracted))

    async def _queue(self, pairs: Collection[Pair]) -> None:
        if numbers := {number for pair in pairs for number in pair}:
            present = await self.parts.catalogue.read(present_files, numbers)
            self.unreachable |= numbers - present.keys()
            self._pairs += (pair for pair in pairs if self.unreachable.isdisjoint(pair))

    async def _compare(self) -> None:
        while self._pairs and self.has_time:
            share = min(PAIRS_AT_ONCE, -(-len(self._pairs) // self.parts.settings.worker_count))
            batch = [self._pairs.popleft() for _ in range(share)]
            known = await self.parts.catalogue.read(
                _comparable, {n for pair in batch for n in pair}
            )
            self.unreachable.update(n for pair in batch for n in pair if n not in known)
            batch = [pair for pair in batch if self.unreachable.isdisjoint(pair)]
            verdicts = []
            try:
                verdicts = await self._verdicts(batch, known) if batch else []
            finally:
                self._pairs.extendleft(reversed(batch[len(verdicts) :]))
            decided = dict(zip(batch, verdicts, strict=False))
            await self.parts.catalogue.write(records.note_verdicts, decided)

    async def _verdicts(
        self, pairs: list[Pair], known: dict[int, Comparable]
    ) -> list[tuple[Standing, Standing] | None]:
        """For the first few pairs. One that cannot be compared is refused, to let the rest by."""
        try:
            return (
                await self.parts.transport.call(self.media_type, Compare(pairs, known))
            ).verdicts
        except Unavailable:
            raise
        except SuchlikeError as error:
            if len(pairs) > 1:
                return [(await self._verdicts([pair], known))[0] for pair in pairs]
            names = (known[number].media.name for number in pairs[0])
            log.warning("Could not compare %r and %r: %s", *names, error)
            return [None]


def _comparable(db: sa.Connection, numbers: Collection[int]) -> dict[int, Comparable]:
    return {
        number: Comparable(found[1], metadata)
        for number, metadata in records.metadata_of(db, numbers).items()
        if (found := original(paths.files_of(db, number)))
    }
