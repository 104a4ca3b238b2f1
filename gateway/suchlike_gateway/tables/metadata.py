"""Imports tags and metadata from a table with one row for each file."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from suchlike import api
from suchlike.errors import BadRequest, NotFound, SuchlikeError
from suchlike.user_files import shown
from suchlike_gateway import tables
from suchlike_gateway.catalogue import Catalogue, tags
from suchlike_gateway.catalogue.schema import files, objects
from suchlike_gateway.catalogue.sql import fold
from suchlike_gateway.tables.values import typed

FILE_COLUMNS = ("path", "sourcefile", "file_path", "filepath", "file", "filename", "file_name")
KEY_COLUMNS = (*FILE_COLUMNS, "id", "name")
MAX_DEPTH = 32
TAG_COLUMNS = ("tags", "tag")


@dataclass
class Entry:
    line: int
    key: str
    change: api.Annotation


def read(text: str) -> list[Entry]:
    needs = "a column named file, path, name or id"
    table = tables.table_of(text, _is_header, needs)
    rows, columns = table.rows, table.rows[0][1].keys()
    # A catalogue's own numbers are often named id too.
    has_ids = all(api.ID.fullmatch(row.get("id", "")) for _, row in rows)
    key = (
        "id" if has_ids else next(name for name in (*FILE_COLUMNS, "name", "id") if name in columns)
    )
    values = {
        f"my_{name}" if name in tags.RESERVED else name: typed(
            name, {n: row[name] for n, row in rows}, table.delimiter
        )
        for name in columns
        if name != key and name not in TAG_COLUMNS
    }
    return [
        Entry(
            line,
            row[key],
            api.Annotation(
                [tag for name in TAG_COLUMNS for tag in _split(row.get(name, ""))],
                metadata={name: cells[line] for name, cells in values.items() if line in cells},
            ),
        )
        for line, row in rows
    ]


def _is_header(names: set[str]) -> bool:
    return len(names - {""}) > 1 and not names.isdisjoint(KEY_COLUMNS)


def _split(cell: str) -> list[str]:
    """At commas only if there is no stronger mark, so that `Bach, J. S.; organ` is two tags."""
    marks = r"[;|\n]" if re.search(r"[;|\n]", cell) else ","
    return [tag for tag in re.split(marks, cell) if tag.strip()]


async def apply(catalogue: Catalogue, entries: list[Entry], folder: Path | None) -> api.Imported:
    """All or nothing, but for the rows that name no one file."""
    changes, skipped = await catalogue.read(_by_id, entries, folder)
    await catalogue.write(tags.annotate, changes)
    fields = {name for change in changes.values() for name in change.metadata}
    return api.Imported(len(changes), sorted(fields), skipped)


def _by_id(
    db: sa.Connection, entries: list[Entry], folder: Path | None
) -> tuple[dict[str, api.Annotation], list[api.SkippedRow]]:
    finder, skipped = _Finder(db, folder), []
    changes: dict[str, api.Annotation] = defaultdict(api.Annotation)
    for entry in entries:
        try:
            id = finder.id_of(entry.key)
        except NotFound as error:
            skipped.append(api.SkippedRow(entry.line, str(error)))
            continue
        try:
            tags.check(entry.change)
        except SuchlikeError as error:
            raise BadRequest(f"Line {entry.line}: {error}") from None
        earlier = changes[id]
        given = entry.change.metadata
        if differing := [
            name for name in given if earlier.metadata.get(name, given[name]) != given[name]
        ]:
            reason = (
                f"An earlier line gives {entry.key}, or an identical file, another {differing[0]}."
            )
            skipped.append(api.SkippedRow(entry.line, reason))
            continue
        earlier.add_tags += entry.change.add_tags
        earlier.metadata |= given
    return changes, skipped


class _Finder:
    """Finds a file by its id, its path, or an end of its path that no other object shares."""

    def __init__(self, db: sa.Connection, folder: Path | None) -> None:
        rows = db.execute(sa.select(files.c.path, objects.c.id).join_from(files, objects))
        self._folder = shown(folder or "/")
        self._at: dict[str, str] = {shown(path): id for path, id in rows}
        self._ids = set(self._at.values())
        self._by_end: dict[int, dict[str, set[str]]] = {}
        """For each number of parts in that end."""

    def id_of(self, key: str) -> str:
        if key in self._ids:
            return key
        path = os.path.normpath(key.replace("\\", "/"))
        if id := self._at.get(os.path.normpath(os.path.join(self._folder, path))):
            return id
        end = fold(path).lstrip("/")
        ids = self._ends(min(end.count("/") + 1, MAX_DEPTH)).get(end, set())
        if len(ids) > 1:
            raise NotFound(f"{len(ids)} files are named {key}. Give more of the path.")
        if not ids:
            raise NotFound(f"{key} is not in the library." if key else "It names no file.")
        return next(iter(ids))

    def _ends(self, depth: int) -> dict[str, set[str]]:
        if depth not in self._by_end:
            self._by_end[depth] = ends = defaultdict[str, set[str]](set)
            for path, id in self._at.items():
                ends["/".join(fold(path).split("/")[-depth:])].add(id)
        return self._by_end[depth]
