"""Reads known answers: graded pairs or labels from a CSV file, or a Princeton `.cla` file."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from suchlike.api import MAX_TABLE_BYTES
from suchlike.errors import BadRequest
from suchlike_gateway.catalogue.tags import tidy
from suchlike_gateway.evaluation.metrics import RELEVANT_GRADE, TOP_GRADE
from suchlike_gateway.tables import Row, decoded, table_of

FILE_TYPES = ("file", "like", "image", "sketch", "audio", "hum", "video", "model3d", "query")
WORD_TYPES = ("text",)
LAYOUTS = (("query", "relevant"), ("file", "label"))


@dataclass
class Question:
    """A query, as a file or as words, with the grades of the files that it should find."""

    query: Path | str
    type: str
    label: str = ""
    grades: dict[Path, int] = field(default_factory=dict)


@dataclass
class Labels:
    """Each file should find the others of its class. One with an empty label is in no class."""

    classes: dict[Path, str]


@dataclass
class Classification:
    """Classes by model number. The files are named `m12.off` or the like, anywhere."""

    classes: dict[int, str]
    folder: Path


Truth = list[Question] | Labels | Classification


def read_truth(path: Path, encoding: str = "") -> Truth:
    with path.open("rb") as file:
        content = file.read(MAX_TABLE_BYTES + 1)
    folder = path.absolute().parent
    try:
        text = decoded(content, encoding)
        if text.split(maxsplit=1)[:1] == ["PSB"]:
            return Classification(_classification(text), folder)
        needs = "the columns query and relevant, or file and label"
        rows = table_of(text, _is_header, needs).rows
        pairs = rows[0][1].keys() >= set(LAYOUTS[0])
        return (_questions if pairs else _labels)(rows, folder)
    except BadRequest as error:
        raise BadRequest(f"Cannot read {path}. {error}") from None


def _classification(text: str) -> dict[int, str]:
    """`PSB 1`, two counts, then for each class `name parent count` and its model numbers."""
    classes: dict[int, str] = {}
    words = iter(text.split()[2:])
    try:
        _, total = int(next(words)), int(next(words))
        for name in words:
            _parent, count = next(words), int(next(words))
            classes |= {int(number): name for number in islice(words, count)}
    except StopIteration, ValueError:
        raise BadRequest(
            f"After {len(classes)} models, a class lacks its name, parent, count or numbers."
        ) from None
    if len(classes) != total:
        raise BadRequest(f"It announces {total} models, but lists {len(classes)}.")
    return classes


def _is_header(names: set[str]) -> bool:
    return any(names.issuperset(layout) for layout in LAYOUTS)


def _questions(rows: list[tuple[int, Row]], folder: Path) -> list[Question]:
    questions: dict[tuple[Path | str, str], Question] = {}
    for line, row in rows:
        kind = row.get("type", "").lower() or "file"
        if kind not in FILE_TYPES + WORD_TYPES:
            raise BadRequest(
                f"Line {line} has the type {row['type']!r}. "
                f"Use one of {', '.join(FILE_TYPES + WORD_TYPES)}."
            )
        if not row["query"]:
            raise BadRequest(f"Line {line} has no query. Repeat it on each of its rows.")
        query = tidy(row["query"]) if kind in WORD_TYPES else _path(row["query"], folder)
        question = questions.setdefault((query, kind), Question(query, kind))
        question.label = question.label or tidy(row.get("label", ""))
        if row["relevant"]:
            grade = _grade(row.get("grade", ""), line)
            if question.grades.setdefault(_path(row["relevant"], folder), grade) != grade:
                raise BadRequest(f"Line {line} gives {row['relevant']} a second, different grade.")
    # A file graded only 0 and 1 says no and yes.
    if all(grade < RELEVANT_GRADE for each in questions.values() for grade in each.grades.values()):
        for question in questions.values():
            question.grades = {path: TOP_GRADE * grade for path, grade in question.grades.items()}
    return list(questions.values())


def _labels(rows: list[tuple[int, Row]], folder: Path) -> Labels:
    classes: dict[Path, str] = {}
    for line, row in rows:
        if not row["file"]:
            raise BadRequest(f"Line {line} has no file.")
        label = tidy(row["label"])
        if classes.setdefault(_path(row["file"], folder), label) != label:
            raise BadRequest(f"Line {line} gives {row['file']} a second label. Keep one.")
    return Labels(classes)


def _grade(cell: str, line: int) -> int:
    if not cell:
        return TOP_GRADE
    with suppress(ValueError):
        if (grade := float(cell.replace(",", "."))) in range(TOP_GRADE + 1):
            return int(grade)
    raise BadRequest(f"Line {line} has the grade {cell!r}. Use 0, 1, 2 or 3.")


def _path(cell: str, folder: Path) -> Path:
    # A backslash comes from Windows, unless the file really has one in its name.
    if "\\" in cell and not os.path.exists(folder / cell):
        cell = cell.replace("\\", "/")
    return Path(os.path.abspath(folder / cell))
