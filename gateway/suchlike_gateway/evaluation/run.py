"""A whole evaluation: search for every case, tune if asked, then try each category alone."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from suchlike.api import CategoryInfo, Failure, Object
from suchlike.errors import BadRequest, TooLarge, Unreadable
from suchlike.library import Library
from suchlike.user_files import shown
from suchlike_gateway.evaluation import tuning
from suchlike_gateway.evaluation.cases import Cases, find_cases
from suchlike_gateway.evaluation.judge import Answer, Judge, Weights
from suchlike_gateway.evaluation.metrics import Ranking
from suchlike_gateway.evaluation.results import Evaluation, Tuning
from suchlike_gateway.evaluation.truth import Truth

Track = Callable[[Sequence[Any], str], Iterable[Any]]
"""Shows progress through some items, under a title."""

LEAST_QUERIES_TO_TUNE = 4


async def evaluate(
    library: Library, truth: Truth, *, limit: int, named: Weights, tune: bool, track: Track
) -> Evaluation:
    """`named` holds the categories to search with, if not the default mixes."""
    cases, status = await find_cases(library, truth), await library.status()
    judge = Judge(library, cases, status.objects, limit)
    run = _Run(judge, await library.categories(), cases.objects, named, limit, track)
    answers, skipped = await run.answers(cases)
    tuned = None
    if tune:
        answers, tuned = await run.tune(answers)
    notes = []
    if status.pending:
        notes.append(f"Indexing is not finished ({status.pending} pending), so figures may change.")
    if judge.unlabelled:
        notes.append(f"Unlabelled objects ({judge.unlabelled}) were left out of the results.")
    alone = await run.each_category(answers, every=tune)
    return Evaluation(answers, alone, cases.objects, limit, tuned, skipped, notes)


@dataclass(frozen=True)
class _Run:
    judge: Judge
    categories: list[CategoryInfo]
    objects: dict[str, Object]
    named: Weights
    limit: int
    track: Track

    async def answers(self, cases: Cases) -> tuple[list[Answer], list[Failure]]:
        answers, refused = [], []
        for case in self.track(cases.cases, "Searching"):
            try:
                answers.append(await self.judge.answer(case, self.named))
            except (BadRequest, TooLarge, Unreadable) as error:
                refused.append(Failure(shown(case.query), str(error)))
        if not answers:
            causes = [f"{failure.path}: {failure.reason}" for failure in refused + cases.skipped]
            cause = causes[0] if causes else "No two different files share a label."
            raise BadRequest(f"No query could be scored. {cause}")
        return answers, cases.skipped + refused

    async def each_category(self, answers: list[Answer], every: bool) -> dict[str, list[Ranking]]:
        """Each category in use, or `every` one that could be, on the queries that it takes."""
        candidates = self._candidates(answers)
        rankings = defaultdict(list)
        for answer in self.track(answers, "Each category alone"):
            in_use = self._in_use(answer.term)
            names = [name for name in candidates[answer.term] if every or name in in_use]
            if len(names) == len(in_use) == 1 and not every:
                rankings[names[0]].append(answer.ranking)
                continue
            for name, hits in zip(names, await self.judge.alone(answer.case, names), strict=True):
                rankings[name].append(answer.case.ranking(hits))
        return rankings

    async def tune(self, answers: list[Answer]) -> tuple[list[Answer], Tuning]:
        """Fits weights to half of the queries, and answers the others with them."""
        if len(answers) < LEAST_QUERIES_TO_TUNE:
            raise BadRequest(f"Tuning needs at least {LEAST_QUERIES_TO_TUNE} queries.")
        groups = [(answer.term, answer.case.label) for answer in answers]
        training, held_out = tuning.split(answers, groups)
        current = {answer.term: self._in_use(answer.term) for answer in answers}
        fitted = dict(current)
        for term, names in self._candidates(training).items():
            cases = [answer.case for answer in training if answer.term == term]
            examples = [
                tuning.Example(await self.judge.alone(case, names), case.judged())
                for case in self.track(cases, f"Tuning for {term}")
            ]
            start = [current[term].get(name, 0.0) for name in names]
            weights = tuning.fit(examples, start, self.limit) if names else []
            fitted[term] = current[term] | dict(zip(names, weights, strict=True))
        retried = [
            Answer.of(each.case, each.term, await self.judge.hits(each.case, fitted[each.term]))
            for each in self.track(held_out, "Trying the weights")
        ]
        before = [answer.ranking for answer in held_out]
        return retried, Tuning(
            len(training), before, self._as_settings(current), self._as_settings(fitted)
        )

    def _in_use(self, term: str) -> dict[str, float]:
        usable = [each for each in self.categories if each.extracted and term in each.terms]
        weights = self.named or {each.name: each.mix.get(term, 0) for each in usable}
        in_use = {name: weight for name, weight in weights.items() if weight}
        # A library that lacks all the default categories is searched with those that it has.
        return in_use or {each.name: 1.0 for each in usable}

    def _candidates(self, answers: list[Answer]) -> dict[str, list[str]]:
        """By type of term, the categories that could find what those queries are after."""
        wanted: dict[str, set[str]] = defaultdict(set)
        for answer in answers:
            wanted[answer.term].update(self.objects[key].media_type for key in answer.case.grades)
        return {
            term: [
                category.name
                for category in self.categories
                if category.extracted
                and term in category.terms
                and media_types.intersection(category.media_types)
                and (not self.named or category.name in self.named)
            ]
            for term, media_types in wanted.items()
        }

    def _as_settings(self, mixes: dict[str, dict[str, float]]) -> dict[str, float]:
        """A category that the setting leaves out keeps its default, so unused ones get a 0."""
        return {
            f"{term}.{category.name}": mix.get(category.name, 0.0)
            for term, mix in mixes.items()
            for category in self.categories
            if category.name in mix or (category.extracted and category.mix.get(term))
        }
