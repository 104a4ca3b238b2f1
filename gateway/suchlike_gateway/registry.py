"""What the services offer, and what of it the library holds.

Manifests are kept in the catalogue, so that a query can be planned without starting every service,
and a dead one can be named.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache

import msgspec
import sqlalchemy as sa

from suchlike.errors import SuchlikeError
from suchlike.messages import GetManifest, Manifest, Versions, Wake
from suchlike.transports import Transport
from suchlike_gateway.catalogue import Catalogue, jobs
from suchlike_gateway.catalogue.schema import holdings, notes
from suchlike_gateway.catalogue.sql import upsert

FRESH_SECONDS = 30
MANIFEST, TRAINED = "manifest:", "trained"


@dataclass(frozen=True)
class Offer:
    manifests: dict[str, Manifest]
    """In order of precedence."""
    held: dict[str, set[tuple[str, str]]]

    def holds(self, media_type: str, feature: str) -> bool:
        version = self.manifests[media_type].features[feature].version
        return (feature, version) in self.held[media_type]


class Registry:
    def __init__(self, catalogue: Catalogue, transport: Transport, names: list[str]) -> None:
        self._catalogue, self._transport, self.names = catalogue, transport, names
        self._woken: dict[str, tuple[float, asyncio.Task[str | None]]] = {}

    async def offer(self) -> Offer:
        """Waits only for services that have never answered."""
        offer = await self._catalogue.read(_offer, self.names)
        if unknown := [name for name in self.names if name not in offer.manifests]:
            await self.refresh(unknown)
            return await self._catalogue.read(_offer, self.names)
        return offer

    async def refresh(self, names: Collection[str] | None = None) -> dict[str, str]:
        """Asks the services again. Returns those that did not answer, with the reasons."""
        names = names or self.names
        reasons = await asyncio.gather(*(self._fetch(name, GetManifest()) for name in names))
        return {name: reason for name, reason in zip(names, reasons, strict=True) if reason}

    def wake(self, names: Iterable[str]) -> None:
        """Refreshes in the background, which also starts a local service before it is needed."""
        if self._transport.settings.serverless:
            return
        for name in names:
            when, task = self._woken.get(name, (0.0, None))
            if not task or (task.done() and time.monotonic() - when > FRESH_SECONDS):
                self._woken[name] = time.monotonic(), asyncio.create_task(self._fetch(name, Wake()))

    async def adopt_training(self, versions: Versions) -> None:
        await self._catalogue.write(_adopt_training, versions, self.names)

    async def close(self) -> None:
        tasks = [task for _, task in self._woken.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _fetch(self, name: str, request: GetManifest) -> str | None:
        try:
            manifest = msgspec.json.encode(await self._transport.call(name, request))
            if (await self._catalogue.read(_notes)).get(MANIFEST + name) != manifest:
                await self._catalogue.write(_adopt_manifest, name, manifest)
        except SuchlikeError as error:
            return str(error)
        return None


def _notes(db: sa.Connection) -> dict[str, bytes]:
    return dict(db.execute(sa.select(notes)).all())


def _offer(db: sa.Connection, names: list[str]) -> Offer:
    stored, held = _notes(db), defaultdict(set)
    for media_type, feature, version in db.execute(sa.select(holdings)):
        held[media_type].add((feature, version))
    trained = stored.get(TRAINED, b"{}")
    manifests = {
        name: manifest
        for name in names
        if (manifest := _manifest(stored.get(MANIFEST + name, b""), trained))
    }
    return Offer(manifests, held)


@lru_cache(maxsize=64)
def _manifest(stored: bytes, trained: bytes) -> Manifest | None:
    """With the library's own versions of trained features. None if it must be asked for again."""
    try:
        manifest = msgspec.json.decode(stored, type=Manifest)
    except msgspec.DecodeError:
        return None
    for name, version in msgspec.json.decode(trained).items():
        if name in manifest.features and version.startswith(f"{manifest.features[name].version}-"):
            manifest.features[name].version = version
    return manifest


def _adopt_manifest(db: sa.Connection, name: str, manifest: bytes) -> None:
    upsert(db, notes, [{"name": MANIFEST + name, "content": manifest}])
    jobs.reconsider(db, name)
    jobs.replan(db, _offer(db, [name]).manifests)


def _adopt_training(db: sa.Connection, versions: Versions, names: list[str]) -> None:
    trained = msgspec.json.decode(_notes(db).get(TRAINED, b"{}")) | versions
    upsert(db, notes, [{"name": TRAINED, "content": msgspec.json.encode(trained)}])
    jobs.replan(db, _offer(db, names).manifests)
