"""Runs one query."""

import asyncio
import time
from collections.abc import Awaitable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from pyroaring import BitMap

from suchlike import api, messages
from suchlike.blobs import Blobs, scratch_key
from suchlike.errors import BadRequest, Crashed, Unavailable, Unreadable
from suchlike.settings import Settings
from suchlike.transports import Transport
from suchlike.vectors import Description, objects_of
from suchlike_gateway.catalogue import Catalogue, filters, views
from suchlike_gateway.identify import Identifier
from suchlike_gateway.registry import Offer, Registry
from suchlike_gateway.search import fusion, planning
from suchlike_gateway.search.results import hits

T = TypeVar("T")

SEGMENTS_PER_HIT = 20


@dataclass
class DescribedTerm:
    weight: float
    kind: str = ""
    mixes: dict[str, fusion.Mix] = field(default_factory=dict)
    features: dict[str, Description] = field(default_factory=dict)


class Execution:
    def __init__(
        self,
        settings: Settings,
        catalogue: Catalogue,
        blobs: Blobs,
        transport: Transport,
        registry: Registry,
        offer: Offer,
        query: api.Query,
    ) -> None:
        self._settings, self._catalogue, self._blobs = settings, catalogue, blobs
        self._transport, self._registry = transport, registry
        self._offer, self._query = offer, query
        self._missing = set(registry.names) - set(offer.manifests)
        self._left_out = BitMap()
        self._media_types = [m for m in offer.manifests if m in (query.media_types or [m])]

    async def run(self) -> api.SearchReply:
        started = time.perf_counter()
        components = self._checked_components()
        where = self._query.where
        allowed = await self._catalogue.read(filters.matching, where) if where else None
        described = await _all(_all(map(self._describe, terms)) for terms in components)
        timings = {"describe": time.perf_counter() - started, "match": 0.0, "fuse": 0.0}
        results, crowded = await self._rank(described, allowed, timings)
        if crowded:
            self._left_out |= BitMap(await self._catalogue.read(views.hidden))
            results, _ = await self._rank(described, allowed, timings)
        kinds = [term.kind for terms in described for term in terms]
        return api.SearchReply(results, sorted(self._missing), timings, kinds)

    async def _rank(
        self,
        described: list[list[DescribedTerm]],
        allowed: BitMap | None,
        timings: dict[str, float],
    ) -> tuple[list[api.Hit], bool]:
        """The hits, and whether objects that are not visible took the places of some."""
        started = time.perf_counter()
        matched = await _all(
            self._match(terms, media_type, allowed)
            for terms in described
            for media_type in self._media_types
        )
        after_matching = time.perf_counter()
        fused = [fusion.fuse_component(terms) for terms in matched if terms]
        ranked = fusion.rank(fused, self._query.limit, SEGMENTS_PER_HIT, self._query.min_score)
        results = await self._catalogue.read(hits, ranked)
        timings["match"] += after_matching - started
        timings["fuse"] += time.perf_counter() - after_matching
        return results, len(results) < len(ranked)

    def _checked_components(self) -> list[list[api.Term]]:
        planning.check_media_types(self._query.media_types, self._registry.names)
        components = [[t for t in part.terms if t.weight] for part in self._query.components]
        components = [terms for terms in components if terms]
        if not components or not all(any(t.weight > 0 for t in terms) for terms in components):
            raise BadRequest("Each component needs a term with a weight above 0.")
        if sum(map(len, components)) > api.MAX_TERMS:
            raise BadRequest(f"A query takes at most {api.MAX_TERMS} terms.")
        return components

    async def _describe(self, term: api.Term) -> DescribedTerm:
        kinds = {kind for manifest in self._offer.manifests.values() for kind in manifest.terms}
        if term.type == "like":
            return await self._describe_example(term)
        if term.type not in {*kinds, "file"}:
            if self._missing:
                return DescribedTerm(term.weight)
            choice = ", ".join(sorted({*kinds, "like"}))
            raise BadRequest(f"No service takes terms of type {term.type}. There are: {choice}.")
        if term.type == "text":
            if not (term.text or "").strip():
                raise BadRequest("A text term needs some words in `text`.")
            return await self._describe_as("text", term, None)
        if term.type == "motion":
            if not term.paths and not term.background:
                raise BadRequest("A motion term needs `paths` or `background`.")
            return await self._describe_as("motion", term, None)
        if not term.data:
            raise BadRequest(f"{term.name} is empty." if term.name else "The term has no `data`.")
        media = messages.MediaRef(blob=(key := scratch_key()), name=term.name or "")
        await asyncio.to_thread(self._blobs.put, key, term.data)
        try:
            kind = await self._identify(media) if term.type == "file" else term.type
            return (
                await self._describe_as(kind, term, media) if kind else DescribedTerm(term.weight)
            )
        except Unreadable as error:
            subject = term.name or f"the {term.type} term"
            raise Unreadable(f"Cannot read {subject}: {error}") from None
        finally:
            await asyncio.to_thread(self._blobs.delete, key)

    async def _identify(self, media: messages.MediaRef) -> str | None:
        identifier = Identifier(self._transport, self._registry.names, self._offer.manifests)
        likely = identifier.claimants(media.name)
        if likely:
            self._registry.wake(self._mixes(likely[0], {}))
        request = messages.IdentifyTerm(media)
        try:
            async with asyncio.timeout(self._settings.deadline):
                kind, _ = await identifier.identify(request)
        except (Unavailable, TimeoutError):
            self._missing |= set(identifier.silent or likely or self._registry.names)
            return next(iter(likely), None)
        if kind is None:
            raise Unreadable("It is not an image, a sound, a video or a 3D model.")
        return kind

    def _mixes(self, kind: str, asked: dict[str, float]) -> dict[str, fusion.Mix]:
        weights = self._settings.weights
        return planning.mixes_for(kind, asked, self._offer, self._media_types, weights)

    async def _plan(self, kind: str, term: api.Term) -> DescribedTerm:
        planning.check_categories(term.categories, kind, self._offer)
        mixes = self._mixes(kind, term.categories)
        if term.categories or not mixes:
            present = await self._catalogue.read(views.present_media_types, self._media_types)
            planning.require_extracted(kind, term.categories, self._offer, mixes, present)
        self._registry.wake(mixes)
        return DescribedTerm(term.weight, kind, mixes)

    async def _describe_as(
        self, kind: str, term: api.Term, media: messages.MediaRef | None
    ) -> DescribedTerm:
        described = await self._plan(kind, term)
        left, reasons = planning.features_of(described.mixes, self._offer), set[str]()

        async def ask(service: str, features: messages.Versions) -> bool:
            request = messages.Describe(
                kind, features, media, term.text or "", term.paths, term.background
            )
            if reply := await self._ask(service, request):
                described.features |= reply.features
                reasons.update(reply.unavailable.values())
                for name in features:
                    del left[name]
            return reply is not None

        # What a silent service was given goes to the next one that can do it.
        while shares := planning.describers(kind, left, self._offer, self._missing):
            if all(await _all(ask(*share) for share in shares.items())):
                break
        if reasons and not described.features:
            raise Unavailable(" ".join(sorted(reasons)))
        return described

    async def _describe_example(self, term: api.Term) -> DescribedTerm:
        if not (parts := api.ID.fullmatch(term.id or "")):
            raise BadRequest("A like term needs the `id` of an object or a segment.")
        entry = await self._catalogue.read(views.entry, parts["object"])
        position = int(parts["segment"]) if parts["segment"] else None
        await self._catalogue.read(views.span, entry.number, position or 0)  # It must exist.
        self._left_out.add(entry.number)
        if not (manifest := self._offer.manifests.get(entry.media_type)):
            return DescribedTerm(term.weight)
        described = await self._plan(entry.media_type, term)
        wanted = planning.features_of(described.mixes, self._offer)
        features = {name: version for name, version in wanted.items() if name in manifest.features}
        request = messages.Describe(entry.media_type, features, like=(entry.number, position))
        if reply := await self._ask(entry.media_type, request):
            described.features = reply.features
        return described

    async def _match(
        self, terms: Sequence[DescribedTerm], media_type: str, allowed: BitMap | None
    ) -> list[fusion.ScoredTerm]:
        mixes = [term.mixes.get(media_type, fusion.Mix({}, {})) for term in terms]
        versions = [planning.features_of({media_type: mix}, self._offer) for mix in mixes]
        asked = [
            messages.MatchTerm(
                {n: d for n, d in term.features.items() if n in used}, term.weight > 0
            )
            for term, used in zip(terms, versions, strict=True)
        ]
        if not any(term.features and term.positive for term in asked):
            return []
        request = messages.Match(
            asked,
            {name: version for used in versions for name, version in used.items()},
            self._query.limit,
            only=None if allowed is None else allowed.serialize(),
            without=self._left_out.serialize() if self._left_out else None,
        )
        if not (reply := await self._ask(media_type, request)):
            return []
        lacking = await self._lacking(mixes, reply, request.versions)
        return [
            fusion.ScoredTerm(term.weight, mix, matches, lacking)
            for term, mix, matches in zip(terms, mixes, reply.terms, strict=True)
        ]

    async def _lacking(
        self, mixes: Sequence[fusion.Mix], reply: messages.Matched, versions: messages.Versions
    ) -> dict[str, list[int]]:
        """Candidates that a feature left unscored because ingest has not reached them."""
        scored = [
            (name, set(objects_of(matches.segments).tolist()), name in mix.adders)
            for mix, term in zip(mixes, reply.terms, strict=True)
            for name, matches in term.items()
        ]
        candidates = set().union(*(numbers for _, numbers, _ in scored))
        suspects = {name: candidates - numbers for name, numbers, adds in scored if not adds}
        if not any(suspects.values()):
            return {}
        return await self._catalogue.read(views.lacking, suspects, versions)

    async def _ask(self, service: str, request: messages.Request[messages.R]) -> messages.R | None:
        """None if the service does not answer, which makes the reply partial."""
        if service not in self._missing:
            try:
                async with asyncio.timeout(self._settings.deadline):
                    return await self._transport.call(service, request)
            except Crashed as error:
                if isinstance(request, messages.Describe) and request.media:
                    raise Unreadable(str(error)) from None
                self._missing.add(service)
            except (Unavailable, TimeoutError):
                self._missing.add(service)
        return None


async def _all(calls: Iterable[Awaitable[T]]) -> list[T]:
    """Side by side. The first error is raised once all have ended, so that none is left running."""
    outcomes = await asyncio.gather(*calls, return_exceptions=True)
    results = []
    for outcome in outcomes:
        if isinstance(outcome, BaseException):
            raise outcome
        results.append(outcome)
    return results
