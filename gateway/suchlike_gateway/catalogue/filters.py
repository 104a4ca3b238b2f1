"""A query's `where` as SQL. Texts compare without regard to case, and numbers as numbers."""

import operator
import os
import re
import string
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from difflib import get_close_matches
from typing import Any

import sqlalchemy as sa
from pyroaring import BitMap

from suchlike.api import Condition
from suchlike.errors import BadRequest
from suchlike_gateway.catalogue.schema import facts, files, objects, tags
from suchlike_gateway.catalogue.sql import bitmap, fact_number, fact_text, fold, under
from suchlike_gateway.catalogue.tags import RESERVED, field_name, tidy

NUMERIC = ("duration", "width", "height", "size")
LIKE_SPELLING = 0.85
"""Which `weight` and `height` just fall short of."""
PERIOD = re.compile(
    r"(\d{4})(?:[-/](\d\d?)(?:[-/](\d\d?)"
    r"(?:[t ](\d\d?)(?::(\d\d)(?::(\d\d))?)?(?:\.\d+)?(?:z|[+-]\d\d:?\d\d)?)?)?)?"
)
"""A time zone is passed over, since cameras record none."""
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
    folded = [Condition(field_name(one.field), one.op, one.value) for one in conditions]
    for one in folded:
        _check_spelling(db, one.field)
    return BitMap.intersection(
        *(_named(db, one) if one.field == "name" else bitmap(db, _passing(one)) for one in folded)
    )


def _check_spelling(db: sa.Connection, field: str) -> None:
    """No object may have a field yet, but one that nearly spells another is a slip."""
    if field not in RESERVED and not db.scalar(
        sa.select(sa.exists().where(facts.c.field == field))
    ):
        known = [*RESERVED, *db.scalars(sa.select(facts.c.field).distinct())]
        for meant in get_close_matches(field, known, 1, LIKE_SPELLING):
            raise BadRequest(f"No object has the field {field}. Did you mean {meant}?")


def _named(db: sa.Connection, condition: Condition) -> BitMap:
    """Not in SQL, whose idea of case depends on the database and its locale."""
    compare = operator.contains if condition.op == "contains" else COMPARISONS[condition.op]
    text = fact_text(condition.value)
    rows = db.execute(sa.select(files.c.object, files.c.name).where(files.c.object.is_not(None)))
    return BitMap(number for number, name in rows if compare(fold(name), text))


def _passing(condition: Condition) -> sa.Select[Any]:
    field, compare, text = condition.field, COMPARISONS[condition.op], fact_text(condition.value)
    if field in ("tag", "class"):
        return _tagged(condition)
    if field == "modified":
        return _modified(condition)
    if field == "media_type":
        return sa.select(objects.c.number).where(compare(objects.c.media_type, text))
    if field == "folder":
        return _in_folder(condition)
    if field in NUMERIC and fact_number(condition.value) is None:
        raise BadRequest(f"Compare {field} with a plain number, not {text!r}.")
    if field == "size" and condition.op != "contains":
        size = sa.cast(objects.c.size, sa.Double)
        return sa.select(objects.c.number).where(compare(size, fact_number(condition.value)))
    return sa.select(facts.c.object).where(facts.c.field == field, _fact_test(condition))


def _fact_test(condition: Condition) -> sa.ColumnElement[bool]:
    compare: Callable[[Any, Any], sa.ColumnElement[bool]] = COMPARISONS[condition.op]
    text = fact_text(condition.value)
    as_text = compare(facts.c.text, text)
    starts_with_digit = sa.func.substr(facts.c.text, 1, 1).in_(list(string.digits))
    if condition.op == "contains":
        return as_text
    if condition.field == "date":
        # All of June is equal to 2020-06, and a stored 2020 counts from its first moment.
        period, _, _ = _period(condition)
        rest = sa.func.substr("0000-01-01t00:00:00", sa.func.length(facts.c.text) + 1)
        start = sa.func.substr(facts.c.text.concat(rest), 1, len(period), type_=sa.Text)
        return starts_with_digit & compare(start, period)
    if (number := fact_number(condition.value)) is None:
        return as_text
    if condition.op[0] in "<>":
        # A date is after 2020, but "unknown" is not above 5.
        return (facts.c.number.is_(None) & starts_with_digit & as_text) | compare(
            facts.c.number, number
        )
    # 12.50 finds 12.5, unless some object has just that spelling: then it is a code.
    equal, other = facts.c.text == text, facts.alias()
    is_code = sa.exists().where(other.c.field == condition.field, other.c.text == text)
    if len(text) <= sys.float_info.dig:
        equal |= facts.c.number.is_not(None) & (facts.c.number == number) & ~is_code
    return ~equal if condition.op == "!=" else equal


def _in_folder(condition: Condition) -> sa.Select[Any]:
    folder = str(condition.value)
    if condition.op not in ("=", "==", "!=") or not os.path.isabs(folder) or "\0" in folder:
        raise BadRequest("Filter by folder with = or != and an absolute path.")
    spellings = {os.fsencode(spell(folder)) for spell in (os.path.normpath, os.path.realpath)}
    inside = sa.or_(*(under(files.c.path, spelling) for spelling in spellings))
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
