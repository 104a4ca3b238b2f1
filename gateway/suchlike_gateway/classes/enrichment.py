"""Semantic enrichment: the models that clearly belong to a class get its tag."""

import json
import logging
from collections.abc import Sequence

from pyroaring import BitMap

from suchlike.errors import SuchlikeError, Unavailable
from suchlike.messages.classes import Judge
from suchlike_gateway.classes import records, training
from suchlike_gateway.classes.records import Entry
from suchlike_gateway.parts import Parts
from suchlike_gateway.registry import Offer
from suchlike_gateway.search.calls import side_by_side

OBJECTS_A_REQUEST = 256

log = logging.getLogger(__name__)


async def enrich(parts: Parts) -> bool:
    """Has every class judge the objects that it has not yet. False if a service was away."""
    offer = await parts.registry.offer()
    if not (service := training.service_of(offer)):
        return True
    behind = [entry for entry, _ in await _behind(parts, offer, service)]
    # The built-in ones share each reading of a feature file. A damaged class holds up no other.
    groups = [[e for e in behind if not e.training], *([e] for e in behind if e.training)]
    is_done = True
    for group in filter(None, groups):
        try:
            current = [await _brought_up_to_date(parts, offer, service, entry) for entry in group]
            await tag_members(parts, offer, service, current)
        except Unavailable:
            is_done = False
        except SuchlikeError as error:
            log.warning("Cannot tag the members of the class %s: %s", group[0].name, error)
    return is_done


async def pending(parts: Parts) -> int:
    """The objects that await some class's verdict."""
    offer = await parts.registry.offer()
    service = training.service_of(offer)
    behind = await _behind(parts, offer, service) if service else []
    return len(BitMap().union(*(numbers for _, left in behind for numbers in left.values())))


async def tag_members(parts: Parts, offer: Offer, service: str, group: Sequence[Entry]) -> None:
    waiting = await parts.catalogue.read(records.unjudged, service, group)
    known = offer.manifests[service].features

    async def judge(extracted: str, numbers: list[int]) -> None:
        features = {
            name: version
            for name, version in json.loads(extracted).items()
            if name in known and training.TERM in known[name].terms
        }
        request = Judge({entry.name: entry.model for entry in group}, numbers, features)
        members = (await parts.transport.call(service, request)).members
        for entry in group:
            scores = members[entry.name]
            await parts.catalogue.write(records.record, entry, extracted, numbers, scores)

    batches = []
    for extracted in {key for left in waiting.values() for key in left}:
        numbers = list(
            BitMap().union(*(left.get(extracted, BitMap()) for left in waiting.values()))
        )
        starts = range(0, len(numbers), OBJECTS_A_REQUEST)
        batches += [(extracted, numbers[start : start + OBJECTS_A_REQUEST]) for start in starts]
    workers = parts.settings.worker_count
    for start in range(0, len(batches), workers):
        await side_by_side(judge(*batch) for batch in batches[start : start + workers])


async def _behind(
    parts: Parts, offer: Offer, service: str
) -> list[tuple[Entry, dict[str, BitMap]]]:
    if not offer.held[service]:
        return []
    entries = await parts.catalogue.read(records.entries, offer.manifests[service].classes)
    waiting = await parts.catalogue.read(records.unjudged, service, [*entries.values()])
    return [(entries[name], left) for name, left in waiting.items() if left]


async def _brought_up_to_date(parts: Parts, offer: Offer, service: str, entry: Entry) -> Entry:
    """A user's class learns the features that the library has gained."""
    if not entry.training:
        return entry
    extended = await training.extended(parts, entry.training, offer, service)
    if extended == entry.training:
        return entry
    if not await parts.catalogue.write(records.retrained, entry.name, extended):
        await training.discard(parts, extended)
    return Entry.trained(entry.name, entry.description, extended)
