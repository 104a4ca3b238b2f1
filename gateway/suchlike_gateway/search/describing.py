"""Turns a query's terms into the vectors that each medium is searched with."""

import asyncio
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from pyroaring import BitMap

from suchlike import api, messages
from suchlike.blobs import scratch_key
from suchlike.errors import BadRequest, Unavailable, Unreadable
from suchlike.vectors import Description
from suchlike_gateway import classes
from suchlike_gateway.catalogue import views
from suchlike_gateway.identify import Identifier
from suchlike_gateway.parts import Parts
from suchlike_gateway.registry import Offer
from suchlike_gateway.search import fusion, names, planning
from suchlike_gateway.search.calls import Calls, side_by_side


@dataclass
class DescribedTerm:
    """Filled in as services answer, so that no medium waits for another's features."""

    term: api.Term
    kind: str
    weight: float
    mixes: dict[str, fusion.Mix] = field(default_factory=dict)
    features: dict[str, Description] = field(default_factory=dict)
    named: dict[str, names.Named] = field(default_factory=dict)
    example: int | None = None
    """The object that a `like` term leaves out."""
    glimpsed: Mapping[str, asyncio.Event] = field(default_factory=dict)
    """On a stream, by medium: set once it has been searched without the neural features."""
    _awaited: set[str] | None = None
    _changed: asyncio.Event = field(default_factory=asyncio.Event)

    def expect(self, features: Collection[str]) -> None:
        self._awaited = set(features)
        self._changed.set()

    def is_ready_for(self, media_type: str, but_for: Collection[str] = ()) -> bool:
        needed = self.mix(media_type).feature_names.difference(but_for)
        return self._awaited is not None and not self._awaited & needed

    async def ready_for(self, media_type: str, but_for: Collection[str] = ()) -> None:
        while not self.is_ready_for(media_type, but_for):
            self._changed.clear()
            await self._changed.wait()

    def mix(self, media_type: str) -> fusion.Mix:
        return self.mixes.get(media_type, fusion.Mix({}, {}))

    @property
    def seconds(self) -> float:
        """How long a sound or a clip lasts, as far as its features show."""
        rows = (part for one in self.features.values() for part in (one, *one.evidence.values()))
        return max((float(part.times.max(initial=0)) for part in rows), default=0.0)


class Describer:
    def __init__(
        self,
        parts: Parts,
        offer: Offer,
        calls: Calls,
        media_types: Collection[str],
        allowed: BitMap | None,
    ) -> None:
        self._parts, self._offer, self._calls = parts, offer, calls
        self._media_types, self._allowed = media_types, allowed

    async def describe(self, described: DescribedTerm) -> None:
        if described.weight:
            await self._describe(described, described.term)
        described.expect(())

    async def _describe(self, described: DescribedTerm, term: api.Term) -> None:
        kinds = {kind for manifest in self._offer.manifests.values() for kind in manifest.terms}
        if term.type == "like":
            await self._recall(described)
        elif term.type == "text":
            if not (text := (term.text or "").strip()):
                raise BadRequest("A text term needs some words in `text`.")
            read = self._parts.catalogue.read
            described.named = await read(names.find, text, self._offer, self._allowed)
            await self._read(described, None, text)
        elif term.type not in {*kinds, "file"}:
            if not self._calls.missing:
                choice = ", ".join(sorted({*kinds, "like", "text"}))
                raise BadRequest(
                    f"No service takes terms of type {term.type}. There are: {choice}."
                )
        elif term.type == "class":
            if not term.name:
                raise BadRequest("A class term needs the class's `name`.")
            await self._read(described, *await classes.model_of(self._parts, term.name))
        elif term.type == "motion":
            if not term.paths and not term.background:
                raise BadRequest("A motion term needs `paths` or `background`.")
            await self._read(described, None)
        elif term.data:
            await self._read_file(described, term.data, term.name or "")
        elif term.name:
            raise BadRequest(f"{term.name} is empty.")
        else:
            hint = ' For words, give it "type": "text".' if term.text else ""
            raise BadRequest(f"The term has no `data`.{hint}")

    async def _read_file(self, described: DescribedTerm, data: bytes, name: str) -> None:
        media = messages.MediaRef(blob=(key := scratch_key()), name=name)
        try:
            await asyncio.to_thread(self._parts.blobs.put, key, data)
            if kind := await self._identify(media) if described.kind == "file" else described.kind:
                described.kind = kind
                await self._read(described, media)
        except Unreadable as error:
            subject = name or f"the {described.term.type} term"
            raise Unreadable(f"Cannot read {subject}: {error}") from None
        finally:
            await asyncio.to_thread(self._parts.blobs.delete, key)

    async def _identify(self, media: messages.MediaRef) -> str | None:
        registry = self._parts.registry
        identifier = Identifier(self._parts.transport, registry.names, self._offer.manifests)
        likely = identifier.claimants(media.name)
        if likely:
            registry.wake(self._mixes(likely[0], {}, self._offer))
        try:
            async with asyncio.timeout(self._parts.settings.deadline):
                kind, _ = await identifier.identify(messages.IdentifyTerm(media))
        except Unavailable, TimeoutError:
            self._calls.missing |= set(identifier.silent or likely or registry.names)
            return next(iter(likely), None)
        if kind is None:
            raise Unreadable("It is not an image, a sound, a video or a 3D model.")
        return kind

    def _mixes(self, kind: str, asked: dict[str, float], offer: Offer) -> dict[str, fusion.Mix]:
        weights = self._parts.settings.weights
        return planning.mixes_for(kind, asked, offer, self._media_types, weights)

    async def _plan(self, described: DescribedTerm) -> messages.Versions:
        """Sets the term's mixes, and returns the features that services must describe."""
        kind, asked = described.kind, described.term.categories
        # If no name matches, a library that lacks the other categories must still say so.
        offer = names.offered(self._offer) if described.named or asked else self._offer
        if asked:
            planning.check_categories(asked, kind, offer)
        described.mixes = mixes = self._mixes(kind, asked, offer)
        if asked or not mixes:
            present = await self._parts.catalogue.read(views.present_media_types, self._media_types)
            planning.require_extracted(kind, asked, offer, mixes, present)
        served = {
            medium: planning.features_of(medium, mix, self._offer) for medium, mix in mixes.items()
        }
        self._parts.registry.wake(medium for medium, features in served.items() if features)
        return {name: version for theirs in served.values() for name, version in theirs.items()}

    async def _read(
        self, described: DescribedTerm, media: messages.MediaRef | None, text: str = ""
    ) -> None:
        term, kind = described.term, described.kind
        left, reasons = await self._plan(described), set[str]()
        neural = left.keys() & planning.neural_features(self._offer) if described.glimpsed else ()
        described.expect(left)

        def shares_of(part: Collection[str]) -> dict[str, messages.Versions]:
            features = {name: version for name, version in left.items() if name in part}
            return planning.describers(kind, features, self._offer, self._calls.missing)

        def settle(features: Collection[str]) -> None:
            for name in features:
                left.pop(name, None)
            described.expect(left)

        async def ask(service: str, features: messages.Versions) -> bool:
            request = messages.Describe(kind, features, media, text, term.paths, term.background)
            if features.keys().isdisjoint(neural):
                request.keep = bool(neural) and service in shares_of(neural)
            elif service in described.glimpsed:
                # A service does one thing at a time, so the first search would wait behind this.
                await described.glimpsed[service].wait()
            if reply := await self._calls.ask(service, request):
                described.features |= reply.features
                reasons.update(reply.unavailable.values())
                settle(features)
            return reply is not None

        async def describe(part: Collection[str]) -> None:
            # What a silent service was given goes to the next one that can do it.
            while shares := shares_of(part):
                if all(await side_by_side(ask(*share) for share in shares.items())):
                    break
            settle(part)

        if neural:
            await side_by_side(describe(part) for part in (left.keys() - neural, neural) if part)
        else:
            await describe(set(left))
        if reasons and not described.features and not described.named:
            raise Unavailable(" ".join(sorted(reasons)))

    async def _recall(self, described: DescribedTerm) -> None:
        if not (parts := api.ID.fullmatch(described.term.id or "")):
            raise BadRequest("A like term needs the `id` of an object or a segment.")
        position = int(parts["segment"]) if parts["segment"] else None
        entry = await self._parts.catalogue.read(views.entry, parts["object"], position)
        described.example, described.kind = entry.number, entry.media_type
        if not (manifest := self._offer.manifests.get(entry.media_type)):
            return
        wanted = await self._plan(described)
        features = {name: version for name, version in wanted.items() if name in manifest.features}
        request = messages.Describe(entry.media_type, features, like=(entry.number, position))
        if reply := await self._calls.ask(entry.media_type, request):
            described.features = reply.features
