"""What the library holds, what ingest has left to do, and what it could not do."""

import heapq
from collections import defaultdict
from collections.abc import Sequence

import sqlalchemy as sa

from suchlike import api
from suchlike.user_files import shown
from suchlike_gateway.catalogue.jobs import HAS_FILE, WORKABLE
from suchlike_gateway.catalogue.schema import FileState, Stage, files, objects, sources
from suchlike_gateway.catalogue.views import VISIBLE, without_files

MAX_FAILURES_LISTED = 10_000
UNFINISHED = objects.c.stage.in_([Stage.READ, Stage.RECOGNISE])


def status_of(db: sa.Connection, media_types: Sequence[str]) -> api.Status:
    count, size = sa.func.count(), sa.func.coalesce(sa.func.sum(objects.c.size), 0)
    visible = sa.select(objects.c.media_type, count).group_by(objects.c.media_type)
    visible = visible.where(VISIBLE if without_files(db) else objects.c.version > 0)
    work: dict[int, tuple[int, int]] = defaultdict(lambda: (0, 0))
    for stage, objects_left, bytes_left in db.execute(
        sa.select(objects.c.stage, count, size)
        .where(UNFINISHED, WORKABLE, objects.c.media_type.in_(media_types))
        .group_by(objects.c.stage)
    ):
        work[stage] = objects_left, int(bytes_left)
    new_files, new_bytes = db.execute(
        sa.select(count, sa.func.sum(files.c.size)).where(files.c.state == FileState.NEW)
    ).one()
    progress = api.Progress(
        files_to_read=new_files + work[Stage.READ][0],
        bytes_to_read=int(new_bytes or 0) + work[Stage.READ][1],
        objects_to_recognise=work[Stage.RECOGNISE][0],
    )
    postponed = (
        sa.select(objects.c.postponed, count)
        .where(UNFINISHED, objects.c.postponed.is_not(None), HAS_FILE)
        .group_by(objects.c.postponed)
    )
    offline = db.scalars(sa.select(sources.c.path).where(~sources.c.online))
    return api.Status(
        objects=dict.fromkeys(media_types, 0) | dict(db.execute(visible).all()),
        pending=progress.files_to_read + progress.objects_to_recognise,
        progress=progress,
        failed=_failures(db),
        postponed=[api.Postponed(*row) for row in db.execute(postponed)],
        offline=sorted(map(shown, offline)),
        services={},
    )


def _failures(db: sa.Connection) -> list[api.Failure]:
    of_files = sa.select(files.c.path, files.c.failure).where(files.c.failure.is_not(None))
    of_objects = (
        sa.select(files.c.path, objects.c.failure)
        .join_from(objects, files)
        .where(UNFINISHED, objects.c.failure.is_not(None))
        # Asked for `SEEN`, SQLite would walk every file by the index of states.
        .where(files.c.state != FileState.NEW)
    )
    # Sorted here, or it would walk them by the index of paths.
    rows = heapq.nsmallest(MAX_FAILURES_LISTED, db.execute(sa.union_all(of_files, of_objects)))
    return [api.Failure(shown(path), reason) for path, reason in rows]
