"""A query's `where` as SQL. Texts compare without regard to case, and numbers as numbers."""

import operator
import os
import re
import string
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa
from pyroaring import BitMap

from suchlike.api import Condition
from suchlike.errors import BadRequest
from suchlike_gateway.catalogue.schema import facts, files, objects, tags
from suchlike_gateway.catalogue.sql import bitmap, fact_number, fact_text, fold, under
from suchlike_gateway.catalogue.tags import tidy

NUMERIC = ("duration", "width", "height", "size")
PERIOD = re.compile(
    r"(\d{4})(?:[-/](\d\d?)(?:[-/](\d\d?)(?:[t ](\d\d?)(?::(\d\d)(?::(\d\d))?)?)?)?)?"
)
PERIODS = (
    (timedelta(days=366), 4),
    (timedelta(days=31), 7),
    (timedelta(days=1), 10),
    (timedelta(hours=1), 13),
    (timedelta(minutes=1), 16),
    (timedelta(seconds=1), 19),
)
"""For each number of parts, the longest that such a period lasts, and its length as text."""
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


def matching(db: sa.Connection, conditions: Sequence[Condition]) -> BitMap:
    """The numbers of the objects that pass all."""
    return BitMap.intersection(*(bitmap(db, _passing(condition)) for condition in conditions))


def _passing(condition: Condition) -> sa.Select[Any]:
    field, compare = fold(condition.field), COMPARISONS[condition.op]
    text, condition = fact_text(condition.value), Condition(field, condition.op, condition.value)
    if field in ("tag", "class"):
        return _tagged(condition)
    if field == "modified":
        return _modified(condition)
    if field == "media_type":
        return sa.select(objects.c.number).where(compare(objects.c.media_type, text))
    if field == "name":
        named = compare(sa.func.lower(files.c.name, type_=sa.Text), text)
        return sa.select(files.c.object).where(named)
    if field == "folder":
        return _in_folder(condition)
    if field in NUMERIC and fact_number(condition.value) is None:
        raise BadRequest(f"Compare {field} with a plain number, not {text!r}.")
    if field == "size" and condition.op != "contains":
        size = sa.cast(objects.c.size, sa.Double)
        return sa.select(objects.c.number).where(compare(size, fact_number(condition.value)))
    test = compare(facts.c.text, text)
    starts_with_digit = sa.func.substr(facts.c.text, 1, 1).in_(list(string.digits))
    if field == "date" and condition.op != "contains":
        # All of June is equal to 2020-06.
        period, _, _ = _period(condition)
        start = sa.func.substr(facts.c.text, 1, len(period), type_=sa.Text)
        test = compare(start, period) & starts_with_digit
    elif condition.op != "contains":
        number = fact_number(condition.value)
        numeric = sa.false() if number is None else compare(facts.c.number, number)
        if number is not None and condition.op[0] in "<>":
            test &= starts_with_digit  # A date is after 2020, but "unknown" is not above 5.
        test = numeric | (facts.c.number.is_(None) & test)
    return sa.select(facts.c.object).where(facts.c.field == field, test)


def _in_folder(condition: Condition) -> sa.Select[Any]:
    folder = str(condition.value)
    if condition.op not in ("=", "==", "!=") or not os.path.isabs(folder) or "\0" in folder:
        raise BadRequest("Filter by folder with = or != and an absolute path.")
    inside = under(files.c.path, os.fsencode(os.path.normpath(folder)))
    return sa.select(files.c.object).where(~inside if condition.op == "!=" else inside)


def _tagged(condition: Condition) -> sa.Select[Any]:
    if condition.op not in ("=", "==", "!=", "contains"):
        raise BadRequest(f"Filter by {condition.field} with =, != or contains.")
    compare = COMPARISONS["=" if condition.op == "!=" else condition.op]
    holders = sa.select(tags.c.id).where(compare(tags.c.folded, tidy(fact_text(condition.value))))
    has = objects.c.id.in_(
        holders.where(tags.c.by_class) if condition.field == "class" else holders
    )
    return sa.select(objects.c.number).where(~has if condition.op == "!=" else has)


def _period(condition: Condition) -> tuple[str, datetime, datetime]:
    """A year, month, day, hour, minute or second: in ISO 8601, its first moment, and the next."""
    text = fact_text(condition.value)
    with suppress(ValueError, OverflowError):
        if written := PERIOD.fullmatch(text):
            parts = [int(part) for part in written.groups() if part]
            year, month, day, hour, minute, second = [*parts, *(1, 1, 1, 0, 0, 0)[len(parts) :]]
            first = datetime(year, month, day, hour, minute, second)
            longest, length = PERIODS[len(parts) - 1]
            following = first + longest
            following = following.replace(day=1) if len(parts) < 3 else following
            return first.isoformat("t")[:length], first, following
    raise BadRequest(f"Write {condition.field} like 2020, 2020-06 or 2020-06-30, not {text!r}.")


def _modified(condition: Condition) -> sa.Select[Any]:
    _, first, following = _period(condition)
    try:
        start, end = first.timestamp(), following.timestamp()
    except ValueError, OverflowError, OSError:
        raise BadRequest(f"No file was modified in the year {first.year}.") from None
    # -1 before the period, 0 in it and 1 after it.
    place = sa.case((files.c.modified < start, -1), (files.c.modified >= end, 1), else_=0)
    test = COMPARISONS["=" if condition.op == "contains" else condition.op](place, 0)
    return sa.select(files.c.object).where(files.c.modified.is_not(None), test)
