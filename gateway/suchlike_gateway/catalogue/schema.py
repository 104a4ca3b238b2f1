"""The catalogue's tables. A change here needs a migration and a new `REVISION`."""

from enum import IntEnum

import sqlalchemy as sa

from suchlike.vectors import SEGMENT_BITS

REVISION = "4"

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
    # Whether its copies were looked for, as `duplicates.records` notes it.
    sa.Column("compared", sa.Text),
    sa.Column("attempts", sa.Integer, nullable=False, server_default="0"),
    sa.Index("objects_by_work", "media_type", "stage", "number"),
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
    # The id that the path last held, from which tags pass on even if an edit took several scans.
    sa.Column("last_id", sa.Text),
    sa.Column("modified", sa.Double),
    # How often it was found changed since a scan saw it.
    sa.Column("restless", sa.Integer, nullable=False, server_default="0"),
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
_FIRST_KEY = sa.bindparam("object", type_=sa.BigInteger) * (1 << SEGMENT_BITS)
OF_OBJECT = (segments.c.key >= _FIRST_KEY) & (segments.c.key < _FIRST_KEY + (1 << SEGMENT_BITS))
"""The segments of the object whose number is the parameter `object`."""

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


def _object_column(name: str = "object") -> sa.Column[int]:
    return sa.Column(
        name, Number, sa.ForeignKey("objects.number", ondelete="CASCADE"), primary_key=True
    )


# Tags and annotations go by content id, so they are still there when a lost file comes back.
tags = sa.Table(
    "tags",
    tables,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("folded", sa.Text, primary_key=True),
    sa.Column("by_class", sa.Boolean, primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("score", sa.Double),
    sa.Index("tags_by_name", "folded"),
)

# The user's own metadata, which overrides what was extracted.
annotations = sa.Table(
    "annotations",
    tables,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("fields", sa.JSON, nullable=False),
)

# What a file held before it was edited, if the user had described that.
predecessors = sa.Table(
    "predecessors",
    tables,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("former_id", sa.Text, primary_key=True),
)

# The words of names, tags and titles. `part` is one over the number of words in that text.
words = sa.Table(
    "words",
    tables,
    sa.Column("word", sa.Text, primary_key=True),
    _object_column(),
    sa.Column("part", sa.Double, nullable=False),
    sa.Index("words_by_object", "object"),
    sqlite_with_rowid=False,
)

classes = sa.Table(
    "classes",
    tables,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("description", sa.Text, nullable=False),
    sa.Column("details", sa.JSON, nullable=False),
    # The objects that were considered for its tag, as a Roaring bitmap.
    sa.Column("judged", sa.LargeBinary, nullable=False),
)

copies = sa.Table(
    "copies",
    tables,
    _object_column("original"),
    _object_column("copy"),
    sa.Column("changes", sa.Text),
    sa.Column("quality", sa.Double),
    sa.Index("copies_by_copy", "copy"),
)

notes = sa.Table(
    "notes",
    tables,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("content", sa.LargeBinary, nullable=False),
)
