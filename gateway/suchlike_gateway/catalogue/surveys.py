"""New files and uploads become objects, and an edited file keeps its tags."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from suchlike_gateway.catalogue import searchable, tags, wants
from suchlike_gateway.catalogue.paths import (
    FILE,
    UPLOAD_PREFIX,
    File,
    Sighting,
    file_row,
    root_of,
)
from suchlike_gateway.catalogue.schema import FileState, Stage, files, objects
from suchlike_gateway.catalogue.sql import upsert

MOST_RESTLESS = 4
STILL_WRITTEN = "It is still being written. A later scan will read it."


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


def unsurveyed(db: sa.Connection, after: bytes, limit: int) -> list[tuple[File, bytes]]:
    """New files in order of path, each with its root."""
    new = FILE.where(files.c.state == FileState.NEW, files.c.path > after)
    found = [File(*row) for row in db.execute(new.order_by(files.c.path).limit(limit))]
    folders = {os.path.dirname(file.path): file.path for file in found}
    roots = {folder: root_of(db, path) for folder, path in folders.items()}
    return [(file, roots[os.path.dirname(file.path)]) for file in found]


def mark_changed(db: sa.Connection, path: bytes) -> None:
    seen = (files.c.path == path) & (files.c.state == FileState.SEEN) & files.c.failure.is_(None)
    db.execute(files.update().where(seen).values(state=FileState.NEW))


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
        size = survey.sighting.size
        number = _adopt(db, survey.id, survey.media_type, size, wanted) if survey.id else None
        state = FileState.SEEN if survey.id else FileState.IGNORED
        row = file_row(survey.sighting, state, wanted) | {"last_id": survey.id or last_id}
        db.execute(files.update().where(this), row | {"object": number})
        has_changed = survey.id and last_id not in (None, survey.id)
        if survey.id and has_changed and _is_edit(db, old_number, last_id, survey.id):
            tags.pass_on(db, last_id, survey.id)
        renamed += [old_number, number]
    searchable.refresh(db, renamed)


def _is_edit(db: sa.Connection, old_number: int | None, old_id: str, new_id: str) -> bool:
    """Whether a path's new content is its old one edited, and not another file that moved here.

    An indexed file has moved here if it has tags of its own, or the old one has only moved too.
    Any other with tags has come back, unless an edit was undone.
    """
    is_described = tags.is_described(db, new_id)
    if db.scalar(sa.select(objects.c.version).filter_by(id=new_id)):
        return not (is_described or _lives_on(db, old_number))
    return not is_described or new_id in tags.formers_of(db, old_id)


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
        db, files, [file_row(sighting, FileState.SEEN, wanted) | {"blob": blob, "object": number}]
    )
    searchable.refresh(db, [number])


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
