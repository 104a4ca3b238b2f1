"""Has one medium's service score segments for terms that are ANDed."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pyroaring import BitMap

from suchlike import messages
from suchlike.vectors import Matches, objects_of, segment_keys
from suchlike_gateway.catalogue import Catalogue, views
from suchlike_gateway.registry import Offer
from suchlike_gateway.search import fusion, names, planning
from suchlike_gateway.search.calls import Calls
from suchlike_gateway.search.describing import DescribedTerm


@dataclass
class Found:
    """For each term, its features' matches."""

    terms: list[dict[str, Matches]]
    lacking: dict[str, list[int]] = field(default_factory=dict)

    def scored(self, terms: Sequence[DescribedTerm], media_type: str) -> list[fusion.ScoredTerm]:
        """With the weights that the terms have now."""
        return [
            fusion.ScoredTerm(term.weight, term.mix(media_type), matches, self.lacking)
            for term, matches in zip(terms, self.terms, strict=True)
        ]

    def __add__(self, other: Found) -> Found:
        nothing = Matches.merge()
        terms = [
            {n: Matches.merge(one.get(n, nothing), two.get(n, nothing)) for n in one | two}
            for one, two in zip(self.terms, other.terms, strict=True)
        ]
        lacking = {
            name: self.lacking.get(name, []) + other.lacking.get(name, [])
            for name in self.lacking | other.lacking
        }
        return Found(terms, lacking)


@dataclass
class Matcher:
    catalogue: Catalogue
    offer: Offer
    calls: Calls
    limit: int
    allowed: BitMap | None
    left_out: BitMap = field(default_factory=BitMap)

    async def find(self, terms: Sequence[DescribedTerm], media_type: str) -> Found:
        positive = [term for term in terms if term.weight > 0]
        best = (
            term.named[media_type].numbers[: self.limit + len(self.left_out)].tolist()
            for term in positive
            if media_type in term.named
        )
        named = BitMap(number for numbers in best for number in numbers) - self.left_out
        first_segments = segment_keys(list(named), 0).tolist()
        found = await self._match(terms, media_type, self.allowed, first_segments)
        if named and len(positive) > 1:
            # The other terms' best moments in those objects need not be among their best of all.
            found += await self._match(terms, media_type, named, [])
        return found

    async def score(
        self, terms: Sequence[DescribedTerm], media_type: str, keys: list[int]
    ) -> Found:
        return await self._match(terms, media_type, self.allowed, keys, finding=False)

    async def _match(
        self,
        terms: Sequence[DescribedTerm],
        media_type: str,
        among: BitMap | None,
        also: list[int],
        finding: bool = True,
    ) -> Found:
        mixes = [term.mix(media_type) for term in terms]
        versions = [planning.features_of(media_type, mix, self.offer) for mix in mixes]
        asked = [
            messages.MatchTerm(
                {name: term.features[name] for name in used if name in term.features},
                positive=finding and term.weight > 0,
                weights=term.mix(media_type).shares(),
            )
            for term, used in zip(terms, versions, strict=True)
        ]
        found = Found([{} for _ in terms])
        if any(term.features and (term.positive or also) for term in asked):
            request = messages.Match(
                asked,
                {name: version for used in versions for name, version in used.items()},
                self.limit,
                only=None if among is None else among.serialize(),
                without=self.left_out.serialize() if self.left_out else None,
                also=also,
            )
            if reply := await self.calls.ask(media_type, request):
                found = Found(reply.terms, await self._lacking(mixes, reply, request.versions))
        for term, matches in zip(terms, found.terms, strict=True):
            if named := term.named.get(media_type):
                seen = (
                    part for one in found.terms for n, part in one.items() if n != names.FEATURE
                )
                matches[names.FEATURE] = named.matches(Matches.merge(*seen, Matches.of(also, 0)))
        return found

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
        return await self.catalogue.read(views.lacking, suspects, versions)
