"""Runs one query, and keeps its scores so that it can be ranked again with other weights."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from suchlike import api
from suchlike.api.stream import NewWeights
from suchlike.errors import BadRequest, Outdated
from suchlike_gateway.catalogue import filters, views
from suchlike_gateway.parts import Parts
from suchlike_gateway.search import fusion, names, planning, sequences
from suchlike_gateway.search.calls import Calls, side_by_side
from suchlike_gateway.search.describing import DescribedTerm, Describer
from suchlike_gateway.search.matching import Found, Matcher
from suchlike_gateway.search.results import hits

SEGMENTS_PER_HIT = 20
ANCHORS_PER_STEP, NEIGHBOURS_PER_STEP = 100, 2000
"""A sequence's steps are also scored around each other's best segments."""
GLIMPSE_LIMIT = 50
"""A stream's first search, without the neural features, holds up its second. So it is short."""

Arrival = Callable[[str, dict[int, fusion.ScoredTerm]], Awaitable[None]]
"""Told of a medium's scores for some terms, by their positions in the query."""


@dataclass
class Step:
    terms: list[DescribedTerm]
    within: float
    first_position: int
    found: dict[str, Found] = field(default_factory=dict)

    def scored(self, media_type: str) -> list[fusion.ScoredTerm]:
        return self.found[media_type].scored(self.terms, media_type)


class Execution:
    def __init__(self, parts: Parts, query: api.Query, arrival: Arrival | None = None) -> None:
        planning.check_media_types(query.media_types, parts.registry.names)
        self._parts, self._query, self._arrival = parts, query, arrival
        self._missing: set[str] = set()
        self._spans: dict[int, tuple[float, float]] = {}
        self._timings = {"describe": 0.0, "match": 0.0, "fuse": 0.0}
        self.searches_left = 0
        self._start_afresh()
        if len(self._terms) > api.MAX_TERMS:
            raise BadRequest(f"A query takes at most {api.MAX_TERMS} terms.")
        self._check_weights([term.weight for term in self._terms])

    async def run(self) -> api.SearchReply:
        try:
            return await self._run()
        except Outdated:
            await self._parts.registry.refresh()
            self._start_afresh()
            return await self._run()

    async def reply(self) -> api.SearchReply:
        """The ranking of what has arrived."""
        return (await self._ranked())[0]

    def weigh(self, changes: Sequence[NewWeights]) -> None:
        if len(changes) != len(self._terms):
            raise BadRequest(f"Give weights for each of the query's {len(self._terms)} terms.")
        pairs = list(zip(self._terms, changes, strict=True))
        weights = [term.weight if new.weight is None else new.weight for term, new in pairs]
        self._check_weights(weights)
        for (term, new), weight in zip(pairs, weights, strict=True):
            if (searched := _weights_of(term)) and not any((searched | new.categories).values()):
                raise BadRequest("Give at least one category a weight above 0.")
            asked = {name for name, share in new.categories.items() if share}
            if (unsearched := asked - searched.keys()) or (weight and not term.term.weight):
                subject = f"The category {min(unsearched)}" if unsearched else "A term of weight 0"
                raise BadRequest(f"{subject} was not searched. Send the query again with it.")
        for (term, new), weight in zip(pairs, weights, strict=True):
            term.weight = weight
            for medium, mix in term.mixes.items():
                shares = {name: new.categories.get(name, w) for name, w in mix.categories.items()}
                term.mixes[medium] = replace(mix, categories=shares)

    def _start_afresh(self) -> None:
        self._terms: list[DescribedTerm] = []
        self._components: list[list[Step]] = []
        for component in self._query.components:
            self._components.append(steps := [])
            for step in (api.Step(component.terms), *component.then):
                terms = [DescribedTerm(term, term.type, term.weight) for term in step.terms]
                steps.append(Step(terms, step.within, len(self._terms)))
                self._terms += terms

    def _check_weights(self, weights: Sequence[float]) -> None:
        """A component whose terms all weigh 0 is as good as absent."""
        components = [
            [weights[step.first_position :][: len(step.terms)] for step in steps]
            for steps in self._components
        ]
        present = [steps for steps in components if any(map(any, steps))]
        if not present or not all(max(step) > 0 for steps in present for step in steps):
            raise BadRequest("Each component and step needs a term with a weight above 0.")

    async def _run(self) -> api.SearchReply:
        started, query, catalogue = time.perf_counter(), self._query, self._parts.catalogue
        offer = await self._parts.registry.offer()
        if weights := self._parts.settings.weights:
            planning.warn_of_idle_weights(weights, names.offered(offer))
        allowed = await catalogue.read(filters.matching, query.where) if query.where else None
        media_types = [name for name in offer.manifests if name in (query.media_types or [name])]
        calls = Calls(self._parts, offer)
        self._missing = calls.missing
        describer = Describer(self._parts, offer, calls, media_types, allowed)
        matcher = Matcher(catalogue, offer, calls, query.limit, allowed)
        for first, *later in self._components:
            if self._arrival and not later:
                glimpsed = {media_type: asyncio.Event() for media_type in media_types}
                for term in first.terms:
                    term.glimpsed = glimpsed

        async def describe() -> None:
            await side_by_side(map(describer.describe, self._terms))
            self._timings["describe"] = time.perf_counter() - started

        async def search() -> None:
            self.searches_left = len(self._components) * len(media_types)
            await side_by_side(
                self._search(matcher, steps, media_type)
                for steps in self._components
                for media_type in media_types
            )

        await side_by_side([describe(), search()])
        self._timings["match"] = time.perf_counter() - started - self._timings["describe"]
        reply, crowded = await self._ranked()
        if crowded:
            matcher.left_out |= await catalogue.read(views.hidden)
            await search()
            return await self.reply()
        return reply

    async def _search(self, matcher: Matcher, steps: list[Step], media_type: str) -> None:
        examples = [term for term in self._terms if term.term.type == "like"]
        for example in examples:
            await example.ready_for(media_type)
        matcher.left_out.update(term.example for term in examples if term.example is not None)
        if steps[0].terms[0].glimpsed:
            await self._glimpse(matcher, steps[0], media_type)
        for term in (term for step in steps for term in step.terms):
            await term.ready_for(media_type)
        found = await side_by_side(matcher.find(step.terms, media_type) for step in steps)
        if len(steps) > 1:
            found = await self._with_neighbours(matcher, steps, found, media_type)
        self.searches_left -= 1
        await self._take(steps, found, media_type)

    async def _glimpse(self, matcher: Matcher, step: Step, media_type: str) -> None:
        """Searches by what is described early. The whole search then replaces these scores."""
        neural, found = planning.neural_features(matcher.offer), None
        for term in step.terms:
            await term.ready_for(media_type, but_for=neural)
        if not all(term.is_ready_for(media_type) for term in step.terms):
            brief = replace(matcher, limit=min(matcher.limit, GLIMPSE_LIMIT))
            found = await brief.find(step.terms, media_type)
        step.terms[0].glimpsed[media_type].set()
        if found:
            await self._take([step], [found], media_type)

    async def _take(self, steps: list[Step], found: list[Found], media_type: str) -> None:
        for step, theirs in zip(steps, found, strict=True):
            step.found[media_type] = theirs
        if self._arrival and any(any(theirs.terms) for theirs in found):
            scored = [term for step in steps for term in step.scored(media_type)]
            await self._arrival(media_type, dict(enumerate(scored, steps[0].first_position)))

    async def _with_neighbours(
        self, matcher: Matcher, steps: list[Step], found: list[Found], media_type: str
    ) -> list[Found]:
        """One step's best matches need not lie near another's, so each is scored there too."""
        catalogue, pairs = self._parts.catalogue, list(zip(steps, found, strict=True))
        fused = [fusion.fuse_component(one.scored(step.terms, media_type)) for step, one in pairs]
        best = [one.take(np.argsort(-one.scores)[:ANCHORS_PER_STEP]) for one in fused]
        order = np.argsort(-np.concatenate([one.scores for one in best]), kind="stable")
        anchors = np.concatenate([one.segments for one in best])[order].tolist()
        reach = sum(step.within + _seconds(step) for step in steps) - steps[0].within
        near = await catalogue.read(views.around, anchors, reach, NEIGHBOURS_PER_STEP)
        known = [set(one.segments.tolist()) for one in fused]
        more = await side_by_side(
            matcher.score(step.terms, media_type, [key for key in near if key not in scored])
            for step, scored in zip(steps, known, strict=True)
        )
        self._spans |= await catalogue.read(views.spans, set(near).union(*known))
        return [one + other for one, other in zip(found, more, strict=True)]

    async def _ranked(self) -> tuple[api.SearchReply, bool]:
        """Also whether objects that are not visible took the places of some hits."""
        started, query = time.perf_counter(), self._query
        fused = [
            self._fused(steps, media_type)
            for steps in self._components
            for media_type in sorted(steps[0].found)
            if any(steps[0].found[media_type].terms)
        ]
        ranked = fusion.rank(fused, query.limit, SEGMENTS_PER_HIT, query.min_score)
        kinds, weights = [t.kind for t in self._terms], list(map(_weights_of, self._terms))
        results = await self._parts.catalogue.read(hits, ranked)
        timings = self._timings | {"fuse": time.perf_counter() - started}
        reply = api.SearchReply(results, sorted(self._missing), timings, kinds, weights)
        return reply, len(results) < len(ranked)

    def _fused(self, steps: list[Step], media_type: str) -> fusion.Fused:
        fused = [fusion.fuse_component(step.scored(media_type)) for step in steps]
        if len(steps) == 1:
            return fused[0]
        pairs = zip(fused, steps, strict=True)
        scores = [sequences.StepScores(one, step.within, _seconds(step)) for one, step in pairs]
        return sequences.chain(scores, self._spans)


def _seconds(step: Step) -> float:
    return max((term.seconds for term in step.terms if term.weight > 0), default=0.0)


def _weights_of(term: DescribedTerm) -> dict[str, float]:
    """Where media differ, the first one's."""
    mixes = reversed(term.mixes.values())
    return {name: weight for mix in mixes for name, weight in mix.categories.items()}
