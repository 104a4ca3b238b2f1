"""What a scan needs to know of a source, and the record of what it found."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import sqlalchemy as sa

from suchlike_gateway.catalogue import searchable, wants
from suchlike_gateway.catalogue.paths import (
    Sighting,
    file_row,
    lineage,
)
from suchlike_gateway.catalogue.schema import FileState, files, objects, sources
from suchlike_gateway.catalogue.sql import in_chunks, under, upsert

FORGOTTEN = files.c.state == FileState.FORGOTTEN


class Known(NamedTuple):
    stamp: str
    companions: bytes
    state: int


class Inner(NamedTuple):
    """A source or a mount point inside a source."""

    drive: bool
    online: bool


@dataclass
class Scan:
    """How a source differs from the catalogue."""

    root: bytes
    online: bool = True
    changed: list[Sighting] = field(default_factory=list)
    gone: list[bytes] = field(default_factory=list)
    unreadable: dict[bytes, str] = field(default_factory=dict)
    inner: dict[bytes, Inner] = field(default_factory=dict)


@dataclass
class Around:
    """What the catalogue has at and around some changed places in a source."""

    known: dict[bytes, dict[bytes, Known]]
    """The files at or below each place. No place is inside another, or forgotten."""
    forgotten: dict[bytes, Known]
    drives: dict[bytes, bool]
    """Whether the source is online, and each drive inside it."""


def unforgotten_sources(db: sa.Connection) -> list[bytes]:
    """Outer ones first, so that an inner one's profile is the one that its new files keep."""
    forgotten = sa.exists().where(files.c.path == sources.c.path, FORGOTTEN)
    return list(db.scalars(sa.select(sources.c.path).where(~forgotten).order_by(sources.c.path)))


def drives_under(db: sa.Connection, root: bytes) -> list[bytes]:
    below = under(sources.c.path, root) & (sources.c.path != root)
    return list(db.scalars(sa.select(sources.c.path).where(below, sources.c.mount)))


def known_under(db: sa.Connection, root: bytes) -> dict[bytes, Known]:
    known = _known(db, under(files.c.path, root))
    if root in known and known[root].state == FileState.FORGOTTEN:
        del known[root]  # Naming it takes the forgetting back.
    return known


def around(db: sa.Connection, root: bytes, changed: Collection[bytes]) -> Around:
    places = set(changed)
    # Few files have companions, and reading the table in its own order finds them soonest.
    for path, one in _known(db, files.c.companions != b"").items():
        theirs = (place for part in one.companions.split(b"\0") for place in lineage(part))
        if any(place in changed for place in theirs) and root in lineage(path):
            places.add(path)
    forgotten = _known(db, under(files.c.path, root) & FORGOTTEN)
    known = {
        place: known_under(db, place)
        for place in places
        if forgotten.keys().isdisjoint(lineage(place))
        and places.isdisjoint(lineage(os.path.dirname(place)))
    }
    drives = under(sources.c.path, root) & (sources.c.mount | (sources.c.path == root))
    online = db.execute(sa.select(sources.c.path, sources.c.online).where(drives))
    return Around(known, forgotten, {row.path: row.online for row in online})


def _known(db: sa.Connection, which: sa.ColumnElement[bool]) -> dict[bytes, Known]:
    columns = (files.c.path, files.c.stamp, files.c.companions, files.c.state)
    return {path: Known(*rest) for path, *rest in db.execute(sa.select(*columns).where(which))}


def record_scans(db: sa.Connection, scans: Sequence[Scan], asked: str, only_that: bool) -> None:
    """All at once, so that a file which moved between sources is never seen as gone.

    `asked` is empty for a rescan that the user did not ask for.
    """
    for scan in scans:
        source = db.execute(sa.select(sources).where(sources.c.path == scan.root)).first()
        remembered = wants.union(source.wanted if source else "", asked)
        places = {**scan.inner, scan.root: Inner(source.mount if source else True, scan.online)}
        upsert(
            db,
            sources,
            [
                {"path": path, "wanted": remembered, "mount": drive, "online": online}
                for path, (drive, online) in places.items()
            ],
            keep=["wanted"],
        )
        db.execute(sources.update().where(sources.c.path == scan.root).values(wanted=remembered))
        if asked:  # Naming a file takes back its forgetting and its failure.
            db.execute(files.delete().where(files.c.path == scan.root, FORGOTTEN))
            named = sa.select(files.c.object).where(files.c.path == scan.root)
            db.execute(objects.update().where(objects.c.number.in_(named)).values(failure=None))
        for paths in in_chunks(scan.gone):
            gone = files.delete().where(files.c.path.in_(paths)).returning(files.c.object)
            searchable.refresh(db, db.scalars(gone).all())
        wanted = asked if only_that else remembered
        rows = [file_row(sighting, FileState.NEW, wanted) for sighting in scan.changed]
        rows += [
            file_row(Sighting(path, 0, "", b""), FileState.SEEN, wanted) | {"failure": reason}
            for path, reason in scan.unreadable.items()
        ]
        upsert(db, files, [row | {"restless": 0} for row in rows])
        inside = under(files.c.path, scan.root)
        if asked:
            _widen(db, files, inside, wanted)
            theirs = objects.c.number.in_(sa.select(files.c.object).where(inside))
            _widen(db, objects, theirs, wanted)
    # Last, since a deleted folder that is no drive looks offline to a scan of its own.
    for scan in scans:
        if scan.online:
            ordinary = under(sources.c.path, scan.root) & ~sources.c.mount & ~sources.c.online
            db.execute(sources.update().where(ordinary).values(online=True))


def _widen(db: sa.Connection, table: sa.Table, which: sa.ColumnElement[bool], wanted: str) -> None:
    for before in db.scalars(sa.select(table.c.wanted).where(which).distinct()).all():
        if (after := wants.union(before, wanted)) != before:
            db.execute(table.update().where(which, table.c.wanted == before).values(wanted=after))
