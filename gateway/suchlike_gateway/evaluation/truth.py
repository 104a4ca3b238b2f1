"""Reads known answers: graded pairs or labels from a CSV file, or a Princeton `.cla` file."""

import csv
import io
import os
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from bs4 import UnicodeDammit

from suchlike.errors import BadRequest, TooLarge
from suchlike_gateway.evaluation.metrics import RELEVANT_GRADE, TOP_GRADE

FILE_TYPES = ("file", "like", "image", "sketch", "audio", "hum", "video", "model3d", "query")
WORD_TYPES = ("text",)
LAYOUTS = (("query", "relevant"), ("file", "label"))
COLUMNS = ("query", "relevant", "grade", "type", "file", "label")
ENCODINGS = ["utf-8", "cp1252"]
DELIMITERS = ",;\t|"
ROWS_ABOVE_HEADER = 50
MAX_BYTES = 100_000_000

Row = dict[str, str]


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


def read_truth(path: Path) -> Truth:
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise TooLarge(f"{path} is larger than {MAX_BYTES // 10**6} MB.")
    if not content:
        raise BadRequest(f"{path} is empty.")
    text = UnicodeDammit(content, user_encodings=ENCODINGS).unicode_markup or ""
    folder = path.absolute().parent
    try:
        if text.split(maxsplit=1)[:1] == ["PSB"]:
            return Classification(_classification(text), folder)
        rows = list(_rows(text))
        if not rows:
            raise BadRequest("It has no rows below its header.")
        pairs = rows[0][1].keys() >= set(LAYOUTS[0])
        return _questions(rows, folder) if pairs else _labels(rows, folder)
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
    except (StopIteration, ValueError):
        raise BadRequest(
            f"After {len(classes)} models, a class lacks its name, parent, count or numbers."
        ) from None
    if len(classes) != total:
        raise BadRequest(f"It announces {total} models, but lists {len(classes)}.")
    return classes


def _rows(text: str) -> Iterator[tuple[int, Row]]:
    """The rows below the header, with their line numbers. The header shows the delimiter."""
    lines = io.StringIO(text, newline=None).readlines()
    start, delimiter, header = _header(lines)
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            line = start + reader.line_num
            if any(cell.strip() for cell in cells[len(header) :]):
                raise BadRequest(
                    f"Line {line} has more cells than the header. "
                    f"Put quotes around a value that holds {delimiter!r}."
                )
            row = dict.fromkeys(header, "") | dict(zip(header, map(str.strip, cells), strict=False))
            if any(row.values()) and _names(cells) != header:
                yield line, row
    except csv.Error as error:
        raise BadRequest(f"Line {start + reader.line_num} is not CSV: {error}.") from None


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines[:ROWS_ABOVE_HEADER], 1):
        for delimiter in DELIMITERS:
            names = _names(line.split(delimiter))
            if any(set(layout) <= set(names) for layout in LAYOUTS):
                if repeated := [name for name in COLUMNS if names.count(name) > 1]:
                    raise BadRequest(f"Line {number} has two columns named {repeated[0]}.")
                return number, delimiter, names
    raise BadRequest(
        "It needs a header with the columns query and relevant, or file and label, "
        "and must be saved as CSV."
    )


def _names(cells: list[str]) -> list[str]:
    return [cell.strip().strip('"').strip().lower() for cell in cells]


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
        query = _words(row["query"]) if kind in WORD_TYPES else _path(row["query"], folder, line)
        question = questions.setdefault((query, kind), Question(query, kind))
        question.label = question.label or _words(row.get("label", ""))
        if row["relevant"]:
            grade = _grade(row.get("grade", ""), line)
            if question.grades.setdefault(_path(row["relevant"], folder, line), grade) != grade:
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
        label = _words(row["label"])
        if classes.setdefault(_path(row["file"], folder, line), label) != label:
            raise BadRequest(f"Line {line} gives {row['file']} a second label. Keep one.")
    return Labels(classes)


def _grade(cell: str, line: int) -> int:
    if not cell:
        return TOP_GRADE
    with suppress(ValueError):
        if (grade := float(cell.replace(",", "."))) in range(TOP_GRADE + 1):
            return int(grade)
    raise BadRequest(f"Line {line} has the grade {cell!r}. Use 0, 1, 2 or 3.")


def _words(cell: str) -> str:
    """Labels that look the same are the same."""
    return unicodedata.normalize("NFC", " ".join(cell.split()))


def _path(cell: str, folder: Path, line: int) -> Path:
    if "\0" in cell:
        raise BadRequest(f"Line {line} has a NUL character in a path.")
    # A backslash comes from Windows, unless the file really has one in its name.
    if "\\" in cell and not os.path.exists(folder / cell):
        cell = cell.replace("\\", "/")
    return Path(os.path.abspath(folder / cell))
