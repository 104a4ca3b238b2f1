"""A query's `where` as SQL. Texts compare without regard to case, and numbers as numbers."""

import math
import operator
import os
from collections.abc import Callable, Sequence
from typing import Any

import sqlalchemy as sa
from pyroaring import BitMap

from suchlike.api import Condition, Metadata
from suchlike.errors import BadRequest
from suchlike_gateway.catalogue.schema import facts, files, objects
from suchlike_gateway.catalogue.sql import fold, under

NUMERIC = ("duration", "width", "height", "size")
COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "contains": lambda column, text: column.contains(text, autoescape=True),
}


def facts_of(number: int, metadata: Metadata) -> list[dict[str, object]]:
    return [
        {
            "object": number,
            "field": field,
            "text": _text(value),
            "number": None if isinstance(value, str | bool) else value,
        }
        for field, value in metadata.items()
    ]


def matching(db: sa.Connection, conditions: Sequence[Condition]) -> BitMap:
    return BitMap(db.scalars(sa.select(objects.c.number).where(*map(clause, conditions))))


def clause(condition: Condition) -> sa.ColumnElement[bool]:
    field, compare, text = condition.field, COMPARISONS[condition.op], _text(condition.value)
    if field == "media_type":
        return sa.and_(compare(objects.c.media_type, text))
    if field == "name":
        named = compare(sa.func.lower(files.c.name, type_=sa.Text), text)
        return objects.c.number.in_(sa.select(files.c.object).where(named))
    if field == "folder":
        return _in_folder(condition)
    if field in NUMERIC and _number(condition.value) is None:
        raise BadRequest(f"Compare {field} with a plain number, not {text!r}.")
    test = compare(facts.c.text, text)
    if condition.op != "contains":
        # The fact decides: a year tag that was stored as text still compares with 1999.
        number = _number(condition.value)
        numeric = sa.false() if number is None else compare(facts.c.number, number)
        test = numeric | (facts.c.number.is_(None) & test)
    return objects.c.number.in_(sa.select(facts.c.object).where(facts.c.field == field, test))


def _in_folder(condition: Condition) -> sa.ColumnElement[bool]:
    folder = str(condition.value)
    if condition.op not in ("=", "==", "!=") or not os.path.isabs(folder) or "\0" in folder:
        raise BadRequest("Filter by folder with = or != and an absolute path.")
    inside = under(files.c.path, os.fsencode(os.path.normpath(folder)))
    held = sa.select(files.c.object).where(~inside if condition.op == "!=" else inside)
    return objects.c.number.in_(held)


def _text(value: str | float | bool) -> str:
    whole = isinstance(value, float) and value.is_integer()
    return fold(str(int(value) if whole else value))


def _number(value: str | float | bool) -> float | None:
    try:
        number = float(value)
    except ValueError:
        return None
    return number if math.isfinite(number) else None
