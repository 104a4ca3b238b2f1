"""A column's cells as numbers, ISO dates or texts. The whole column settles their spelling."""

import re
from collections.abc import Callable, Mapping
from datetime import datetime

from suchlike.errors import BadRequest

Value = str | int | float
Cells = Mapping[int, str]
"""By line."""

BLANKS = frozenset(["", "-", "n/a", "#n/a", "na", "null", "nan"])
_DATE = re.compile(r"(\d{1,4})([-/.])(\d\d?)\2(\d{1,4})(?:[ T](\d\d?):(\d\d)(?::(\d\d))?)?")


def typed(name: str, cells: Cells) -> dict[int, Value]:
    """Empty cells are left out."""
    telling = {line: cell for line, cell in cells.items() if cell.lower() not in BLANKS}
    for readers, advice in ((NUMBERS, "like 1234.5"), (DATES, "like 2020-06-30")):
        readings = [found for read in readers if (found := _read_all(read, telling))]
        for line, cell in telling.items() if len(readings) > 1 else ():
            if any(other[line] != readings[0][line] for other in readings):
                raise BadRequest(
                    f"Line {line} has the {name} {cell!r}, which can be read in two ways. "
                    f"Write it {advice}."
                )
        if readings:
            return readings[0]
    return {line: cell for line, cell in cells.items() if cell}


def _read_all(read: Callable[[str], Value], cells: Cells) -> dict[int, Value] | None:
    try:
        return {line: read(cell) for line, cell in cells.items()}
    except ValueError:
        return None


def _number(point: str, groupers: str) -> Callable[[str], Value]:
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


def _date(year: int, month: int, day: int) -> Callable[[str], Value]:
    def read(cell: str) -> Value:
        if not (parts := _DATE.fullmatch(cell)):
            raise ValueError(cell)
        given = parts.group(1, 3, 4)
        if len(given[year]) != 4 or (parts[2] == "." and month == 0):
            raise ValueError(cell)
        hour, minute, second = (int(part or 0) for part in parts.group(5, 6, 7))
        moment = datetime(
            int(given[year]), int(given[month]), int(given[day]), hour, minute, second
        )
        return moment.isoformat().removesuffix("T00:00:00")

    return read


_SPACES = " '\u00a0\u202f\u2019"
NUMBERS = (_number(".", "," + _SPACES), _number(",", "." + _SPACES))
DATES = (_date(0, 1, 2), _date(2, 1, 0), _date(2, 0, 1))
