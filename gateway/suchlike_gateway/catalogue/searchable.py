"""What filters and words look up: facts and words, derived from the rest of the catalogue."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from suchlike.words import words_of
from suchlike_gateway.catalogue.schema import annotations, facts, files, objects, tags, words
from suchlike_gateway.catalogue.sql import fact_number, fact_text, in_chunks

WORDY_FIELDS = ("title", "artist", "album", "description", "keywords")
WORDS_PER_TEXT = 200
LETTERS_PER_WORD = 64
_RUN = re.compile(r"[^\s_\x00-/:-@[-`{-~]+")
_JOINTS = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d_])(?=\d)|(?<=\d)(?=[^\W\d_])")

WITH_ANNOTATIONS = objects.outerjoin(annotations, annotations.c.id == objects.c.id)
METADATA = (objects.c.metadata, annotations.c.fields, objects.c.size)


def metadata_of(row: Any) -> dict[str, Any]:
    """From a row with the columns of `METADATA`."""
    return {**row.metadata, **(row.fields or {}), "size": row.size}


def spellings(text: str) -> dict[str, list[str]]:
    """Each word with its parts, without a plural's s. `myDogs2019` has three, and most one."""

    def stems(some: str) -> list[str]:
        return [re.sub(r"(?<=..[^s])s$", "", word[:LETTERS_PER_WORD]) for word in words_of(some)]

    found: dict[str, list[str]] = {}
    for run in _RUN.findall(unicodedata.normalize("NFC", text))[:WORDS_PER_TEXT]:
        whole, parts = stems(run), stems(_JOINTS.sub(" ", run))
        found |= {whole[0]: parts} if len(whole) == 1 else {part: [part] for part in parts}
    return found


def refresh(db: sa.Connection, numbers: Iterable[int | None]) -> None:
    """Call it for objects whose metadata, names or tags have changed."""
    for chunk in in_chunks({number for number in numbers if number is not None}):
        these = objects.c.number.in_(chunk) & (objects.c.version > 0)
        known = sa.select(objects.c.number, *METADATA).select_from(WITH_ANNOTATIONS).where(these)
        if not (rows := db.execute(known).all()):
            continue
        texts, new_facts = _names_and_tags(db, chunk), []
        for row in rows:
            for field, value in metadata_of(row).items():
                new_facts.append((row.number, field, fact_text(value), fact_number(value)))
                if field in WORDY_FIELDS or (
                    isinstance(value, str) and field in (row.fields or ())
                ):
                    texts[row.number].append(str(value))
        new_words = [
            (word, row.number, part) for row in rows for word, part in _parts(texts[row.number])
        ]
        for table, entries in ((facts, new_facts), (words, new_words)):
            db.execute(table.delete().where(table.c.object.in_(chunk)))
            if entries:
                names = table.c.keys()
                db.execute(table.insert(), [dict(zip(names, e, strict=True)) for e in entries])


def _names_and_tags(db: sa.Connection, numbers: list[int]) -> dict[int, list[str]]:
    texts = defaultdict(list)
    for number, name in db.execute(
        sa.select(files.c.object, files.c.name).where(files.c.object.in_(numbers))
    ):
        texts[number].append(os.path.splitext(name)[0])
    tagged = sa.select(objects.c.number, tags.c.name).join(tags, tags.c.id == objects.c.id)
    for number, name in db.execute(tagged.where(objects.c.number.in_(numbers))):
        texts[number].append(name)
    return texts


def _parts(texts: Iterable[str]) -> Iterable[tuple[str, float]]:
    parts: dict[str, float] = {}
    for text in texts:
        found = list(spellings(text).items())[:WORDS_PER_TEXT]
        count = sum(len(pieces) for _, pieces in found)
        for whole, pieces in found:
            for word, share in {**dict.fromkeys(pieces, 1), whole: len(pieces)}.items():
                parts[word] = max(parts.get(word, 0), share / count)
    return parts.items()
