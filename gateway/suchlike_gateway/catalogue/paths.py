"""Sources and files: what scans found, and which object each file holds."""

import os
import re
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import sqlalchemy as sa

from suchlike.errors import NotFound
from suchlike.user_files import shown
from suchlike_gateway.catalogue import searchable, tags, wants
from suchlike_gateway.catalogue.schema import FileState, Stage, files, objects, sources
from suchlike_gateway.catalogue.sql import in_chunks, under, upsert

UPLOAD_PREFIX = b"upload:"
FORGOTTEN = files.c.state == FileState.FORGOTTEN
MOST_RESTLESS = 4
STILL_WRITTEN = "It is still being written. A later scan will read it."


class Known(NamedTuple):
    stamp: str
    companions: bytes
    state: int


class File(NamedTuple):
    path: bytes
    name: str
    blob: str | None
    stamp: str
    companions: bytes


FILE = sa.select(*(files.c[name] for name in File._fields))


class Sighting(NamedTuple):
    path: bytes
    size: int
    stamp: str
    companions: bytes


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


@dataclass
class Survey:
    """What a new or changed file turned out to be. Without an id it holds no object."""

    file: File
    sighting: Sighting
    id: str | None = None
    media_type: str = ""
    failure: str | None = None
    restless: bool = False
    """It is still being written, and stays new unless that has gone on for too long."""


def source_paths(db: sa.Connection) -> list[bytes]:
    return list(db.scalars(sa.select(sources.c.path)))


def lineage(path: bytes) -> Iterator[bytes]:
    """The path, and then each folder above it."""
    yield path
    while path != (path := os.path.dirname(path)):
        yield path


def root_of(db: sa.Connection, path: bytes) -> bytes:
    """The widest source folder that holds a file, or else the file's own folder."""
    parents = list(lineage(os.path.dirname(path)))
    roots = db.scalars(sa.select(sources.c.path).where(sources.c.path.in_(parents)))
    return min(roots, key=len, default=parents[0])


def drives_under(db: sa.Connection, root: bytes) -> list[bytes]:
    below = under(sources.c.path, root) & (sources.c.path != root)
    return list(db.scalars(sa.select(sources.c.path).where(below, sources.c.mount)))


def known_under(db: sa.Connection, root: bytes) -> dict[bytes, Known]:
    known = _known(db, under(files.c.path, root))
    if root in known and known[root].state == FileState.FORGOTTEN:
        del known[root]  # Naming it takes the forgetting back.
    return known


def around(db: sa.Connection, root: bytes, changed: Collection[bytes]) -> Around:
    inside, places = under(files.c.path, root), set(changed)
    for path, one in _known(db, inside & (files.c.companions != b"")).items():
        if any(place in changed for part in one.companions.split(b"\0") for place in lineage(part)):
            places.add(path)
    forgotten = _known(db, inside & FORGOTTEN)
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
        if scan.online:
            ordinary = under(sources.c.path, scan.root) & ~sources.c.mount & ~sources.c.online
            db.execute(sources.update().where(ordinary).values(online=True))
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
        rows = [_file_row(sighting, FileState.NEW, wanted) for sighting in scan.changed]
        rows += [
            _file_row(Sighting(path, 0, "", b""), FileState.SEEN, wanted) | {"failure": reason}
            for path, reason in scan.unreadable.items()
        ]
        upsert(db, files, [row | {"restless": 0} for row in rows])
        inside = under(files.c.path, scan.root)
        if asked:
            _widen(db, files, inside, wanted)
            theirs = objects.c.number.in_(sa.select(files.c.object).where(inside))
            _widen(db, objects, theirs, wanted)


def _file_row(sighting: Sighting, state: FileState, wanted: str) -> dict[str, object]:
    name = shown(os.path.basename(sighting.path))
    written = re.match(r"\d+:(-?\d+)", sighting.stamp)
    modified = int(written[1]) / 1e9 if written else time.time()
    described = {"name": name, "modified": modified, "state": state, "wanted": wanted}
    return sighting._asdict() | described | {"failure": None}


def _widen(db: sa.Connection, table: sa.Table, which: sa.ColumnElement[bool], wanted: str) -> None:
    for before in db.scalars(sa.select(table.c.wanted).where(which).distinct()).all():
        if (after := wants.union(before, wanted)) != before:
            db.execute(table.update().where(which, table.c.wanted == before).values(wanted=after))


def unsurveyed(db: sa.Connection, after: bytes, limit: int) -> list[tuple[File, bytes]]:
    """New files in order of path, each with its root."""
    new = FILE.where(files.c.state == FileState.NEW, files.c.path > after)
    found = [File(*row) for row in db.execute(new.order_by(files.c.path).limit(limit))]
    folders = {os.path.dirname(file.path): file.path for file in found}
    roots = {folder: root_of(db, path) for folder, path in folders.items()}
    return [(file, roots[os.path.dirname(file.path)]) for file in found]


def record_surveys(db: sa.Connection, surveys: Sequence[Survey]) -> None:
    renamed: list[int | None] = []
    for survey in surveys:
        # A scan may have seen the file change or go in the meantime.
        this = (files.c.path == survey.file.path) & (files.c.stamp == survey.file.stamp)
        before = sa.select(files.c.wanted, files.c.object, files.c.last_id, files.c.restless)
        if not (found := db.execute(before.where(this, files.c.state == FileState.NEW)).first()):
            continue
        wanted, old_number, last_id, restless = found
        if survey.restless and restless < MOST_RESTLESS:
            db.execute(
                files.update().where(this), survey.sighting._asdict() | {"restless": restless + 1}
            )
            continue
        if failure := STILL_WRITTEN if survey.restless else survey.failure:
            # What was indexed there stays. With no stamp, the next scan tries it again.
            db.execute(
                files.update().where(this).values(state=FileState.SEEN, stamp="", failure=failure)
            )
            continue
        replaced = last_id if survey.id not in (None, last_id) else None
        arrived = replaced and db.scalar(sa.select(objects.c.version).filter_by(id=survey.id))
        size = survey.sighting.size
        number = _adopt(db, survey.id, survey.media_type, size, wanted) if survey.id else None
        state = FileState.SEEN if survey.id else FileState.IGNORED
        row = _file_row(survey.sighting, state, wanted) | {"last_id": survey.id or last_id}
        db.execute(files.update().where(this), row | {"object": number})
        # Where one known file has left and another has come, as in renumbering, none was edited.
        if survey.id and replaced and not (arrived and _lives_on(db, old_number)):
            tags.pass_on(db, replaced, survey.id)
        renamed += [old_number, number]
    searchable.refresh(db, renamed)


def _lives_on(db: sa.Connection, number: int | None) -> bool:
    """Whether a file holds the object, or by its size a new one will turn out to."""
    size = sa.select(objects.c.size).filter_by(number=number).scalar_subquery()
    held = sa.exists().where(files.c.object == number, files.c.state == FileState.SEEN)
    unread = sa.exists().where(files.c.state == FileState.NEW, files.c.size == size)
    return number is not None and bool(db.scalar(sa.select(held | unread)))


def record_upload(
    db: sa.Connection, id: str, media_type: str, name: str, blob: str, size: int
) -> None:
    wanted = wants.wanting()
    sighting = Sighting(UPLOAD_PREFIX + f"{id}/{name}".encode(), size, "", b"")
    number = _adopt(db, id, media_type, size, wanted)
    upsert(
        db, files, [_file_row(sighting, FileState.SEEN, wanted) | {"blob": blob, "object": number}]
    )
    searchable.refresh(db, [number])


def holds_upload(db: sa.Connection, blob: str) -> bool:
    """Asked by path, which has an index."""
    theirs = under(files.c.path, UPLOAD_PREFIX + os.fsencode(os.path.basename(blob)))
    return bool(db.scalar(sa.select(sa.exists().where(theirs, files.c.blob == blob))))


def _adopt(db: sa.Connection, id: str, media_type: str, size: int, wanted: str) -> int:
    """The number of the object with that content. One that failed is tried again."""
    row = db.execute(sa.select(objects).where(objects.c.id == id)).first()
    if row is None:
        new = {"id": id, "media_type": media_type, "size": size, "wanted": wanted}
        return int(db.execute(objects.insert().returning(objects.c.number), new).scalar_one())
    widened = wants.union(row.wanted, wanted)
    if row.failure or row.postponed or widened != row.wanted:
        again = {"wanted": widened, "stage": Stage.READ, "failure": None, "postponed": None}
        again |= {} if row.version else {"media_type": media_type}
        db.execute(objects.update().where(objects.c.number == row.number), again)
    return int(row.number)


def mark_changed(db: sa.Connection, path: bytes) -> None:
    seen = (files.c.path == path) & (files.c.state == FileState.SEEN) & files.c.failure.is_(None)
    db.execute(files.update().where(seen).values(state=FileState.NEW))


def files_of(db: sa.Connection, number: int) -> list[tuple[File, bytes]]:
    """An object's files, each with its root."""
    rows = db.execute(FILE.where(files.c.object == number).order_by(files.c.path)).all()
    return [(File(*row), root_of(db, row.path)) for row in rows]


def forget(db: sa.Connection, number: int) -> None:
    theirs = files.c.object == number
    db.execute(files.delete().where(theirs, files.c.blob.is_not(None)))
    db.execute(files.update().where(theirs).values(object=None, state=FileState.FORGOTTEN))
    tags.erase(db, [number])


def forget_paths(db: sa.Connection, roots: Sequence[bytes]) -> list[int]:
    """Returns the objects that the files held."""
    numbers: set[int | None] = set()
    for root in roots:
        gone = files.delete().where(under(files.c.path, root)).returning(files.c.object)
        held = db.scalars(gone).all()
        if (
            not db.execute(sources.delete().where(under(sources.c.path, root))).rowcount
            and not held
        ):
            raise NotFound(f"{shown(root)} is not in the library.")
        numbers.update(held)
        upsert(db, files, [_file_row(Sighting(root, 0, "", b""), FileState.FORGOTTEN, "")])
    theirs = [number for number in numbers if number is not None]
    tags.erase(db, theirs)
    searchable.refresh(db, theirs)
    return theirs
