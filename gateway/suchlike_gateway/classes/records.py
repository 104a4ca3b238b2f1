"""Classes in the catalogue: which there are, and which objects each has judged.

A built-in class needs no row to exist. It gets one with its first verdicts, or when it is removed.
"""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import sqlalchemy as sa
from pyroaring import BitMap

from suchlike.messages import MediaRef, Versions
from suchlike.messages.classes import BuiltIn
from suchlike_gateway.catalogue import searchable, tags
from suchlike_gateway.catalogue.schema import Stage, classes, objects
from suchlike_gateway.catalogue.schema import tags as tag_rows
from suchlike_gateway.catalogue.sql import upsert


class Training(msgspec.Struct):
    """What a user's class is made of. Its meshes are kept, for learning further features."""

    folder: str
    samples: int
    categories: list[str]
    features: Versions = {}

    @property
    def model(self) -> str:
        return f"{self.folder}/model.safetensors"

    @property
    def meshes(self) -> list[str]:
        return [f"{self.folder}/{number}" for number in range(self.samples)]


class Details(msgspec.Struct):
    training: Training | None = None
    removed: bool = False


class Verdicts(msgspec.Struct):
    """Object numbers, as Roaring bitmaps."""

    revision: str = ""
    judged: dict[str, bytes] = {}
    """By the features that they had. With more of them, an object is judged again."""
    members: bytes = BitMap().serialize()
    """Tagged once. If one has no tag now, the user took it off, and it stays off."""


@dataclass(frozen=True)
class Entry:
    name: str
    description: str
    samples: int
    revision: str
    training: Training | None = None

    @classmethod
    def trained(cls, name: str, description: str, training: Training) -> Entry:
        revision = json.dumps([training.folder, training.features], sort_keys=True)
        return cls(name, description, training.samples, revision, training)

    @property
    def model(self) -> MediaRef | None:
        return MediaRef(blob=self.training.model) if self.training else None


def entries(db: sa.Connection, built_in: Mapping[str, BuiltIn]) -> dict[str, Entry]:
    found = {
        name: Entry(name, one.description, one.samples, one.revision)
        for name, one in built_in.items()
    }
    for row in db.execute(sa.select(classes.c.name, classes.c.description, classes.c.details)):
        details = msgspec.convert(row.details, Details)
        if details.training:
            found[row.name] = Entry.trained(row.name, row.description, details.training)
        elif details.removed:
            found.pop(row.name, None)
    return dict(sorted(found.items()))


def member_counts(db: sa.Connection) -> dict[str, int]:
    counted = sa.select(tag_rows.c.name, sa.func.count()).where(tag_rows.c.by_class)
    present = counted.join(objects, objects.c.id == tag_rows.c.id).group_by(tag_rows.c.name)
    return dict(db.execute(present).all())


def replace(db: sa.Connection, name: str, description: str, details: Details) -> Training | None:
    """Starts the class afresh. Returns the training that is now of no use."""
    row = _row_of(db, name, description)
    tags.remove_members(db, name)
    _update(db, name, description=description, details=msgspec.to_builtins(details), judged=b"")
    return msgspec.convert(row.details, Details).training


def retrained(db: sa.Connection, name: str, training: Training) -> bool:
    """False if the class was replaced or removed meanwhile."""
    current = msgspec.convert(_row_of(db, name, "").details, Details).training
    if is_same := bool(current and current.folder == training.folder):
        _update(db, name, details=msgspec.to_builtins(Details(training)))
    return is_same


def unjudged(
    db: sa.Connection, media_type: str, wanted: Sequence[Entry]
) -> dict[str, dict[str, BitMap]]:
    """For each class, the objects that await its verdict, by the features that they have."""
    at_rest = (
        (objects.c.stage == Stage.DONE)
        | objects.c.postponed.is_not(None)
        | objects.c.failure.is_not(None)
    )
    ready: dict[str, BitMap] = defaultdict(BitMap)
    for number, extracted in db.execute(
        sa.select(objects.c.number, objects.c.extracted).where(
            objects.c.media_type == media_type, objects.c.version > 0, at_rest
        )
    ):
        ready[extracted].add(number)
    stored = dict(db.execute(sa.select(classes.c.name, classes.c.judged)).all())
    waiting = {}
    for entry in wanted:
        judged = _verdicts(stored.get(entry.name, b""), entry).judged
        left = {key: numbers - _bitmap(judged.get(key)) for key, numbers in ready.items()}
        waiting[entry.name] = {key: numbers for key, numbers in left.items() if numbers}
    return waiting


def record(
    db: sa.Connection, entry: Entry, extracted: str, numbers: list[int], scores: dict[int, float]
) -> None:
    """Tags the members among the objects, unless the class has changed since it judged them."""
    row = _row_of(db, entry.name, entry.description)
    if msgspec.convert(row.details, Details) != Details(entry.training):
        return
    verdicts = _verdicts(row.judged, entry)
    before, judged = BitMap.deserialize(verdicts.members), BitMap(numbers)
    theirs = (tag_rows.c.folded == entry.name) & tag_rows.c.by_class
    tagged = sa.select(objects.c.number, objects.c.id).where(objects.c.number.in_(numbers), theirs)
    ids = dict(db.execute(tagged.where(tag_rows.c.id == objects.c.id)).all())
    if strangers := [number for number in ids if number not in scores]:
        db.execute(tag_rows.delete().where(theirs, tag_rows.c.id.in_(map(ids.get, strangers))))
        searchable.refresh(db, strangers)
    tags.add_members(
        db, entry.name, {n: s for n, s in scores.items() if n in ids or n not in before}
    )

    verdicts.members = ((before - BitMap(strangers)) | BitMap(scores)).serialize()
    left = {key: _bitmap(stored) - judged for key, stored in verdicts.judged.items()}
    left[extracted] = left.get(extracted, BitMap()) | judged
    verdicts.judged = {key: bitmap.serialize() for key, bitmap in left.items() if bitmap}
    _update(db, entry.name, description=entry.description, judged=msgspec.msgpack.encode(verdicts))


def _verdicts(stored: bytes, entry: Entry) -> Verdicts:
    verdicts = msgspec.msgpack.decode(stored, type=Verdicts) if stored else Verdicts()
    is_current = verdicts.revision == entry.revision
    return verdicts if is_current else Verdicts(entry.revision, {}, verdicts.members)


def _bitmap(stored: bytes | None) -> BitMap:
    return BitMap.deserialize(stored) if stored else BitMap()


def _row_of(db: sa.Connection, name: str, description: str) -> Any:
    """The class's row, made if need be."""
    blank = {"name": name, "description": description, "details": {}, "judged": b""}
    upsert(db, classes, [blank], keep=("description", "details", "judged"))
    mine = sa.select(classes.c.details, classes.c.judged).where(classes.c.name == name)
    return db.execute(mine).one()


def _update(db: sa.Connection, name: str, **values: object) -> None:
    db.execute(classes.update().where(classes.c.name == name), values)
