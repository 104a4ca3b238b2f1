"""What users and classes say of an object: tags, and metadata of the user's own."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import product

import sqlalchemy as sa

from suchlike import api
from suchlike.errors import BadRequest, TooLarge
from suchlike_gateway.catalogue import searchable
from suchlike_gateway.catalogue.schema import (
    annotations,
    classes,
    files,
    objects,
    predecessors,
    tags,
)
from suchlike_gateway.catalogue.sql import fold, in_chunks, upsert

MAX_NAME = 200
MAX_TEXT = 20_000
MAX_INTEGER = 2**53
RESERVED = (
    *("class", "folder", "media_type", "modified", "name", "tag"),
    *("duration", "height", "size", "width"),
)
"""Filters and players give these fields a meaning of their own."""
NOT_ISO = re.compile(r"(?!\d{4}(?:-\d\d|[^\d:/.-]|$))\d")
"""A date that would compare wrongly."""
SPACED_TIME = re.compile(r"^(\d{4}-\d\d-\d\d) (\d\d?)(?=:\d\d)")
_OF_OBJECTS = (
    sa.select(tags.c.id, tags.c.folded, tags.c.name)
    .where(tags.c.id.in_(sa.bindparam("ids")))
    .order_by(tags.c.by_class)
)
BY_USER = ~tags.c.by_class


def tidy(text: str) -> str:
    """Texts that look the same are the same."""
    return unicodedata.normalize("NFC", " ".join(text.replace("\0", "").split()))


def field_name(text: str) -> str:
    """As a filter can spell it: `Shelf mark` is `shelf_mark`."""
    return re.sub(r"\W+", "_", fold(text)).strip("_")


def of_objects(db: sa.Connection, ids: Iterable[str]) -> dict[str, list[str]]:
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for chunk in in_chunks(ids):
        for id, folded, name in db.execute(_OF_OBJECTS, {"ids": chunk}):
            found[id].setdefault(folded, name)
    return {id: [names[key] for key in sorted(names)] for id, names in found.items()}


def counts(db: sa.Connection) -> list[api.TagCount]:
    held = sa.select(objects.c.id).join(files).where(objects.c.id == tags.c.id).exists()
    counted = sa.select(sa.func.min(tags.c.name), sa.func.count(tags.c.id.distinct()))
    rows = db.execute(counted.where(held).group_by(tags.c.folded).order_by(tags.c.folded))
    return [api.TagCount(*row) for row in rows]


def memberships(db: sa.Connection, id: str) -> list[api.Membership]:
    rows = db.execute(
        sa.select(classes.c.name, classes.c.description, tags.c.score)
        .join(tags, tags.c.name == classes.c.name)
        .where(tags.c.id == id, tags.c.by_class)
        .order_by(tags.c.score.desc())
    )
    return [api.Membership(*row) for row in rows]


def annotate(db: sa.Connection, changes: Mapping[str, api.Annotation]) -> None:
    """By object id. Removing a class's tag overrules the class for that object."""
    for ids in in_chunks(changes):
        before = _annotations_of(db, ids)
        added, fields = {}, []
        for id in ids:
            change = changes[id]
            if unwanted := [fold(tidy(name)) for name in change.remove_tags]:
                db.execute(tags.delete().where(tags.c.id == id, tags.c.folded.in_(unwanted)))
            for name in map(_checked_tag, change.add_tags):
                added[id, fold(name)] = {
                    "id": id,
                    "folded": fold(name),
                    "by_class": False,
                    "name": name,
                }
            if change.metadata:
                fields.append({"id": id, "fields": _changed(before.get(id, {}), change)})
        upsert(db, tags, list(added.values()))
        upsert(db, annotations, fields)
        crowded = sa.select(tags.c.id).where(tags.c.id.in_(ids)).group_by(tags.c.id)
        if db.scalar(crowded.having(sa.func.count() > api.MAX_TAGS)):
            raise TooLarge(f"An object takes at most {api.MAX_TAGS:,} tags.")
        _refresh(db, ids)


def check(change: api.Annotation) -> None:
    for name in change.add_tags:
        _checked_tag(name)
    _changed({}, change)


def _annotations_of(db: sa.Connection, ids: list[str]) -> dict[str, api.Metadata]:
    rows = db.execute(sa.select(annotations).where(annotations.c.id.in_(ids)))
    return {row.id: row.fields for row in rows}


def _checked_tag(text: str) -> str:
    if not 0 < len(name := tidy(text)) <= MAX_NAME:
        raise BadRequest(f"A tag has 1 to {MAX_NAME} characters, unlike {text[:40]!r}.")
    return name


def _changed(fields: api.Metadata, change: api.Annotation) -> api.Metadata:
    changed = dict(fields)
    for given, value in change.metadata.items():
        if not 0 < len(name := field_name(given)) <= MAX_NAME or name in RESERVED:
            raise BadRequest(f"A field cannot be named {given[:40]!r}. Choose another name.")
        if value is None:
            changed.pop(name, None)
        elif name == "date" and NOT_ISO.match(str(value)):
            raise BadRequest(f"Write the date {str(value)[:40]!r} like 2020-06-30.")
        elif isinstance(value, str):
            if len(value) > MAX_TEXT:
                raise TooLarge(f"The value of {name} has more than {MAX_TEXT:,} characters.")
            text = value.replace("\0", "")
            changed[name] = SPACED_TIME.sub(_iso_time, text) if name == "date" else text
        elif abs(value) <= MAX_INTEGER and math.isfinite(value):
            changed[name] = value
        else:
            raise BadRequest(f"The number for {name} is too large. Give it as text.")
    if len(changed) > api.MAX_FIELDS:
        raise TooLarge(f"An object takes at most {api.MAX_FIELDS} fields of your own.")
    return changed


def _iso_time(spaced: re.Match[str]) -> str:
    return f"{spaced[1]}T{spaced[2]:0>2}"


def is_described(db: sa.Connection, id: str) -> bool:
    """By the user, with a tag or a field."""
    tagged = db.scalar(sa.select(sa.exists().where(tags.c.id == id, BY_USER)))
    return bool(tagged or _annotations_of(db, [id]).get(id))


def formers_of(db: sa.Connection, id: str) -> set[str]:
    return set(db.scalars(sa.select(predecessors.c.former_id).where(predecessors.c.id == id)))


def pass_on(db: sa.Connection, old_id: str, new_id: str) -> None:
    """What the user said of the old content holds for the new one too.

    The old keeps it, in case it was only moved away, until the new one is forgotten.
    """
    formers = formers_of(db, old_id) | ({old_id} if is_described(db, old_id) else set())
    upsert(db, predecessors, [{"id": new_id, "former_id": one} for one in formers - {new_id}])
    # What is left from an earlier version, to which an edit went back, is out of date.
    db.execute(tags.delete().where(tags.c.id == new_id, BY_USER))
    theirs = db.execute(sa.select(tags).where(tags.c.id == old_id, BY_USER))
    upsert(db, tags, [{**row, "id": new_id} for row in theirs.mappings()])
    if fields := _annotations_of(db, [old_id, new_id]):
        upsert(db, annotations, [{"id": new_id, "fields": fields.get(old_id, {})}])


def erase(db: sa.Connection, numbers: Collection[int]) -> None:
    """For those of the objects that the user has forgotten at every path."""
    for chunk in in_chunks(numbers):
        held = sa.exists().where(files.c.object == objects.c.number)
        ids = sa.select(objects.c.id).where(objects.c.number.in_(chunk), ~held)
        lives_on = sa.exists().where(objects.c.id == predecessors.c.former_id, held)
        formers = sa.select(predecessors.c.former_id).where(predecessors.c.id.in_(ids), ~lives_on)
        for table, theirs in product((tags, annotations, predecessors), (formers, ids)):
            db.execute(table.delete().where(table.c.id.in_(theirs.correlate(None))))


def add_members(db: sa.Connection, name: str, scores: Mapping[int, float]) -> None:
    """Tags objects, given by number, as members of a class."""
    for chunk in in_chunks(scores):
        known = objects.c.number.in_(chunk) & objects.c.id.is_not(None)
        rows = db.execute(sa.select(objects.c.number, objects.c.id).where(known))
        member = {"folded": fold(name), "by_class": True, "name": name}
        upsert(db, tags, [{"id": id, **member, "score": scores[number]} for number, id in rows])
    searchable.refresh(db, scores)


def remove_members(db: sa.Connection, name: str) -> None:
    """The same tag stays where the user set it."""
    gone = tags.delete().where(tags.c.folded == fold(name), tags.c.by_class).returning(tags.c.id)
    _refresh(db, db.scalars(gone).all())


def _refresh(db: sa.Connection, ids: Iterable[str]) -> None:
    for chunk in in_chunks(ids):
        numbers = db.scalars(sa.select(objects.c.number).where(objects.c.id.in_(chunk))).all()
        searchable.refresh(db, numbers)
