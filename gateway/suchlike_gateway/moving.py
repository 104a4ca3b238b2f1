"""Copies a library's record to other stores: its blobs, and every table of its catalogue."""

import asyncio
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import sqlalchemy as sa

from suchlike.blobs import OWNER, SCRATCH, Blobs
from suchlike.errors import BadRequest
from suchlike.settings import Settings
from suchlike.user_files import shown
from suchlike_gateway.catalogue import Catalogue, jobs
from suchlike_gateway.catalogue.schema import notes, sources, tables
from suchlike_gateway.catalogue.sql import folder_prefix
from suchlike_gateway.parts import Parts

BLOBS_AT_A_TIME = 16
ROWS_PER_STATEMENT = 5000
PATH_COLUMNS = ("path", "companions")


async def copy_record(source: Parts, settings: Settings, folders: Mapping[bytes, bytes]) -> bool:
    """False if it was done before. The catalogue comes last, so it never names a missing blob."""
    await source.catalogue.read(_check_folders, folders)
    settings.create_library()
    catalogue, blobs, id = Catalogue(settings), Blobs(settings), source.catalogue.library_id
    try:
        if catalogue.library_id == id:
            return False
        if await catalogue.read(_is_in_use) or (blobs.exists(OWNER) and blobs.library_id() != id):
            raise BadRequest(
                "The destination already holds a library. Move to an empty database and blob "
                "store, before a gateway has started on them."
            )
        blobs.claim(id)
        await asyncio.to_thread(_copy_blobs, source.blobs, blobs)
        await catalogue.write(_copy_tables, source.catalogue.engine, folders)
        return True
    finally:
        catalogue.close()


def _check_folders(db: sa.Connection, folders: Mapping[bytes, bytes]) -> None:
    indexed = db.scalars(sa.select(sources.c.path)).all()
    for old in folders:
        if not any(folder_prefix(path).startswith(folder_prefix(old)) for path in indexed):
            choice = ", ".join(map(shown, indexed)) or "none"
            raise BadRequest(f"{shown(old)} holds no indexed folder. The library has: {choice}.")


def _is_in_use(db: sa.Connection) -> bool:
    others = (table for table in tables.sorted_tables if table is not notes)
    return any(db.execute(sa.select(table).limit(1)).first() for table in others)


def _copy_blobs(source: Blobs, destination: Blobs) -> None:
    def copy(key: str) -> None:
        with source.as_file(key, "") as path, path.open("rb") as content:
            destination.put(key, content)

    lacking = (key for key, _ in set(source.keys()) - set(destination.keys()))
    lasting = (key for key in lacking if not key.startswith(SCRATCH))
    with ThreadPoolExecutor(BLOBS_AT_A_TIME) as pool:
        list(pool.map(copy, lasting, buffersize=16 * BLOBS_AT_A_TIME))


def _copy_tables(db: sa.Connection, source: sa.Engine, folders: Mapping[bytes, bytes]) -> None:
    db.execute(notes.delete())
    with source.connect() as origin:
        for table in tables.sorted_tables:
            for rows in origin.execute(sa.select(table)).mappings().partitions(ROWS_PER_STATEMENT):
                db.execute(table.insert(), [_relocated(dict(row), folders) for row in rows])
            if db.engine.name == "postgresql" and (key := table.autoincrement_column) is not None:
                sequence = sa.func.pg_get_serial_sequence(table.name, key.name)
                db.execute(sa.select(sa.func.setval(sequence, sa.func.max(key))))
    jobs.release_all(db, None)


def _relocated(row: dict[str, Any], folders: Mapping[bytes, bytes]) -> dict[str, Any]:
    def moved(path: bytes) -> bytes:
        for old, new in folders.items():
            if path == old:
                return new
            if path.startswith(folder_prefix(old)):
                return folder_prefix(new) + path.removeprefix(folder_prefix(old))
        return path

    named = (name for name in PATH_COLUMNS if name in row)
    return row | {name: b"\0".join(map(moved, row[name].split(b"\0"))) for name in named}
