"""Checking, repairing and rebuilding a library, while it goes on being used."""

from typing import TYPE_CHECKING

from suchlike.api.maintenance import Findings, Problem
from suchlike.errors import Unavailable
from suchlike_gateway.catalogue import upkeep
from suchlike_gateway.maintenance.audit import Audit
from suchlike_gateway.maintenance.blobs import (
    check_classes,
    check_codebooks,
    check_leftovers,
    check_uploads,
)
from suchlike_gateway.parts import Parts

if TYPE_CHECKING:
    from suchlike_gateway.ingest.pipeline import Pipeline


async def check(parts: Parts, pipeline: Pipeline, repair: bool) -> Findings:
    """A repair that needs an original is left pending."""
    async with pipeline.maintaining:
        if damage := await _damage_to_the_catalogue(parts):
            return Findings([damage])
        down = await parts.registry.refresh()
        problems = [Problem(f"the {name} service", why, False) for name, why in down.items()]
        problems += await check_uploads(parts, repair)
        problems += await check_codebooks(parts, repair)
        problems += await check_classes(parts)
        for service in parts.registry.names:
            if service not in down:
                problems += await Audit(parts, service, repair).run()
        problems += await check_leftovers(parts, repair)
    if repair:
        pipeline.wake()
    return Findings(problems)


async def rebuild(parts: Parts, pipeline: Pipeline) -> None:
    """Returns when the collections are full. An object without a feature file is left pending."""
    async with pipeline.maintaining:
        if damage := await _damage_to_the_catalogue(parts):
            raise Unavailable(f"The catalogue is damaged. {damage.fault}")
        if down := await parts.registry.refresh():
            raise Unavailable(" ".join(down.values()))
        await check_codebooks(parts, repair=True)
        for service in parts.registry.names:
            audit = Audit(parts, service, repair=True)
            await audit.drop_collections(keep=[])
            await audit.run()
    pipeline.wake()


async def notice_lost_collections(parts: Parts) -> None:
    """As after restoring a backup without them. The next `index` or `serve` refills them."""
    settings = parts.settings
    if not (settings.qdrant_url or settings.remote_services):
        for service in await parts.catalogue.read(upkeep.holders):
            if not (settings.library / "collections" / service).exists():
                await parts.catalogue.write(upkeep.begin_refill, service)


async def resume(parts: Parts, pipeline: Pipeline) -> None:
    """Finishes a repair or a rebuild that was cut short."""
    if pipeline.maintaining.locked():
        return
    async with pipeline.maintaining:
        for service in await parts.catalogue.read(upkeep.refills, parts.registry.names):
            await Audit(parts, service, repair=True).run()


async def _damage_to_the_catalogue(parts: Parts) -> Problem | None:
    """All else is judged by the catalogue, so nothing may be repaired from a damaged one."""
    if parts.catalogue.embedded and (found := await parts.catalogue.read(upkeep.damage)):
        cause = " ".join(found[0].split())
        return Problem("catalogue.sqlite", f"Restore it from a backup: {cause}", False)
    return None
