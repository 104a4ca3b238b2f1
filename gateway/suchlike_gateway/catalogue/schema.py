"""The catalogue's tables. A change here needs a migration and a new `REVISION`."""

from enum import IntEnum

import sqlalchemy as sa

REVISION = "1"

tables = sa.MetaData()
Number = sa.BigInteger().with_variant(sa.Integer, "sqlite")


class FileState(IntEnum):
    NEW = 0
    """Not yet identified and hashed. A changed file keeps its old object until then."""
    SEEN = 1
    IGNORED = 2
    """No service recognises it."""
    FORGOTTEN = 3
    """Kept out of scans at the user's wish."""


class Stage(IntEnum):
    DONE = 0
    READ = 1
    RECOGNISE = 2


sources = sa.Table(
    "sources",
    tables,
    sa.Column("path", sa.LargeBinary, primary_key=True),
    sa.Column("wanted", sa.Text, nullable=False),
    # It may be a drive, until a scan from above finds it to be an ordinary folder.
    sa.Column("mount", sa.Boolean, nullable=False, default=False),
    sa.Column("online", sa.Boolean, nullable=False),
)

objects = sa.Table(
    "objects",
    tables,
    sa.Column("number", Number, primary_key=True),
    # Null while the object is being erased, so that the same content can arrive again.
    sa.Column("id", sa.Text, unique=True),
    sa.Column("media_type", sa.Text, nullable=False),
    sa.Column("size", sa.BigInteger, nullable=False),
    # The service's version at extraction. The object is visible once this is above 0.
    sa.Column("version", sa.Integer, nullable=False, default=0),
    sa.Column("metadata", sa.JSON, nullable=False, default={}),
    sa.Column("wanted", sa.Text, nullable=False),
    sa.Column("extracted", sa.Text, nullable=False, default="{}"),
    sa.Column("stage", sa.Integer, nullable=False, default=Stage.READ),
    sa.Column("failure", sa.Text),
    sa.Column("postponed", sa.Text),
    sa.Column("lessee", sa.Text),
    sa.Column("leased_until", sa.Double, nullable=False, default=0),
    sa.Index("objects_by_stage", "stage", "number"),
    sa.Index("objects_by_media_type", "media_type", "version"),
    sa.Index("objects_by_lessee", "lessee"),
    # Blobs and points are named by number, so none is used twice.
    sqlite_autoincrement=True,
)

files = sa.Table(
    "files",
    tables,
    sa.Column("path", sa.LargeBinary, primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("blob", sa.Text),
    sa.Column("size", sa.BigInteger, nullable=False),
    sa.Column("stamp", sa.Text, nullable=False),
    # Paths, joined by zero bytes, whose changes count as this file's.
    sa.Column("companions", sa.LargeBinary, nullable=False, default=b""),
    sa.Column("state", sa.Integer, nullable=False),
    sa.Column("wanted", sa.Text, nullable=False),
    sa.Column("object", Number, sa.ForeignKey("objects.number")),
    sa.Column("failure", sa.Text),
    sa.Index("files_by_state", "state", "path"),
    sa.Index("files_by_object", "object"),
)

segments = sa.Table(
    "segments",
    tables,
    # The key of `suchlike.vectors`.
    sa.Column("key", Number, primary_key=True, autoincrement=False),
    sa.Column("start", sa.Double, nullable=False),
    sa.Column("end", sa.Double, nullable=False),
)

# Metadata again, in the form that filters use.
facts = sa.Table(
    "facts",
    tables,
    sa.Column("object", Number, sa.ForeignKey("objects.number"), primary_key=True),
    sa.Column("field", sa.Text, primary_key=True),
    sa.Column("text", sa.Text, nullable=False),
    sa.Column("number", sa.Double),
    sa.Index("facts_by_field", "field", "number"),
)

# The feature versions that some object has.
holdings = sa.Table(
    "holdings",
    tables,
    sa.Column("media_type", sa.Text, primary_key=True),
    sa.Column("feature", sa.Text, primary_key=True),
    sa.Column("version", sa.Text, primary_key=True),
)

notes = sa.Table(
    "notes",
    tables,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("content", sa.LargeBinary, nullable=False),
)
