"""What users see of the catalogue: visible objects and their segments."""

import json
import operator
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import batched

import sqlalchemy as sa
from pyroaring import BitMap

from suchlike import api
from suchlike.errors import NotFound
from suchlike.messages import Versions
from suchlike.user_files import shown
from suchlike.vectors import SEGMENT_BITS
from suchlike_gateway.catalogue import filters, tags
from suchlike_gateway.catalogue.jobs import HAS_FILE
from suchlike_gateway.catalogue.schema import (
    OF_OBJECT,
    FileState,
    files,
    objects,
    segments,
)
from suchlike_gateway.catalogue.searchable import METADATA, WITH_ANNOTATIONS, metadata_of
from suchlike_gateway.catalogue.sql import bitmap, in_chunks, under

VISIBLE = (objects.c.version > 0) & HAS_FILE
WHY_NO_OBJECT = {
    FileState.IGNORED: "It is not an image, a sound, a video or a 3D model.",
    FileState.FORGOTTEN: "It was forgotten. Name it to `suchlike index` to bring it back.",
}
# Every search runs these, and building a statement takes longer than running it.
_ENTRIES = (
    sa.select(objects.c.number, objects.c.id, objects.c.media_type, files.c.name, files.c.path)
    .add_columns(*METADATA)
    .select_from(WITH_ANNOTATIONS.join(files, files.c.object == objects.c.number))
    .where(objects.c.number.in_(sa.bindparam("numbers")), objects.c.version > 0)
)
_NUMBER = sa.select(objects.c.number).where(objects.c.id == sa.bindparam("id"), HAS_FILE)
_EXTRACTED = sa.select(objects.c.number, objects.c.extracted).where(
    objects.c.number.in_(sa.bindparam("numbers"))
)
_SPANS = sa.select(segments).where(segments.c.key.in_(sa.bindparam("keys")))


@dataclass
class Entry:
    number: int
    id: str
    media_type: str
    name: str
    metadata: api.Metadata
    paths: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)

    @property
    def thumbnail(self) -> str:
        return f"/v1/objects/{self.id}/thumbnail"

    @property
    def fields(self) -> tuple[str, str, list[str], str, str, list[str], api.Metadata]:
        """Those of `api.Object`."""
        named = self.id, self.name, self.paths, self.media_type
        return *named, self.thumbnail, self.tags, self.metadata


def entries(db: sa.Connection, numbers: Iterable[int]) -> dict[int, Entry]:
    """Those of the objects that are visible."""
    found: dict[int, Entry] = {}
    for chunk in in_chunks(numbers):
        rows = db.execute(_ENTRIES, {"numbers": chunk}).all()
        for row in sorted(rows, key=lambda row: row.path):
            entry = Entry(row.number, row.id, row.media_type, row.name, metadata_of(row))
            found.setdefault(row.number, entry).paths.append(shown(row.path))
    tagged = tags.of_objects(db, [entry.id for entry in found.values()])
    for entry in found.values():
        entry.tags = tagged.get(entry.id, [])
    return found


def hidden(db: sa.Connection) -> BitMap:
    """Objects that may have points but are not visible: deleted, or not yet committed."""
    unfinished = (objects.c.version == 0) & objects.c.lessee.is_not(None)
    return without_files(db) | bitmap(db, sa.select(objects.c.number).where(unfinished))


def without_files(db: sa.Connection) -> BitMap:
    """There are seldom any, and counting shows that quickly."""
    held, count = sa.select(files.c.object), sa.func.count
    if db.scalar(sa.select(count(files.c.object.distinct()))) == db.scalar(
        sa.select(count()).select_from(objects)
    ):
        return BitMap()
    return bitmap(db, sa.select(objects.c.number)) - bitmap(db, held)


def lacking(
    db: sa.Connection, suspects: Mapping[str, Collection[int]], versions: Versions
) -> dict[str, list[int]]:
    """For each feature, those of its suspects for which it has not been extracted."""
    groups = defaultdict(set)
    for chunk in in_chunks(set().union(*suspects.values())):
        for number, extracted in db.execute(_EXTRACTED, {"numbers": chunk}).all():
            groups[extracted].add(number)
    found: dict[str, list[int]] = defaultdict(list)
    for extracted, numbers in groups.items():
        has = json.loads(extracted)
        for name in suspects:
            if has.get(name) != versions[name]:
                found[name] += numbers
    return found


def number_of(db: sa.Connection, id: str) -> int:
    """Of any object that a file holds, even one that failed or is still pending."""
    number = db.scalar(_NUMBER, {"id": id}) if api.ID.fullmatch(id) else None
    if number is None:
        raise NotFound(f"The library has no object with the id {id[:80]}.")
    return int(number)


def entry(db: sa.Connection, id: str, position: int | None = None) -> Entry:
    """A visible object, which must have a segment at any position that is given."""
    number = number_of(db, id)
    if found := entries(db, [number]).get(number):
        if position is not None:
            span(db, number, position)
        return found
    failure = db.scalar(sa.select(objects.c.failure).where(objects.c.number == number))
    raise NotFound(f"It could not be indexed: {failure}" if failure else "It is not indexed yet.")


def id_at(db: sa.Connection, spellings: Sequence[bytes]) -> str:
    for path in spellings:
        if id := db.scalar(sa.select(objects.c.id).join(files).where(files.c.path == path)):
            return str(id)
    named = shown(spellings[0])
    for path in spellings:
        if row := db.execute(sa.select(files).where(under(files.c.path, path)).limit(1)).first():
            if row.path != path:
                raise NotFound(f"{named} is a folder. Name the files in it.")
            reason = row.failure or WHY_NO_OBJECT.get(row.state, "It is not indexed yet.")
            raise NotFound(f"{named} is not in the library. {reason}")
    raise NotFound(f"{named} is not in the library.")


def spans(db: sa.Connection, keys: Iterable[int]) -> dict[int, tuple[float, float]]:
    return {
        key: (start, end)
        for chunk in in_chunks(keys)
        for key, start, end in db.execute(_SPANS, {"keys": chunk})
    }


def span(db: sa.Connection, number: int, position: int) -> tuple[float, float]:
    key = (number << SEGMENT_BITS) + position
    if position >> SEGMENT_BITS or not (found := spans(db, [key])):
        raise NotFound(f"The object has no segment {position}.")
    return found[key]


def around(db: sa.Connection, keys: Sequence[int], seconds: float, limit: int) -> list[int]:
    """The segments within some seconds of those given, for the first ones first."""
    found: dict[int, None] = {}
    known = spans(db, keys)
    near = sa.select(segments.c.key).where(
        OF_OBJECT,
        segments.c.end >= sa.bindparam("start"),
        segments.c.start <= sa.bindparam("end"),
    )
    for key in filter(known.__contains__, keys):
        start, end = known[key]
        bounds = {"object": key >> SEGMENT_BITS, "start": start - seconds, "end": end + seconds}
        found |= dict.fromkeys(db.scalars(near, bounds))
        if len(found) >= limit:
            break
    return list(found)[:limit]


def details(
    db: sa.Connection, id: str
) -> tuple[Entry, list[api.Segment], Versions, list[api.Membership]]:
    found = entry(db, id)
    extracted = db.scalar(sa.select(objects.c.extracted).where(objects.c.number == found.number))
    theirs = sa.select(segments.c.start, segments.c.end).where(OF_OBJECT).order_by(segments.c.key)
    rows = db.execute(theirs, {"object": found.number})
    listed = [api.Segment(f"{id}-{position}", *times) for position, times in enumerate(rows)]
    return found, listed, json.loads(str(extracted)), tags.memberships(db, id)


def page(
    db: sa.Connection,
    after: int,
    limit: int,
    media_types: Collection[str],
    where: Sequence[api.Condition],
    order: api.Order,
) -> api.ObjectPage:
    newest, number = order == "newest", objects.c.number
    is_beyond = operator.lt if newest and after else operator.gt
    listing = sa.select(number).where(VISIBLE, is_beyond(number, after))
    listing = listing.order_by(number.desc() if newest else number).limit(limit + 1)
    numbers: list[int] = []
    if where:
        passing = filters.matching(db, where)
        if media_types:
            passing &= bitmap(db, sa.select(number).where(objects.c.media_type.in_(media_types)))
        ordered = reversed(passing.to_array()) if newest else passing
        beyond = (n for n in ordered if is_beyond(n, after))
        for chunk in batched(beyond, api.MAX_LIMIT, strict=False):
            numbers += db.scalars(listing.where(number.in_(chunk)))
            if len(numbers) > limit:
                break
    else:
        # Keeps SQLite from sorting a whole medium by way of its index.
        of_type = [objects.c.media_type.concat("").in_(media_types)] if media_types else []
        numbers += db.scalars(listing.where(*of_type))
    found = entries(db, numbers[:limit])
    listed = [api.Object(*found[number].fields) for number in numbers if number in found]
    return api.ObjectPage(listed, str(numbers[limit - 1]) if len(numbers) > limit else None)


def sample(db: sa.Connection, media_type: str, count: int) -> list[int]:
    """Ids are hashes, so their order is random and always the same."""
    visible = sa.select(objects.c.number).where(objects.c.media_type == media_type, VISIBLE)
    return list(db.scalars(visible.order_by(objects.c.id).limit(count)))


def present_media_types(db: sa.Connection, among: Iterable[str]) -> list[str]:
    def present(media_type: str) -> bool:
        one = sa.select(objects.c.number).where(objects.c.media_type == media_type, VISIBLE)
        return db.scalar(one.limit(1)) is not None

    return list(filter(present, among))
