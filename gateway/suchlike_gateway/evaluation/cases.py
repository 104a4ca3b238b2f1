"""Ties the files that a truth file names to the library's objects."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from suchlike.api import ID, Failure, Object
from suchlike.errors import BadRequest, NotFound
from suchlike.library import Library
from suchlike.user_files import shown
from suchlike_gateway.evaluation.metrics import RELEVANT_GRADE, TOP_GRADE, Ranking
from suchlike_gateway.evaluation.truth import Classification, Labels, Question, Truth

MODEL_NAME = re.compile(r"[mM]?([0-9]{1,18})")
PAGE = 500
NOT_INDEXED = "It is not in the library. Check the path, or add it with `suchlike index`."


@dataclass(frozen=True)
class Case:
    """A query that can be scored. Objects are known by their ids."""

    query: Path | str
    type: str
    label: str
    grades: Mapping[str, int]
    """It may hold `ignored`, since the cases of one class share it."""
    own: str | None
    """The query file's own object, if it is in the library."""
    ignored: str | None
    """`own`, unless finding it is the point."""

    def judged(self) -> dict[str, int]:
        return {key: grade for key, grade in self.grades.items() if key != self.ignored}

    def ranking(self, hits: Iterable[Object]) -> Ranking:
        return Ranking.of([hit.id for hit in hits], self.judged())


@dataclass(frozen=True)
class Cases:
    cases: list[Case]
    objects: dict[str, Object]
    """All that the truth file names."""
    among: Collection[str] | None
    """If set, other results are passed over: nothing says whether they are right."""
    skipped: list[Failure]


async def find_cases(library: Library, truth: Truth) -> Cases:
    if isinstance(truth, Classification):
        found, labels = await _models(library, truth)
    elif isinstance(truth, Labels):
        found, labels = await _objects(library, truth.classes), truth.classes
    else:
        return await _asked(library, truth)
    classes: dict[str, dict[str, int]] = defaultdict(dict)
    for path, indexed in found.items():
        classes[labels[path]][indexed.id] = TOP_GRADE
    cases = [
        Case(path, "like", labels[path], classes[labels[path]], indexed.id, indexed.id)
        for path, indexed in found.items()
        if labels[path] and len(classes[labels[path]]) > 1
    ]
    objects = {indexed.id: indexed for indexed in found.values()}
    skipped = [Failure(shown(path), NOT_INDEXED) for path in labels if path not in found]
    return Cases(cases, objects, objects.keys(), skipped)


async def _asked(library: Library, questions: list[Question]) -> Cases:
    needed = dict.fromkeys(path for question in questions for path in question.grades)
    files = [question.query for question in questions if isinstance(question.query, Path)]
    found = await _objects(library, needed | dict.fromkeys(files))
    skipped = [Failure(shown(path), NOT_INDEXED) for path in needed if path not in found]
    cases = []
    for question in questions:
        grades: dict[str, int] = {}
        for path, grade in question.grades.items():
            if indexed := found.get(path):
                grades[indexed.id] = max(grade, grades.get(indexed.id, 0))
        indexed = found.get(question.query) if isinstance(question.query, Path) else None
        own = indexed.id if indexed else None
        ignored = None if own in grades and question.type != "like" else own
        case = Case(question.query, question.type, question.label, grades, own, ignored)
        if question.type == "like" and not own:
            skipped.append(Failure(shown(question.query), NOT_INDEXED))
        elif max(case.judged().values(), default=0) < RELEVANT_GRADE:
            reason = f"This query has no file of grade {RELEVANT_GRADE} or more in the library."
            skipped.append(Failure(shown(question.query), reason))
        else:
            cases.append(case)
    return Cases(cases, {indexed.id: indexed for indexed in found.values()}, None, skipped)


async def _objects(library: Library, paths: Iterable[Path]) -> dict[Path, Object]:
    found: dict[Path, Object] = {}
    for path in paths:
        with suppress(NotFound):
            is_id = ID.fullmatch(path.name) and not path.exists()
            found[path] = await library.object(path.name if is_id else path)
    return found


async def _models(
    library: Library, truth: Classification
) -> tuple[dict[Path, Object], dict[Path, str]]:
    """Each number's object and class, by path."""
    numbered: dict[int, dict[Path, Object]] = defaultdict(dict)
    after = None
    while True:
        page = await library.objects(limit=PAGE, after=after, media_types=["model3d"])
        for listed in page.results:
            for path in map(Path, listed.paths):
                if name := MODEL_NAME.fullmatch(path.stem):
                    numbered[int(name[1])][path] = listed
        if not (after := page.next):
            break
    found, labels, folder = {}, {}, truth.folder.resolve()
    for number, label in truth.classes.items():
        everywhere = numbered[number]
        beside = {path: model for path, model in everywhere.items() if path.is_relative_to(folder)}
        models = beside or everywhere
        if len({model.id for model in models.values()}) > 1:
            raise BadRequest(
                f"Model {number} could be {' or '.join(map(str, models))}. "
                "Put the .cla file in a folder that holds just one of them."
            )
        path = next(iter(models), Path(f"m{number}"))
        labels[path] = label
        if models:
            found[path] = models[path]
    return found, labels
