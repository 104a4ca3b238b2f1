"""A column's cells as numbers, ISO dates or texts. The whole column settles their spelling."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime

from suchlike.errors import BadRequest

Value = str | int | float
Cells = Mapping[int, str]
"""By line."""
Reader = Callable[[str], Value]

_DATE = re.compile(
    r"(\d{1,4})([-/.:])(\d\d?)\2(\d{1,4})"
    r"(?:[ T](\d\d?):(\d\d)(?::(\d\d))?(?: ?([AP])M|[.\d]*(?:Z|[+-]\d\d:?\d\d)?))?",
    re.I,
)
_DECIMAL_COMMA = re.compile(r"[-\d. ]+,(?!\d{3}$)\d+")
_MONTH_NAMED = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")


def typed(name: str, cells: Cells, delimiter: str) -> dict[int, Value]:
    """Empty cells are left out, and a few stray texts do not stop the rest being numbers."""
    texts = {line: cell.replace("\u00a0", " ") for line, cell in cells.items() if cell}
    if dates := _agreed(name, texts, DATES, "2020-06-30", least=1):
        return {**texts, **dates}
    # Where commas part the cells, the point is for decimals, unless the column shows otherwise.
    has_point = delimiter == "," and not any(map(_DECIMAL_COMMA.fullmatch, texts.values()))
    readers = NUMBERS[:1] if has_point else NUMBERS
    return {**texts, **_agreed(name, texts, readers, "1234.5", least=len(texts) / 2)}


def _agreed(
    name: str, cells: Cells, readers: Sequence[Reader], model: str, least: float
) -> dict[int, Value]:
    """The cells as read in the way that reads the most of them, if that is enough."""
    distinct = set(cells.values())
    readings = [_readable(read, distinct) for read in readers]
    best = max(readings, key=len)
    values = {line: best[cell] for line, cell in cells.items() if cell in best}
    if len(values) < least:
        return {}
    for other in readings:
        # Either another way reads as many, or the column mixes two ways.
        if len(other) == len(best) or other.keys() - best.keys():
            for line, cell in cells.items():
                if cell in other and cell in best and other[cell] != best[cell]:
                    raise BadRequest(
                        f"Line {line} has the {name} {cell!r}, which can be read in two ways. "
                        f"Write it like {model}."
                    )
            values |= {line: other[cell] for line, cell in cells.items() if cell in other}
    return values


def _readable(read: Reader, cells: Iterable[str]) -> dict[str, Value]:
    values = {}
    for cell in cells:
        with suppress(ValueError):
            values[cell] = read(unicodedata.normalize("NFKC", cell))
    return values


def _number(point: str, groupers: str) -> Reader:
    # With a leading zero or more digits than a float holds, it is a code and stays text.
    whole = rf"0|[1-9][0-9]{{0,14}}|[1-9][0-9]{{0,2}}(?:[{groupers}][0-9]{{3}}){{1,4}}"
    written = re.compile(rf"(-?(?:{whole}))(?:[{point}]([0-9]+))?")

    def read(cell: str) -> Value:
        if not (parts := written.fullmatch(cell.replace("\u2212", "-"))):
            raise ValueError(cell)
        digits = re.sub(f"[{groupers}]", "", parts[1])
        if not parts[2]:
            return int(digits)
        # 12.10 may be a shelf mark. As text it still compares as a number.
        text = f"{digits}.{parts[2]}"
        return float(text) if str(float(text)) == text else text

    return read


def _date(year: int, month: int, day: int) -> Reader:
    def read(cell: str) -> Value:
        if not (parts := _DATE.fullmatch(cell)):
            raise ValueError(cell)
        given = parts.group(1, 3, 4)
        if len(given[year]) != 4 or (parts[2] == "." and month == 0):
            raise ValueError(cell)
        hour, minute, second = (int(part or 0) for part in parts.group(5, 6, 7))
        if half := parts[8]:
            hour = hour % 12 + 12 * (half.upper() == "P")
        moment = datetime(
            int(given[year]), int(given[month]), int(given[day]), hour, minute, second
        )
        return moment.isoformat().removesuffix("T00:00:00")

    return read


def _date_in_words(cell: str) -> Value:
    if re.fullmatch(r"[\w ,.-]{6,20}\d{4}", cell):
        for layout in _MONTH_NAMED:
            with suppress(ValueError):
                return datetime.strptime(re.sub(r"[ ,.-]+", " ", cell), layout).date().isoformat()
    raise ValueError(cell)


_SPACES = " '\u2019"
NUMBERS = (_number(".", "," + _SPACES), _number(",", "." + _SPACES))
DATES = (_date(0, 1, 2), _date(2, 1, 0), _date(2, 0, 1), _date_in_words)
