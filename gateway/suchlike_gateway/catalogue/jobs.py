"""Ingest's state. A job is no record of its own: it is what an object still lacks."""

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import sqlalchemy as sa

from suchlike.messages import Extracted, Manifest, Versions
from suchlike.vectors import SEGMENT_BITS
from suchlike_gateway.catalogue import paths, searchable, wants
from suchlike_gateway.catalogue.schema import (
    OF_OBJECT,
    FileState,
    Stage,
    facts,
    files,
    holdings,
    notes,
    objects,
    segments,
)
from suchlike_gateway.catalogue.sql import upsert

LEASE_SECONDS, RENEWAL_SECONDS = 30, 10
SURVEY_LEASE = "survey-lease"

HAS_FILE = sa.exists().where(files.c.object == objects.c.number)
WORKABLE = objects.c.failure.is_(None) & objects.c.postponed.is_(None) & HAS_FILE
PLAN = [objects.c[name] for name in ("media_type", "version", "wanted", "extracted", "stage")]
"""Objects that agree in these have the same next job."""
RELEASED: dict[str, Any] = {"lessee": None, "leased_until": 0}


@dataclass
class Job:
    number: int
    manifest: Manifest
    media_type: str
    features: Versions
    fresh: bool
    replaces: bool
    """It is visible already, and its points were made on other segments."""
    files: list[tuple[paths.File, bytes]]
    lessee: str
    attempts: int
    """How often a service has died while working on it."""


def claim(
    db: sa.Connection,
    lessee: str,
    manifests: Mapping[str, Manifest],
    stages: Sequence[Stage],
    room: Mapping[str, int],
) -> list[Job]:
    """Leases the first jobs: of no media type more than its `room`, nor more than the largest."""
    now, left, claimed = time.time(), dict(room), list[Job]()
    # A step whose renewal came late is still working on its own.
    expired = (objects.c.leased_until < now) & objects.c.lessee.is_distinct_from(lessee)
    lease: dict[str, Any] = {"lessee": lessee, "leased_until": now + LEASE_SECONDS}
    for stage in stages:
        waiting = sa.select(objects).where(objects.c.stage == stage, WORKABLE, expired)
        waiting = waiting.order_by(objects.c.number)
        while most := max(room.values()) - len(claimed):
            with_room = objects.c.media_type.in_([name for name in left if left[name]])
            rows, changes = db.execute(waiting.where(with_room).limit(most)).all(), {}
            for row in (row for row in rows if left[row.media_type]):
                manifest, extracted = manifests[row.media_type], json.loads(row.extracted)
                actual, features = wants.next_step(manifest, row.version, row.wanted, extracted)
                changes[row.number] = lease if actual == stage else {"stage": actual}
                if actual == stage:
                    left[row.media_type] -= 1
                    fresh = row.version != manifest.version
                    replaces, located = fresh and row.version > 0, paths.files_of(db, row.number)
                    plan = manifest, row.media_type, features, fresh, replaces, located
                    claimed.append(Job(row.number, *plan, lessee, row.attempts))
            _change(db, changes)
            if len(rows) < most:
                break
    return claimed


def claim_survey(db: sa.Connection, lessee: str) -> bool:
    """Takes or renews the lease on the new files, which several gateways would each hash."""
    lease = db.scalar(sa.select(notes.c.content).where(notes.c.name == SURVEY_LEASE))
    holder, until = json.loads(lease) if lease else (lessee, 0)
    if holder != lessee and until > time.time():
        return False
    renewed = json.dumps([lessee, time.time() + LEASE_SECONDS]).encode()
    upsert(db, notes, [{"name": SURVEY_LEASE, "content": renewed}])
    return True


def release_survey(db: sa.Connection) -> None:
    db.execute(notes.delete().where(notes.c.name == SURVEY_LEASE))


def has_new_files(db: sa.Connection) -> bool:
    return bool(db.scalar(sa.select(sa.exists().where(files.c.state == FileState.NEW))))


def renew(db: sa.Connection, lessee: str) -> set[int]:
    """Returns the objects that are still its own."""
    mine = objects.update().where(objects.c.lessee == lessee).returning(objects.c.number)
    return set(db.scalars(mine.values(leased_until=time.time() + LEASE_SECONDS)))


def release_all(db: sa.Connection, lessee: str | None) -> None:
    """One process's leases, or everyone's."""
    held = objects.c.lessee == lessee if lessee else objects.c.lessee.is_not(None)
    db.execute(objects.update().where(held).values(RELEASED))


def release(
    db: sa.Connection, job: Job, failure: str | None = None, postponed: str | None = None
) -> None:
    if paths.files_of(db, job.number) != job.files:
        failure = postponed = None  # It has moved since, so the next try may go better.
    outcome = {
        "failure": failure,
        "postponed": postponed,
        "attempts": 0 if failure else job.attempts,
    }
    db.execute(objects.update().where(_leased(job)), outcome | RELEASED)


def postpone_alike(db: sa.Connection, job: Job, reason: str) -> None:
    """Postpones a job, and in one stroke all that lack the same features."""
    row = db.execute(sa.select(*PLAN).where(objects.c.number == job.number)).one()
    db.execute(objects.update().where(*_alike(row), WORKABLE).values(postponed=reason))
    db.execute(objects.update().where(_leased(job)), RELEASED)


def commit(db: sa.Connection, finished: Sequence[tuple[Job, Extracted]]) -> None:
    """Makes stored objects visible, or records their further features."""
    asked = objects.c.number.in_([job.number for job, _ in finished])
    rows = {row.number: row for row in db.execute(sa.select(objects).where(asked))}
    changes: dict[int, dict[str, Any]] = {}
    held, renewed, spans = set(), [], []
    for job, reply in finished:
        if not (row := rows.pop(job.number, None)) or row.lessee != job.lessee:
            continue  # The lease ran out, and the job is another gateway's now.
        extracted = job.features if job.fresh else json.loads(row.extracted) | job.features
        version = job.manifest.version
        stage, _ = wants.next_step(job.manifest, version, row.wanted, extracted)
        state = {"version": version, "extracted": wants.canonical(extracted), "stage": stage}
        changes[job.number] = state | RELEASED | {"attempts": 0}
        if job.fresh:
            changes[job.number]["metadata"] = reply.metadata
            renewed.append(job.number)
            keyed = enumerate(reply.segments, job.number << SEGMENT_BITS)
            spans += [{"key": key, "start": start, "end": end} for key, (start, end) in keyed]
        held |= {(job.media_type, *feature) for feature in job.features.items()}
    if renewed:
        clear_extracted(db, renewed)
        db.execute(segments.insert(), spans)
    _change(db, changes)
    searchable.refresh(db, renewed)
    upsert(db, holdings, [dict(zip(holdings.c.keys(), row, strict=True)) for row in sorted(held)])


def replan(db: sa.Connection, manifests: Mapping[str, Manifest]) -> None:
    """Sets each object's stage from what it has and what is wanted, and resumes postponed work."""
    db.execute(objects.update().where(objects.c.postponed.is_not(None)).values(postponed=None))
    groups = sa.select(*PLAN).where(objects.c.media_type.in_(manifests)).distinct()
    for group in db.execute(groups).all():
        manifest, extracted = manifests[group.media_type], json.loads(group.extracted)
        stage, _ = wants.next_step(manifest, group.version, group.wanted, extracted)
        if stage != group.stage:
            db.execute(objects.update().where(*_alike(group)).values(stage=stage))


def reconsider(db: sa.Connection, media_type: str) -> None:
    """A new or changed service may read what could not be read before."""
    failed = (objects.c.media_type == media_type) & objects.c.failure.is_not(None)
    db.execute(objects.update().where(failed).values(failure=None))
    db.execute(files.update().where(files.c.state == FileState.IGNORED).values(state=FileState.NEW))


def backlog(db: sa.Connection) -> dict[tuple[str, Stage], int]:
    """The jobs that wait or are under way, by media type and stage."""
    keys = objects.c.media_type, objects.c.stage
    pending = sa.select(*keys, sa.func.count()).where(objects.c.stage > Stage.DONE, WORKABLE)
    return {(kind, Stage(stage)): n for kind, stage, n in db.execute(pending.group_by(*keys))}


def _leased(job: Job) -> sa.ColumnElement[bool]:
    return (objects.c.number == job.number) & (objects.c.lessee == job.lessee)


def _alike(plan: Sequence[object]) -> list[sa.ColumnElement[bool]]:
    return [column == value for column, value in zip(PLAN, plan, strict=True)]


def _change(db: sa.Connection, changes: Mapping[int, dict[str, Any]]) -> None:
    """In few statements, since gateways write in turns, which bounds the rate of ingest."""
    rows = sorted(({"which": n, **values} for n, values in changes.items()), key=list)
    for _, alike in groupby(rows, key=list):
        db.execute(objects.update().where(objects.c.number == sa.bindparam("which")), list(alike))


def clear_extracted(db: sa.Connection, numbers: Sequence[int]) -> None:
    db.execute(segments.delete().where(OF_OBJECT), [{"object": number} for number in numbers])
    db.execute(facts.delete().where(facts.c.object.in_(numbers)))
