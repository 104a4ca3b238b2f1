"""What checking and repairing read and change."""

from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa

from suchlike_gateway.catalogue.schema import Stage, files, holdings, notes, objects
from suchlike_gateway.catalogue.sql import upsert

REFILL = "refill:"
STALE = 2**31 - 1
"""A version that no service has. Such an object stays visible, and is extracted anew."""


class Record(NamedTuple):
    """What the catalogue says that an object has."""

    version: int
    extracted: str


def damage(db: sa.Connection) -> list[str]:
    """What SQLite finds wrong with its own file."""
    try:
        return [line for line in db.scalars(sa.text("PRAGMA integrity_check(1)")) if line != "ok"]
    except sa.exc.DatabaseError as error:
        db.rollback()
        return [str(error.orig)]


def numbers(db: sa.Connection, media_type: str | None = None) -> list[int]:
    """In order, and with those that are unfinished or being erased."""
    wanted = [objects.c.media_type == media_type] if media_type else []
    return list(db.scalars(sa.select(objects.c.number).where(*wanted).order_by(objects.c.number)))


def records(db: sa.Connection, among: Collection[int]) -> dict[int, Record]:
    """Of those that have been extracted."""
    known = sa.select(objects.c.number, objects.c.version, objects.c.extracted)
    rows = db.execute(known.where(objects.c.number.in_(list(among)), objects.c.version > 0))
    return {number: Record(version, extracted) for number, version, extracted in rows}


def extract_anew(db: sa.Connection, number: int) -> None:
    again = {"version": STALE, "stage": Stage.READ, "failure": None, "postponed": None}
    db.execute(objects.update().where(objects.c.number == number, objects.c.version > 0), again)


def uploads(db: sa.Connection) -> dict[str, bytes]:
    """The blob of each upload, with its path."""
    rows = db.execute(sa.select(files.c.blob, files.c.path).where(files.c.blob.is_not(None)))
    return {row.blob: row.path for row in rows}


def holders(db: sa.Connection) -> list[str]:
    """The services that have stored something."""
    return list(db.scalars(sa.select(holdings.c.media_type).distinct()))


def begin_refill(db: sa.Connection, service: str) -> None:
    """Noted before a collection is dropped, so that the next run finishes what a kill cut short."""
    upsert(db, notes, [{"name": REFILL + service, "content": b""}])


def end_refill(db: sa.Connection, service: str) -> None:
    db.execute(notes.delete().where(notes.c.name == REFILL + service))


def refills(db: sa.Connection, services: Collection[str]) -> list[str]:
    begun = notes.c.name.in_([REFILL + service for service in services])
    return [name.removeprefix(REFILL) for name in db.scalars(sa.select(notes.c.name).where(begun))]
