"""CSV files as spreadsheets save them."""

import csv
import io
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from suchlike.api import MAX_TABLE_BYTES
from suchlike.errors import BadRequest, TooLarge
from suchlike_gateway.catalogue.tags import field_name

DELIMITERS = ",;\t|"
ROWS_ABOVE_HEADER = 50

Row = dict[str, str]


def decoded(content: bytes, encoding: str = "") -> str:
    """Unicode, unless named. Cells are too short to tell the older encodings apart by."""
    if len(content) > MAX_TABLE_BYTES:
        raise TooLarge(f"A table may have {MAX_TABLE_BYTES // 10**6} MB.")
    if not content:
        raise BadRequest("The table is empty.")
    try:
        return content.decode(encoding or json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = len(error.object[: error.end].splitlines())
        raise BadRequest(
            f"Line {line} is not {encoding or 'UTF-8'} text. Save the table as CSV UTF-8, or name "
            "its encoding. Excel's plain CSV in a Western language needs --encoding windows-1252."
        ) from None
    except LookupError, ValueError:
        raise BadRequest(
            f"The encoding {encoding[:40]!r} is unknown. "
            "Use a name such as windows-1251, macintosh, cp850, shift_jis or gbk."
        ) from None


@dataclass(frozen=True)
class Table:
    rows: list[tuple[int, Row]]
    """Those below the header, with their line numbers."""
    delimiter: str


def table_of(text: str, is_header: Callable[[set[str]], bool], needs: str) -> Table:
    """`needs` describes the header, which also shows the delimiter."""
    lines = io.StringIO(text, newline=None).readlines()
    if "\0" in text:
        line = next(number for number, one in enumerate(lines, 1) if "\0" in one)
        raise BadRequest(f"Line {line} has a NUL character. Save the table as CSV UTF-8.")
    for start in range(min(len(lines), ROWS_ABOVE_HEADER)):
        headers = [(*_header(lines, start, delimiter), delimiter) for delimiter in DELIMITERS]
        if fitting := [header for header in headers if is_header(set(header[0]))]:
            names, end, delimiter = max(fitting, key=lambda header: len(header[0]))
            if rows := list(_rows(lines, end, names, delimiter)):
                return Table(rows, delimiter)
            raise BadRequest("It has no rows below its header.")
    raise BadRequest(f"It needs a header with {needs}, and must be saved as CSV.")


def _header(lines: list[str], start: int, delimiter: str) -> tuple[list[str], int]:
    """The names in the row that begins at a line, and that row's last line."""
    reader = csv.reader(
        lines[start : start + ROWS_ABOVE_HEADER], delimiter=delimiter, skipinitialspace=True
    )
    with suppress(csv.Error):
        return list(map(field_name, next(reader))), start + reader.line_num
    return [], start


def _rows(
    lines: list[str], start: int, header: list[str], delimiter: str
) -> Iterator[tuple[int, Row]]:
    if repeated := [name for name in header if name and header.count(name) > 1]:
        raise BadRequest(f"Line {start} has two columns named {repeated[0]}.")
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
            row.pop("", None)
            repeats_header = all(field_name(cell) == name for name, cell in row.items())
            if any(row.values()) and not repeats_header:
                yield line, row
    except csv.Error as error:
        raise BadRequest(f"Line {start + reader.line_num} is not CSV: {error}.") from None
