"""Records what an edited file held before, and mends what filters and scans missed."""

import re

import sqlalchemy as sa
from alembic import op

revision = "4"
down_revision = "3"

objects = sa.table("objects", sa.column("number"), sa.column("metadata", sa.JSON))
annotations = sa.table("annotations", sa.column("id"), sa.column("fields", sa.JSON))


def upgrade() -> None:
    op.create_table(
        "predecessors",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("former_id", sa.Text, primary_key=True),
    )
    db = op.get_bind()
    # Transport streams that were taken for text go from ignored to new.
    op.execute("UPDATE files SET state = 0 WHERE state = 2 AND lower(name) LIKE '%.ts'")
    with_previews = sa.select(objects).where(objects.c.metadata["format"].as_string() == "mpo")
    for number, metadata in db.execute(with_previews).all():
        renamed = metadata | {"format": "jpeg"}
        db.execute(objects.update().where(objects.c.number == number).values(metadata=renamed))
    for id, fields in db.execute(sa.select(annotations)).all():
        if spaced := re.fullmatch(r"(\d{4}-\d\d-\d\d) (\d\d?)(:\d\d.*)", str(fields.get("date"))):
            mended = fields | {"date": f"{spaced[1]}T{spaced[2]:0>2}{spaced[3]}"}
            db.execute(annotations.update().where(annotations.c.id == id).values(fields=mended))
