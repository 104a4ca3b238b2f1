"""Gives sounds and videos the usual names of their formats, in place of FFmpeg's for the family."""

import os

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"

NAMES = {
    ("audio", "asf"): ("wma",),
    ("audio", "matroska"): ("mka", "webm"),
    ("audio", "mov"): ("m4a", "mov"),
    ("audio", "mp3"): ("mp3", "mp2"),
    ("audio", "mpegts"): ("ts",),
    ("video", "asf"): ("wmv",),
    ("video", "matroska"): ("mkv", "webm"),
    ("video", "mov"): ("mp4", "mov", "3gp"),
    ("video", "mpegts"): ("ts",),
}
"""The originals may be offline, so a file's suffix chooses. With any other, it is the first."""

objects = sa.table(
    "objects", sa.column("number"), sa.column("media_type"), sa.column("metadata", sa.JSON)
)
files = sa.table("files", sa.column("object"), sa.column("name"))


def upgrade() -> None:
    db = op.get_bind()
    played = (
        sa.select(objects, files.c.name)
        .select_from(objects.outerjoin(files, files.c.object == objects.c.number))
        .where(objects.c.media_type.in_(["audio", "video"]))
    )
    for number, medium, metadata, name in db.execute(played).all():
        if names := NAMES.get((medium, metadata.get("format"))):
            suffix = os.path.splitext(name or "")[1][1:].lower()
            renamed = metadata | {"format": suffix if suffix in names else names[0]}
            db.execute(objects.update().where(objects.c.number == number).values(metadata=renamed))
    # The default mixes are part of the manifests, and have changed.
    op.execute("DELETE FROM notes WHERE name LIKE 'manifest:%'")
