"""The catalogue: what the library holds and what is left to do, in SQLite or PostgreSQL.

Each module here is a set of plain functions on a connection. `Catalogue` runs one in a transaction.
"""

import asyncio
import secrets
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, Concatenate

import sqlalchemy as sa

from suchlike.errors import SuchlikeError, Unavailable
from suchlike.settings import Settings
from suchlike_gateway.catalogue import searchable
from suchlike_gateway.catalogue.schema import REVISION, notes, objects, tables

MIGRATIONS = Path(__file__).with_name("migrations")
REVISIONS = sa.Table(
    "alembic_version", sa.MetaData(), sa.Column("version_num", sa.String(32), primary_key=True)
)
TAKE_TURNS = (
    "SELECT set_config('idle_in_transaction_session_timeout', '60s', true), "
    "pg_advisory_xact_lock(7301)"
)
"""Gateways that share PostgreSQL write one at a time, and a frozen one loses its turn."""


class Catalogue:
    def __init__(self, settings: Settings) -> None:
        embedded = sa.URL.create("sqlite", database=str(settings.library / "catalogue.sqlite"))
        try:
            self.engine = sa.create_engine(settings.database_url or embedded, pool_pre_ping=True)
        except (sa.exc.ArgumentError, ImportError, ValueError) as error:
            raise SuchlikeError(f"Cannot use SUCHLIKE_DATABASE_URL: {error}") from None
        self.embedded = self.engine.name == "sqlite"
        if self.embedded:
            sa.event.listen(self.engine, "connect", _configure_sqlite)
        # SQLite takes one writer, and would make the others poll.
        self._writing = threading.Lock()
        self._run(_bring_up_to_date, write=True)
        self.library_id = self._run(_library_id, write=True)

    async def read[**P, T](
        self, query: Callable[Concatenate[sa.Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return await asyncio.to_thread(self._run, lambda db: query(db, *args, **kwargs), False)

    async def write[**P, T](
        self, change: Callable[Concatenate[sa.Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        def locked() -> T:
            with self._writing:
                return self._run(lambda db: change(db, *args, **kwargs), write=True)

        return await asyncio.to_thread(locked)

    def close(self) -> None:
        self.engine.dispose()

    def _run[T](self, work: Callable[[sa.Connection], T], write: bool) -> T:
        try:
            with self.engine.begin() as db:
                if self.embedded:
                    db.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
                elif write:
                    db.exec_driver_sql(TAKE_TURNS)
                return work(db)
        except sa.exc.DatabaseError as error:
            raise Unavailable(f"The catalogue failed: {error.orig}") from error


def _configure_sqlite(connection: Any, _: object) -> None:
    connection.isolation_level = None  # The driver would leave reads out of transactions.
    # FULL, since a commit acknowledges uploads and tags, and precedes the deleting of blobs.
    # A forgotten photo's place and tags must not linger in free pages.
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _library_id(db: sa.Connection) -> str:
    id = db.scalar(sa.select(notes.c.content).where(notes.c.name == "id"))
    if id is None:
        db.execute(notes.insert().values(name="id", content=(id := secrets.token_hex(6).encode())))
    return str(id.decode())


def _bring_up_to_date(db: sa.Connection) -> None:
    if not sa.inspect(db).has_table(REVISIONS.name):
        # A new library needs no Alembic, which is slow to load.
        tables.create_all(db)
        REVISIONS.create(db)
        db.execute(REVISIONS.insert().values(version_num=REVISION))
    elif (revision := db.execute(sa.select(REVISIONS)).scalar_one()) != REVISION:
        if int(revision) > int(REVISION):
            raise SuchlikeError(
                f"This library has format {revision}, and this Suchlike reads up to {REVISION}. "
                "Upgrade Suchlike to open it."
            )
        migrate(db)
        searchable.refresh(db, db.scalars(sa.select(objects.c.number)).all())


def migrate(db: sa.Connection, revision: str = REVISION) -> None:
    from alembic import command, config

    configuration = config.Config(attributes={"connection": db})
    configuration.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(configuration, revision)
