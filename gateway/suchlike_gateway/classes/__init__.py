"""Generative classes: kinds of 3D model, learnt from sample meshes. No user's code gets here."""

import asyncio
import re
import uuid

from suchlike.api.classes import MAX_DESCRIPTION, MAX_SAMPLES, ClassInfo, NewClass
from suchlike.errors import BadRequest, NotFound, TooLarge, Unavailable
from suchlike.messages import MediaRef
from suchlike.messages.classes import PictureClass
from suchlike_gateway.catalogue.sql import fold
from suchlike_gateway.catalogue.tags import tidy
from suchlike_gateway.classes import records, training
from suchlike_gateway.classes.enrichment import enrich, pending, tag_members
from suchlike_gateway.classes.records import Details, Entry, Training
from suchlike_gateway.parts import Parts
from suchlike_gateway.registry import Offer
from suchlike_gateway.search.planning import check_categories

__all__ = ["add", "enrich", "listed", "model_of", "pending", "remove", "thumbnail"]

NAME = re.compile(r"\w[^/\\]{0,63}")


async def listed(parts: Parts) -> list[ClassInfo]:
    offer = await parts.registry.offer()
    if not (service := training.service_of(offer)):
        return []
    entries = await parts.catalogue.read(records.entries, offer.manifests[service].classes)
    counts = await parts.catalogue.read(records.member_counts)
    return [_info(entry, counts) for entry in entries.values()]


async def add(parts: Parts, name: str, new: NewClass) -> ClassInfo:
    """The class that had the name stays as it is until the new one is trained."""
    if not NAME.fullmatch(name := fold(tidy(name))) or not name.isprintable():
        raise BadRequest(
            "A class's name starts with a letter or a digit, and has up to 64 characters "
            "and no slash."
        )
    if len(new.meshes) > MAX_SAMPLES or len(new.description) > MAX_DESCRIPTION:
        raise TooLarge(
            f"A class takes up to {MAX_SAMPLES} meshes, "
            f"and a description of up to {MAX_DESCRIPTION:,} characters."
        )
    offer, service = await _service(parts)
    trained = None
    if new.meshes:
        check_categories(dict.fromkeys(new.categories, 1.0), training.TERM, offer)
        trained = await _trained(parts, offer, service, new)
        entry = Entry.trained(name, tidy(new.description), trained)
    elif (shipped := offer.manifests[service].classes.get(name)) and new == NewClass():
        entry = Entry(name, shipped.description, shipped.samples, shipped.revision)
    else:
        raise BadRequest(
            "A class needs at least one mesh, unless a built-in one is being restored."
        )
    old = await parts.catalogue.write(records.replace, name, entry.description, Details(trained))
    await training.discard(parts, old)
    await tag_members(parts, offer, service, [entry])
    return _info(entry, await parts.catalogue.read(records.member_counts))


async def remove(parts: Parts, name: str) -> None:
    entry, _ = await _find(parts, name)
    old = await parts.catalogue.write(records.replace, entry.name, "", Details(removed=True))
    await training.discard(parts, old)


async def model_of(parts: Parts, name: str) -> tuple[MediaRef | None, str]:
    """What a service describes a class term from: its file unless it is built in, and its name."""
    entry, _ = await _find(parts, name)
    return entry.model, entry.name


async def thumbnail(parts: Parts, name: str) -> bytes:
    entry, service = await _find(parts, name)
    return (await parts.transport.call(service, PictureClass(entry.name, entry.model))).jpeg


async def _trained(parts: Parts, offer: Offer, service: str, new: NewClass) -> Training:
    blank = Training(f"classes/{uuid.uuid4().hex}", len(new.meshes), new.categories)
    try:
        await asyncio.to_thread(
            lambda: list(map(parts.blobs.put, blank.meshes, new.meshes, strict=True))
        )
        return await training.extended(parts, blank, offer, service)
    except BaseException:
        await training.discard(parts, blank)
        raise


async def _service(parts: Parts) -> tuple[Offer, str]:
    offer = await parts.registry.offer()
    if not (service := training.service_of(offer)):
        raise Unavailable("Classes need the model3d service, which has not answered.")
    return offer, service


async def _find(parts: Parts, name: str) -> tuple[Entry, str]:
    offer, service = await _service(parts)
    built_in = offer.manifests[service].classes
    entries = await parts.catalogue.read(records.entries, built_in)
    if (name := fold(tidy(name))) in entries:
        return entries[name], service
    if name in built_in:
        raise NotFound(f"The class {name} was removed. `suchlike classes add {name}` restores it.")
    raise NotFound(f"No class is named {name}. There are: {', '.join(entries) or 'none'}.")


def _info(entry: Entry, counts: dict[str, int]) -> ClassInfo:
    members = counts.get(entry.name, 0)
    return ClassInfo(entry.name, entry.description, not entry.training, entry.samples, members)
