"""Holds one service's feature files, previews and collections against the catalogue.

Ingest goes on meanwhile, so a finding counts only if the object's record is the same afterwards.
"""

import asyncio
import json
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from suchlike import messages
from suchlike.api.maintenance import Problem
from suchlike.array_files import ArrayFile, Damaged
from suchlike.blobs import Blobs, object_key
from suchlike.errors import NotFound, SuchlikeError
from suchlike.feature_files import FeatureFile
from suchlike.messages.maintenance import Census, Settle
from suchlike.user_files import shown
from suchlike_gateway.catalogue import paths, upkeep
from suchlike_gateway.catalogue.upkeep import Record
from suchlike_gateway.ingest.originals import original
from suchlike_gateway.parts import Parts

OBJECTS_PER_BATCH, ROWS_PER_STORE = 10_000, 500_000
"""Large, since a store takes many rows at once more cheaply."""
POLL_SECONDS = 0.5


@dataclass
class _Inspection:
    faults: list[str] = field(default_factory=list)
    rows: dict[str, int] = field(default_factory=dict)
    """For each feature that can be stored from the feature file."""
    astray: list[str] = field(default_factory=list)
    """The features whose collections have another number of points."""


class Audit:
    def __init__(self, parts: Parts, service: str, repair: bool) -> None:
        self._parts, self._catalogue = parts, parts.catalogue
        self._service, self._repair = service, repair
        self._problems: list[Problem] = []
        self._unreadable: dict[str, str] = {}
        self._astray: Counter[str] = Counter()

    async def run(self) -> list[Problem]:
        offer = await self._parts.registry.offer()
        self._manifest = offer.manifests[self._service]
        self._versions = {name: one.version for name, one in self._manifest.features.items()}
        held = offer.held[self._service]
        strays = await self._strays(
            [name for name in self._versions if offer.holds(self._service, name)]
        )
        if self._repair and self._unreadable:
            wanted = {*held, *self._versions.items()}
            await self.drop_collections([one for one in wanted if one[0] not in self._unreadable])
        if self._repair and strays:
            await self._parts.transport.call(self._service, messages.Forget(strays))
        numbers = await self._catalogue.read(upkeep.numbers, self._service)
        for first in range(0, len(numbers), OBJECTS_PER_BATCH):
            batch = numbers[first : first + OBJECTS_PER_BATCH]
            while batch := await self._examine(batch):
                pass
        if self._repair:
            await self._catalogue.write(upkeep.end_refill, self._service)
        # Indexes are built by a process that would end with the command.
        while self._repair and (await self._parts.transport.call(self._service, Settle())).rows:
            await asyncio.sleep(POLL_SECONDS)
        faults = {
            name: f"Its vectors are missing or wrong for {count:,} of {len(numbers):,} objects."
            for name, count in self._astray.items()
        }
        for name, fault in sorted((faults | self._unreadable).items()):
            self._problems.append(
                Problem(f"the {self._service} collection {name}", fault, self._repair)
            )
        if strays:
            fault = f"They hold vectors of objects that the library lacks: {len(strays):,}."
            self._problems.append(Problem(f"the {self._service} collections", fault, self._repair))
        return self._problems

    async def drop_collections(self, keep: list[tuple[str, str]]) -> None:
        await self._catalogue.write(upkeep.begin_refill, self._service)
        await self._parts.transport.call(self._service, messages.Forget([], keep))

    async def _strays(self, features: list[str]) -> list[int]:
        """Objects with points and no record. This also finds the collections that do not open."""
        known, found = await self._catalogue.read(upkeep.numbers, self._service), set[int]()
        for name in features:
            try:
                found.update(await self._census(name, known, all_others=True))
            except SuchlikeError as error:
                self._unreadable[name] = str(error).partition(" Run `")[0]
        return sorted(found - set(await self._catalogue.read(upkeep.numbers, self._service)))

    async def _census(
        self, name: str, numbers: list[int], all_others: bool = False
    ) -> dict[int, int]:
        request = Census(name, self._versions[name], numbers, all_others)
        return (await self._parts.transport.call(self._service, request)).points

    async def _examine(self, numbers: list[int]) -> list[int]:
        """Returns those that changed meanwhile."""
        before = await self._catalogue.read(upkeep.records, numbers)
        found = {n: await asyncio.to_thread(self._inspect, n, one) for n, one in before.items()}
        await self._count(found)
        if self._repair:
            await self._refill(found, before)
        after = await self._catalogue.read(upkeep.records, numbers)
        if self._repair and (erased := [n for n in before if n not in after and found[n].astray]):
            await self._parts.transport.call(self._service, messages.Forget(erased))
        for number, record in after.items():
            if record == before.get(number):
                self._astray.update(found[number].astray)
                await self._report(number, found[number].faults)
        return [number for number, record in after.items() if record != before.get(number)]

    def _inspect(self, number: int, record: Record) -> _Inspection:
        """Features of other versions are left out: they are due to be extracted again anyway."""
        found, blobs = _Inspection(), self._parts.blobs
        if fault := fault_of(blobs, object_key("previews", number)):
            found.faults.append(f"Its previews are {fault}.")
        try:
            file = FeatureFile(blobs, number)
            file.arrays.verify()
            recorded = json.loads(record.extracted).items() & self._versions.items()
            for name, _ in recorded & file.versions.items():
                found.rows[name] = len(stored.rows().times) if (stored := file.feature(name)) else 0
        except NotFound as error:
            return _Inspection([*found.faults, f"Its feature file is {_word_for(error)}."])
        if record.version == self._manifest.version and len(found.rows) < len(recorded):
            found.faults.append("Its feature file lacks some features.")
        return found

    async def _count(self, found: Mapping[int, _Inspection]) -> None:
        holders = defaultdict(list)
        for number, inspection in found.items():
            for name in inspection.rows:
                holders[name].append(number)
        for name, numbers in holders.items():
            points = {} if name in self._unreadable else await self._census(name, numbers)
            for number in numbers:
                if points.get(number, 0) != found[number].rows[name]:
                    found[number].astray.append(name)

    async def _refill(self, found: Mapping[int, _Inspection], before: Mapping[int, Record]) -> None:
        wanted, rows = {}, 0
        for number, inspection in found.items():
            if inspection.astray:
                wanted[number] = {name: self._versions[name] for name in inspection.astray}
                rows += sum(inspection.rows[name] for name in inspection.astray)
            if rows >= ROWS_PER_STORE:
                await self._store(wanted, before)
                wanted, rows = {}, 0
        await self._store(wanted, before)

    async def _store(
        self, wanted: dict[int, messages.Versions], before: Mapping[int, Record]
    ) -> None:
        try:
            if wanted:
                await self._parts.transport.call(self._service, messages.Store(wanted))
        except NotFound:
            now = await self._catalogue.read(upkeep.records, wanted)
            unchanged = {n: versions for n, versions in wanted.items() if now.get(n) == before[n]}
            if unchanged == wanted:
                raise
            await self._store(unchanged, before)

    async def _report(self, number: int, faults: Collection[str]) -> None:
        if not faults or not (files := await self._catalogue.read(paths.files_of, number)):
            return
        if self._repair:
            await self._catalogue.write(upkeep.extract_anew, number)
        at_hand = (found := original(files)) and (
            not found[0].blob or await asyncio.to_thread(self._parts.blobs.exists, found[0].blob)
        )
        fault = " ".join(faults) + ("" if at_hand else " The original is out of reach.")
        self._problems.append(
            Problem(shown(files[0][0].path), fault, self._repair and bool(at_hand))
        )


def fault_of(blobs: Blobs, key: str) -> str | None:
    try:
        ArrayFile(blobs, key).verify()
    except NotFound as error:
        return _word_for(error)
    return None


def _word_for(error: NotFound) -> str:
    return "damaged" if isinstance(error, Damaged) else "missing"
