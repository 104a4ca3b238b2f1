"""Sources and files: which object each file holds, and forgetting them."""

import os
import re
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from suchlike.errors import NotFound
from suchlike.user_files import shown
from suchlike_gateway.catalogue import searchable, tags
from suchlike_gateway.catalogue.schema import FileState, files, sources
from suchlike_gateway.catalogue.sql import under, upsert

UPLOAD_PREFIX = b"upload:"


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


def file_row(sighting: Sighting, state: FileState, wanted: str) -> dict[str, object]:
    name = shown(os.path.basename(sighting.path))
    written = re.match(r"\d+:(-?\d+)", sighting.stamp)
    modified = int(written[1]) / 1e9 if written else time.time()
    described = {"name": name, "modified": modified, "state": state, "wanted": wanted}
    return sighting._asdict() | described | {"failure": None}


def holds_upload(db: sa.Connection, blob: str) -> bool:
    """Asked by path, which has an index."""
    theirs = under(files.c.path, UPLOAD_PREFIX + os.fsencode(os.path.basename(blob)))
    return bool(db.scalar(sa.select(sa.exists().where(theirs, files.c.blob == blob))))


def files_of(db: sa.Connection, number: int) -> list[tuple[File, bytes]]:
    """An object's files, each with its root."""
    rows = db.execute(FILE.where(files.c.object == number).order_by(files.c.path)).all()
    return [(File(*row), root_of(db, row.path)) for row in rows]


def forget(db: sa.Connection, number: int) -> None:
    theirs = files.c.object == number
    db.execute(files.delete().where(theirs, files.c.blob.is_not(None)))
    db.execute(files.update().where(theirs).values(object=None, state=FileState.FORGOTTEN))
    tags.erase(db, [number])


def _recorded(db: sa.Connection, spellings: Sequence[bytes]) -> bytes:
    for path in spellings:
        is_file, is_source = (sa.exists().where(under(t.c.path, path)) for t in (files, sources))
        if db.scalar(sa.select(is_file | is_source)):
            return path
    raise NotFound(f"{shown(spellings[0])} is not in the library.")


def forget_paths(db: sa.Connection, spelt: Sequence[Sequence[bytes]]) -> list[int]:
    """Takes the spellings of each path. Returns the objects that the files held."""
    numbers: set[int | None] = set()
    # A folder comes after what it holds, and so leaves the only mark.
    for root in sorted((_recorded(db, spellings) for spellings in spelt), reverse=True):
        gone = files.delete().where(under(files.c.path, root)).returning(files.c.object)
        numbers.update(db.scalars(gone))
        db.execute(sources.delete().where(under(sources.c.path, root)))
        upsert(db, files, [file_row(Sighting(root, 0, "", b""), FileState.FORGOTTEN, "")])
    theirs = [number for number in numbers if number is not None]
    tags.erase(db, theirs)
    searchable.refresh(db, theirs)
    return theirs
