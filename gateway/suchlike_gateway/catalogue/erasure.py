"""Objects that no file holds, and collections that no object uses."""

import json
import time
from collections.abc import Sequence

import sqlalchemy as sa

from suchlike_gateway.catalogue.jobs import HAS_FILE, clear_extracted, has_new_files
from suchlike_gateway.catalogue.schema import holdings, objects
from suchlike_gateway.catalogue.sql import in_chunks


def condemn(db: sa.Connection, numbers: Sequence[int] | None = None) -> list[tuple[int, str]]:
    """Objects that no file holds, with their media types. They are now beyond recall.

    Unless they are named, none is while a new file may yet turn out to hold one of them.
    """
    orphaned = ~HAS_FILE & (objects.c.leased_until < time.time())
    if numbers is None and has_new_files(db):
        orphaned &= objects.c.id.is_(None)
    doom = objects.update().where(orphaned).values(id=None, version=0)
    doom = doom.returning(objects.c.number, objects.c.media_type)
    parts = [doom.where(objects.c.number.in_(chunk)) for chunk in in_chunks(numbers or ())]
    return [
        (n, kind) for part in ([doom] if numbers is None else parts) for n, kind in db.execute(part)
    ]


def erase(db: sa.Connection, numbers: Sequence[int]) -> None:
    for chunk in in_chunks(numbers):
        clear_extracted(db, chunk)
        db.execute(objects.delete().where(objects.c.number.in_(chunk)))


def shrunk_holdings(db: sa.Connection) -> dict[str, list[tuple[str, str]]]:
    """For each media type with holdings that no object has any more, those that remain."""
    if db.scalar(
        sa.select(
            sa.exists().where(objects.c.lessee.is_not(None), objects.c.leased_until > time.time())
        )
    ):
        return {}  # Another gateway may be filling a collection for the first time.
    groups = db.execute(sa.select(objects.c.media_type, objects.c.extracted).distinct())
    used = {(kind, *feature) for kind, text in groups for feature in json.loads(text).items()}
    return {
        media_type: [(name, version) for kind, name, version in used if kind == media_type]
        for media_type, *_ in set(map(tuple, db.execute(sa.select(holdings)))) - used
    }


def keep_holdings(db: sa.Connection, media_type: str, kept: Sequence[tuple[str, str]]) -> None:
    others = sa.tuple_(holdings.c.feature, holdings.c.version).not_in(kept)
    db.execute(holdings.delete().where(holdings.c.media_type == media_type, others))
