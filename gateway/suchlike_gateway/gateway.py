"""A library that is open in this process."""

import asyncio
import math
import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from suchlike import api, messages
from suchlike.api.classes import ClassInfo, NewClass
from suchlike.api.duplicates import Duplicates
from suchlike.api.maintenance import Findings
from suchlike.api.stream import Told
from suchlike.blobs import Blobs
from suchlike.errors import BadRequest, NotFound, Unavailable
from suchlike.library import Library
from suchlike.previews import Previews
from suchlike.service import Excerpt
from suchlike.settings import Settings
from suchlike.streaming import Channel
from suchlike.transports import Transport, open_transport, service_names
from suchlike.user_files import PathLike
from suchlike_gateway import classes, duplicates, maintenance, training
from suchlike_gateway.catalogue import Catalogue, jobs, paths, tags, upkeep, views
from suchlike_gateway.catalogue.status import status_of
from suchlike_gateway.ingest.originals import original
from suchlike_gateway.ingest.pipeline import Pipeline
from suchlike_gateway.ingest.spelling import canonical, spellings
from suchlike_gateway.parts import Parts
from suchlike_gateway.registry import Registry
from suchlike_gateway.search import names, planning
from suchlike_gateway.search.conversation import Conversation
from suchlike_gateway.search.execution import Execution

MAX_EXCERPT_SECONDS = 120


class Gateway(Library):
    def __init__(self, settings: Settings, transport: Transport | None = None) -> None:
        self.settings = settings
        self.catalogue, self.blobs = Catalogue(settings), Blobs(settings)
        self.blobs.claim(self.catalogue.library_id)
        self.transport = transport or open_transport(settings)
        self.registry = Registry(self.catalogue, self.transport, service_names(settings))
        self.parts = Parts(settings, self.catalogue, self.blobs, self.transport, self.registry)
        self.pipeline = Pipeline(self.parts)

    async def resume(self) -> None:
        """Takes up the work that an earlier run left, and backfills what has changed since."""
        await self.registry.refresh()
        offer = await self.registry.offer()
        await self.catalogue.write(jobs.replan, offer.manifests)
        self.registry.wake(name for name in offer.manifests if offer.held[name])
        self.pipeline.wake()

    async def settle(self) -> None:
        """Lets a command finish clearing up. Pending work is left to whoever asked for it."""
        while self.pipeline.busy and not (await self.status()).pending:
            await asyncio.sleep(0.02)

    async def close(self) -> None:
        await self.pipeline.close()
        await self.registry.close()
        await self.transport.close()
        self.catalogue.close()

    async def run(self, query: api.Query) -> api.SearchReply:
        return await Execution(self.parts, query).run()

    @asynccontextmanager
    async def converse(self) -> AsyncIterator[Channel]:
        told: asyncio.Queue[Told] = asyncio.Queue()
        conversation = Conversation(self.parts, self, told.put)
        try:
            yield Channel(conversation.take, told.get)
        finally:
            await conversation.close()

    async def object_by_id(self, id: str) -> api.ObjectDetails:
        entry, segments, extracted, memberships = await self.catalogue.read(
            views.details, _without_segment(id)
        )
        manifest = (await self.registry.offer()).manifests.get(entry.media_type)
        categories = manifest.categories if manifest else {}
        has = [name for name, one in categories.items() if one.features.keys() <= extracted.keys()]
        return api.ObjectDetails(*entry.fields, segments, has, memberships)

    async def annotate(self, id: str, change: api.Annotation) -> api.ObjectDetails:
        entry = await self.catalogue.read(views.entry, _without_segment(id))
        await self.catalogue.write(tags.annotate, {entry.id: change})
        return await self.object_by_id(id)

    async def import_table(
        self, content: bytes, folder: Path | None, encoding: str
    ) -> api.Imported:
        from suchlike_gateway.tables import decoded, metadata

        text = await asyncio.to_thread(decoded, content, encoding)
        entries = await asyncio.to_thread(metadata.read, text)
        place = Path(os.fsdecode(canonical(folder))) if folder else None
        return await metadata.apply(self.catalogue, entries, place)

    async def tags(self) -> list[api.TagCount]:
        return await self.catalogue.read(tags.counts)

    async def id_at(self, path: Path) -> str:
        target = os.path.realpath(os.fsencode(path))
        return await self.catalogue.read(views.id_at, [*spellings(path), target])

    async def objects(
        self,
        *,
        limit: int = 100,
        after: str | None = None,
        media_types: Sequence[str] = (),
        where: Sequence[str] = (),
        order: api.Order = "oldest",
    ) -> api.ObjectPage:
        if after and not (after.isascii() and after.isdigit() and len(after) < 18):
            raise BadRequest("`after` takes the `next` of an earlier page.")
        planning.check_media_types(media_types, self.registry.names)
        conditions = [api.Condition.parse(text) for text in where]
        return await self.catalogue.read(
            views.page, int(after or 0), limit, media_types, conditions, order
        )

    async def thumbnail(self, id: str, segment: int | None = None) -> bytes:
        number = (await self.catalogue.read(views.entry, id)).number
        start, end = -math.inf, math.inf
        if segment is not None:
            start, end = await self.catalogue.read(views.span, number, segment)
        return await asyncio.to_thread(lambda: Previews(self.blobs, number).best(start, end).jpeg)

    async def locate(self, id: str) -> tuple[views.Entry, messages.MediaRef]:
        """A file that still holds the object."""
        entry = await self.catalogue.read(views.entry, id)
        if found := original(await self.catalogue.read(paths.files_of, entry.number)):
            return entry, found[1]
        raise NotFound("The original is offline, or has changed since it was indexed.")

    async def excerpt(self, id: str, start: float, end: float | None) -> Excerpt:
        end = start + MAX_EXCERPT_SECONDS if end is None else end
        if not 0 <= start < end <= start + MAX_EXCERPT_SECONDS:
            raise BadRequest(f"An excerpt ends after its start, within {MAX_EXCERPT_SECONDS} s.")
        entry, media = await self.locate(id)
        reply = await self.transport.call(entry.media_type, messages.CutExcerpt(media, start, end))
        return Excerpt(await asyncio.to_thread(self.blobs.take, reply.blob), reply.content_type)

    async def index(
        self, *paths: PathLike, profile: api.Profile = "standard", categories: Sequence[str] = ()
    ) -> None:
        await self.pipeline.intake.add(list(map(canonical, paths)), profile, categories)

    async def train(self, category: str) -> None:
        await training.train(self.parts, category)
        self.pipeline.wake()

    async def delete(self, id: str) -> None:
        await self.pipeline.clearing.forget(await self.catalogue.read(views.number_of, id))

    async def forget(self, *paths: PathLike) -> None:
        await self.pipeline.forget_paths(list(map(spellings, paths)))

    async def classes(self) -> list[ClassInfo]:
        return await classes.listed(self.parts)

    async def add_class(self, name: str, new: NewClass) -> ClassInfo:
        return await classes.add(self.parts, name, new)

    async def remove_class(self, name: str) -> None:
        await classes.remove(self.parts, name)

    async def duplicates(
        self, media_types: Sequence[str] = (), wait: float | None = None
    ) -> Duplicates:
        planning.check_media_types(media_types, self.registry.names)
        return await duplicates.find(self.parts, media_types, wait)

    async def check(self, repair: bool = False) -> Findings:
        return await maintenance.check(self.parts, self.pipeline, repair)

    async def rebuild(self) -> None:
        await maintenance.rebuild(self.parts, self.pipeline)

    async def status(self) -> api.Status:
        # Counted first: by the time a scan ends, the catalogue shows what it found.
        scans = self.pipeline.intake.scans
        status = await self.catalogue.read(status_of, self.registry.names)
        status.progress.scans = scans
        status.pending += scans + len(
            await self.catalogue.read(upkeep.refills, self.registry.names)
        )
        if not status.pending and self.pipeline.busy:
            status.pending = await classes.pending(self.parts)
        # Local services start when they are needed.
        down = await self.registry.refresh() if self.settings.remote_services else {}
        status.services = {name: "down" if name in down else "up" for name in self.registry.names}
        status.stalled = self.pipeline.stalled if status.pending and not scans else None
        return status

    async def categories(self) -> list[api.CategoryInfo]:
        offer = await self.registry.offer()
        if not offer.manifests:
            raise Unavailable("No service has answered yet.")
        return planning.catalogue_of_categories(names.offered(offer), self.settings.weights)


def _without_segment(id: str) -> str:
    return parts["object"] if (parts := api.ID.fullmatch(id)) else id
