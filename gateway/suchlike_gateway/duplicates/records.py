"""What the catalogue remembers of copies, so that nothing is looked up or compared twice.

`objects.compared` marks an object that was looked up. A row of `copies` without `changes` is a
pair still to be compared, and one without `quality` is a pair that was refused. Two copies have a
row each way round, with the flaws and the quality of its `copy`.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence

import sqlalchemy as sa

from suchlike.api import Metadata
from suchlike.messages.duplicates import Standing
from suchlike_gateway.catalogue.paths import FILE, File
from suchlike_gateway.catalogue.schema import copies, files, objects
from suchlike_gateway.catalogue.sql import in_chunks, upsert
from suchlike_gateway.catalogue.views import VISIBLE
from suchlike_gateway.duplicates.grouping import Copies, Pair

LOOKED_UP = "done"
"""The mark of one that lacked the feature is its `extracted`, so it is tried again with more."""
LACKING = objects.c.compared == objects.c.extracted
NEW = objects.c.compared.is_(None) | ((objects.c.compared != LOOKED_UP) & ~LACKING)


def new_objects(db: sa.Connection, media_type: str) -> dict[int, str]:
    """Those to look up, each with the features that it has now."""
    rows = sa.select(objects.c.number, objects.c.extracted).order_by(objects.c.number)
    return dict(db.execute(rows.where(NEW, *_of(media_type))).all())


def count_lacking(db: sa.Connection, media_type: str) -> int:
    return db.scalar(sa.select(sa.func.count()).where(LACKING, *_of(media_type))) or 0


def note_suspects(
    db: sa.Connection, suspects: Mapping[int, list[int] | None], extracted: Mapping[int, str]
) -> list[Pair]:
    """Returns the pairs that are new."""
    marks = [
        {"which": number, "compared": extracted[number] if found is None else LOOKED_UP}
        for number, found in suspects.items()
    ]
    db.execute(objects.update().where(objects.c.number == sa.bindparam("which")), marks)
    return ask(db, [(number, other) for number, found in suspects.items() for other in found or ()])


def ask(db: sa.Connection, pairs: Collection[Pair]) -> list[Pair]:
    """Notes the pairs that are to be compared, and returns those that are new."""
    present, known, new = _present(db, pairs), set[frozenset[int]](), []
    for chunk in in_chunks({one for one, _ in pairs}):
        theirs = copies.c.original.in_(chunk) | copies.c.copy.in_(chunk)
        rows = db.execute(sa.select(copies.c.original, copies.c.copy).where(theirs))
        known.update(map(frozenset, rows))
    for pair in pairs:
        if present.issuperset(pair) and frozenset(pair) not in known:
            known.add(frozenset(pair))
            new.append(pair)
    upsert(db, copies, [{"original": one, "copy": other} for one, other in new])
    return new


def undecided(db: sa.Connection, media_type: str) -> list[Pair]:
    rows = _pairs_of(media_type).where(copies.c.changes.is_(None)).order_by(copies.c.original)
    return [(row.original, row.copy) for row in db.execute(rows)]


def note_verdicts(
    db: sa.Connection, verdicts: Mapping[Pair, tuple[Standing, Standing] | None]
) -> None:
    present, rows = _present(db, verdicts), []
    for (one, other), verdict in verdicts.items():
        if not present.issuperset((one, other)):
            continue
        if verdict:
            ways = zip((other, one), (one, other), verdict, strict=True)
            rows += [(*pair, " ".join(each.flaws), each.quality) for *pair, each in ways]
        else:
            rows.append((one, other, "", None))
    upsert(db, copies, [dict(zip(copies.c.keys(), row, strict=True)) for row in rows])


def confirmed(db: sa.Connection, media_type: str) -> Copies:
    found = Copies()
    for row in db.execute(_pairs_of(media_type).where(copies.c.quality.is_not(None))):
        found.flaws.setdefault(row.original, {})[row.copy] = frozenset(row.changes.split())
        found.quality[row.copy] = row.quality
    return found


def with_several_files(db: sa.Connection, media_type: str) -> list[int]:
    several = sa.select(files.c.object).group_by(files.c.object).having(sa.func.count() > 1)
    rows = sa.select(objects.c.number).where(objects.c.number.in_(several), *_of(media_type))
    return list(db.scalars(rows))


def files_of(db: sa.Connection, numbers: Iterable[int]) -> Sequence[tuple[int, File]]:
    rows = FILE.add_columns(files.c.object).order_by(files.c.path)
    return [
        (number, File(*fields))
        for chunk in in_chunks(numbers)
        for *fields, number in db.execute(rows.where(files.c.object.in_(chunk)))
    ]


def metadata_of(db: sa.Connection, numbers: Collection[int]) -> dict[int, Metadata]:
    """As the service extracted it: what users have set says nothing about the content."""
    rows = sa.select(objects.c.number, objects.c.metadata, objects.c.size)
    return {
        number: {**metadata, "size": size}
        for number, metadata, size in db.execute(rows.where(objects.c.number.in_(numbers)))
    }


def _of(media_type: str) -> tuple[sa.ColumnElement[bool], ...]:
    return objects.c.media_type == media_type, VISIBLE


def _pairs_of(media_type: str) -> sa.Select[tuple[int, int, str, float]]:
    joined = sa.select(copies).join(objects, objects.c.number == copies.c.original)
    return joined.where(objects.c.media_type == media_type)


def _present(db: sa.Connection, pairs: Iterable[Pair]) -> set[int]:
    """An object may be erased while it is being compared."""
    return {
        number
        for chunk in in_chunks({number for pair in pairs for number in pair})
        for number in db.scalars(sa.select(objects.c.number).where(objects.c.number.in_(chunk)))
    }
