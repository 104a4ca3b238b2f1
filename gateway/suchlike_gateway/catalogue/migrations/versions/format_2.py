"""Adds tags, annotations, words, classes and copies."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"

Number = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def _object(name: str = "object") -> sa.Column[int]:
    return sa.Column(
        name, Number, sa.ForeignKey("objects.number", ondelete="CASCADE"), primary_key=True
    )


def upgrade() -> None:
    op.add_column("objects", sa.Column("compared", sa.Text))
    op.add_column("objects", sa.Column("attempts", sa.Integer, nullable=False, server_default="0"))
    op.create_index("objects_by_work", "objects", ["media_type", "stage", "number"])
    op.add_column("files", sa.Column("restless", sa.Integer, nullable=False, server_default="0"))
    op.add_column("files", sa.Column("last_id", sa.Text))
    op.add_column("files", sa.Column("modified", sa.Double))
    op.execute("UPDATE files SET last_id = (SELECT id FROM objects WHERE number = files.object)")
    # The services have more to offer than is on record, and are asked again.
    op.execute("DELETE FROM notes WHERE name LIKE 'manifest:%'")
    db = op.get_bind()
    stamps = db.execute(sa.text("SELECT path, stamp FROM files WHERE stamp <> ''"))
    if rows := [
        {"path": path, "modified": int(stamp.replace("|", ",").split(",")[0].split(":")[1]) / 1e9}
        for path, stamp in stamps
    ]:
        db.execute(sa.text("UPDATE files SET modified = :modified WHERE path = :path"), rows)
    op.create_table(
        "tags",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("folded", sa.Text, primary_key=True),
        sa.Column("by_class", sa.Boolean, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("score", sa.Double),
    )
    op.create_index("tags_by_name", "tags", ["folded"])
    op.create_table(
        "annotations",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("fields", sa.JSON, nullable=False),
    )
    op.create_table(
        "words",
        sa.Column("word", sa.Text, primary_key=True),
        _object(),
        sa.Column("part", sa.Double, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_index("words_by_object", "words", ["object"])
    op.create_table(
        "classes",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("description", sa.Text, nullable=False),
        sa.Column("details", sa.JSON, nullable=False),
        sa.Column("judged", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "copies",
        _object("original"),
        _object("copy"),
        sa.Column("changes", sa.Text),
        sa.Column("quality", sa.Double),
    )
    op.create_index("copies_by_copy", "copies", ["copy"])
