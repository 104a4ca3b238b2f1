"""Statements that SQLAlchemy leaves to the dialect, and the limits that dialects set."""

import importlib
import math
import os
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import batched
from typing import Any

import msgspec
import sqlalchemy as sa
from pyroaring import BitMap

VALUES_PER_STATEMENT = 10_000


def upsert(
    db: sa.Connection, table: sa.Table, rows: Sequence[Mapping[str, Any]], keep: Sequence[str] = ()
) -> None:
    """Inserts rows. Where the key exists, sets the columns given, but for those to `keep`."""
    if not rows:
        return
    insert = importlib.import_module(f"sqlalchemy.dialects.{db.engine.name}").insert(table)
    changes = {name: insert.excluded[name] for name in rows[0] if name not in keep}
    key = list(table.primary_key)
    db.execute(insert.on_conflict_do_update(index_elements=key, set_=changes), rows)


def bitmap(db: sa.Connection, numbers: sa.Select[Any]) -> BitMap:
    joined = packed(numbers.selected_columns[0])
    return unpacked(db.scalar(numbers.with_only_columns(joined, maintain_column_froms=True)))


def packed(numbers: sa.ColumnElement[Any]) -> sa.ColumnElement[str]:
    """As one text, which is several times as quick to fetch as a row for each."""
    return sa.func.aggregate_strings(sa.cast(numbers, sa.Text), ",")


def unpacked(text: str | None) -> BitMap:
    return BitMap(msgspec.json.decode(f"[{text or ''}]"))


def in_chunks[T](values: Iterable[T]) -> Iterator[list[T]]:
    return map(list, batched(list(values), VALUES_PER_STATEMENT, strict=False))


def fold(text: str) -> str:
    """Without regard to case, or to how an accent is encoded."""
    return unicodedata.normalize("NFC", text.lower()).replace("\0", "")


def fact_text(value: str | float | bool) -> str:
    whole = isinstance(value, float) and value.is_integer()
    return fold(str(int(value) if whole else value))


def fact_number(value: str | float | bool) -> float | None:
    try:
        number = float(value)
    except ValueError:
        return None
    return number if math.isfinite(number) and not isinstance(value, bool) else None


def folder_prefix(root: bytes) -> bytes:
    return os.path.join(root, b"")


def under(column: sa.Column[bytes], root: bytes) -> sa.ColumnElement[bool]:
    """The path itself, and all below it."""
    prefix = folder_prefix(root)
    beyond = prefix[:-1] + bytes([prefix[-1] + 1])
    return (column == root) | ((column >= prefix) & (column < beyond))
