"""Puts a case to the library and judges the reply."""

import asyncio
import os
import re
from codecs import BOM_UTF8
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import msgspec

from suchlike.api import MAX_LIMIT, Component, Hit, Query, Term
from suchlike.asking import file_term
from suchlike.errors import BadRequest, Unavailable
from suchlike.library import Library
from suchlike_gateway.evaluation.cases import Case, Cases
from suchlike_gateway.evaluation.metrics import Ranking

Weights = Mapping[str, float]
"""By category. Empty stands for the mix in force."""

SHOWN_HITS = 8


@dataclass(frozen=True)
class Answer:
    case: Case
    term: str
    """The type that the query was searched as."""
    ranking: Ranking
    first_hits: list[Hit]

    @classmethod
    def of(cls, case: Case, term: str, hits: list[Hit]) -> Self:
        return cls(case, term, case.ranking(hits), hits[:SHOWN_HITS])


class Judge:
    def __init__(self, library: Library, cases: Cases, counts: dict[str, int], limit: int) -> None:
        """`counts` is the library's number of objects by media type."""
        self._library, self._among, self._counts, self._limit = library, cases.among, counts, limit
        self._media_types = sorted({cases.objects[key].media_type for key in cases.among or ()})
        self.unlabelled = sum(counts[name] for name in self._media_types) - len(cases.among or ())

    async def answer(self, case: Case, weights: Weights) -> Answer:
        return Answer.of(case, *await self._search(case, weights))

    async def alone(self, case: Case, categories: Sequence[str]) -> list[list[Hit]]:
        """Each category's own results. Side by side, so that fusing overlaps with matching."""
        return await asyncio.gather(*(self.hits(case, {name: 1.0}) for name in categories))

    async def hits(self, case: Case, weights: Weights) -> list[Hit]:
        """For a case that has had an answer. A category may still have nothing to go on."""
        try:
            return (await self._search(case, weights))[1]
        except BadRequest:
            return []

    async def _search(self, case: Case, weights: Weights) -> tuple[str, list[Hit]]:
        # Results that are passed over should not use up the limit.
        spare = self.unlabelled + bool(case.ignored)
        limit = min(self._limit + spare, MAX_LIMIT)
        reply = await self._library.search(
            _query(case),
            categories={name: weight for name, weight in weights.items() if weight},
            media_types=self._media_types,
            limit=limit,
        )
        if silent := [name for name in reply.missing if self._counts.get(name)]:
            raise Unavailable(f"The {' and '.join(silent)} service did not answer.")
        hits = [
            hit
            for hit in reply.results
            if hit.id != case.ignored and (self._among is None or hit.id in self._among)
        ]
        return "query" if case.type == "query" else reply.terms[0], hits[: self._limit]


def _query(case: Case) -> Query:
    term = _term(case)
    if case.type != "query":
        return Query([Component([term])])
    try:
        return msgspec.json.decode((term.data or b"").removeprefix(BOM_UTF8), type=Query)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise BadRequest(f"The query is wrong: {error}") from None


def _term(case: Case) -> Term:
    if case.type == "like":
        name = os.path.basename(case.query)
        # A segment's id is its object's, and then its position.
        return Term("like", id=name if re.fullmatch(rf"{case.own}-\d+", name) else case.own)
    if isinstance(case.query, Path):
        if not os.path.isfile(case.query):
            raise BadRequest("There is no such file. To search for words, set the type to text.")
        return file_term(case.type, case.query)
    return Term("text", text=case.query)
