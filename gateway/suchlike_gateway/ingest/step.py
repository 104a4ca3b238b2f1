"""One leased step of ingest: it advances all pending work that can be advanced."""

import asyncio
import logging
import time
import uuid
from collections import Counter, defaultdict
from collections.abc import Coroutine, Mapping
from contextlib import suppress
from typing import Any

from suchlike import messages
from suchlike.errors import NotFound, Outdated, SuchlikeError, Unavailable
from suchlike.tracing import log_event, request_id
from suchlike.transports import MAX_ATTEMPTS, POISON, Interrupted, Transport
from suchlike_gateway.catalogue import Catalogue, jobs, surveys
from suchlike_gateway.catalogue.schema import Stage
from suchlike_gateway.identify import Identifier
from suchlike_gateway.ingest.calls import RETRY_SECONDS, Calls
from suchlike_gateway.ingest.originals import is_unchanged, original
from suchlike_gateway.ingest.survey import Surveyor

SOONEST_COMMIT_SECONDS, LATEST_COMMIT_SECONDS = 1.0, 15.0
"""A flush costs as much as extracting several photos, so commits grow rarer as a step goes on."""
OBJECTS_PER_COMMIT = 256
MOST_UNCOMMITTED = 8 * OBJECTS_PER_COMMIT
REMOTE_COMMITS = 16
"""At a time, since a service with many workers has many replicas that can store."""

Finished = tuple[jobs.Job, messages.Extracted]

log = logging.getLogger(__name__)


class Step:
    def __init__(
        self,
        catalogue: Catalogue,
        transport: Transport,
        services: list[str],
        manifests: Mapping[str, messages.Manifest],
    ) -> None:
        self._catalogue, self._transport, self._manifests = catalogue, transport, manifests
        self._services, self._calls = services, Calls(transport)
        remote = transport.settings.remote_services
        self._most_commits = REMOTE_COMMITS if remote else 1
        self._lessee = uuid.uuid4().hex
        self._changed = asyncio.Event()
        self._survey_due, self._ending = True, False
        self._extracting: dict[asyncio.Task[None], jobs.Job] = {}
        self._extracted: list[Finished] = []
        self._failing: dict[str, float] = {}
        self._resting: dict[str, float] = {}
        self.obstacles: dict[str, str] = {}
        """Why work was left undone, by service."""
        self.progressed = False

    def notice_new_work(self) -> None:
        self._survey_due = True
        self._calls.prepare_anew()
        self._changed.set()

    def wind_down(self) -> None:
        """Starts nothing more, so that `run` returns once what is under way is committed."""
        self._ending = True
        self._changed.set()

    async def run(self, seconds: float) -> None:
        """After `seconds` it winds down."""
        try:
            async with asyncio.TaskGroup() as group:
                renewing = group.create_task(self._renew_leases())
                await self._dispatch(group, seconds)
                renewing.cancel()
        finally:
            self._calls.close()
            await self._catalogue.write(jobs.release_all, self._lessee)

    async def _dispatch(self, group: asyncio.TaskGroup, seconds: float) -> None:
        surveying: asyncio.Task[None] | None = None
        committing: set[asyncio.Task[None]] = set()
        started = last_commit = time.monotonic()

        def watched(work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
            task = group.create_task(work)
            task.add_done_callback(lambda _: self._changed.set())
            return task

        while True:
            self._changed.clear()
            self._ending |= time.monotonic() - started >= seconds
            self._extracting = {t: job for t, job in self._extracting.items() if not t.done()}
            committing = {task for task in committing if not task.done()}
            surveying = surveying if surveying and not surveying.done() else None
            if self._ending and surveying:
                surveying.cancel()
            if self._survey_due and not surveying:
                self._survey_due = False
                surveying = None if self._ending else watched(self._survey())
            stages = [Stage.READ] if surveying else [Stage.READ, Stage.RECOGNISE]
            while (room := self._room()) and (claimed := await self._claim(stages, room)):
                self._extracting |= {watched(self._work_on(job)): job for job in claimed}
            interval = min(
                max(last_commit - started, SOONEST_COMMIT_SECONDS), LATEST_COMMIT_SECONDS
            )
            is_full = len(self._extracted) >= OBJECTS_PER_COMMIT
            is_due = time.monotonic() - last_commit > interval or (
                not surveying and self._runs_dry(room)
            )
            if (is_full and len(committing) < self._most_commits) or (
                self._extracted and is_due and not committing
            ):
                last_commit = time.monotonic()
                committing.add(watched(self._commit(self._extracted[:OBJECTS_PER_COMMIT])))
                del self._extracted[:OBJECTS_PER_COMMIT]
            if not (self._extracting or surveying or committing or self._survey_due):
                return
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), SOONEST_COMMIT_SECONDS)

    def _room(self) -> dict[str, int]:
        """How many jobs each service should be given now."""
        if self._ending or len(self._extracted) >= MOST_UNCOMMITTED:
            return {}
        under_way, now = Counter(j.media_type for j in self._extracting.values()), time.monotonic()
        awake = (name for name in self._manifests if self._resting.get(name, 0) < now)
        return {name: n for name in awake if (n := self._transport.room(name, under_way)) > 0}

    def _runs_dry(self, room: Mapping[str, int]) -> bool:
        """Whether waiting would hardly make a commit larger: no busy service is at its limit."""
        return self._ending or all(job.media_type in room for job in self._extracting.values())

    async def _claim(self, stages: list[Stage], room: Mapping[str, int]) -> list[jobs.Job]:
        return await self._catalogue.write(jobs.claim, self._lessee, self._manifests, stages, room)

    async def _renew_leases(self) -> None:
        while True:
            await asyncio.sleep(jobs.RENEWAL_SECONDS)
            running = dict(self._extracting)
            mine = await self._catalogue.write(jobs.renew, self._lessee)
            for task, job in running.items():
                if job.number not in mine:
                    task.cancel()
            # Files that another gateway found wait for nobody if that gateway has died.
            self._survey_due |= not self._catalogue.embedded

    async def _survey(self) -> None:
        request_id.set(f"survey-{self._lessee[:12]}")
        identifier = Identifier(self._transport, self._services, self._manifests)
        self.obstacles.pop("", None)
        surveyor = Surveyor(self._catalogue, identifier)
        if obstacle := await surveyor.run(self._lessee, recorded=self._changed.set):
            self.obstacles[""] = obstacle

    async def _work_on(self, job: jobs.Job) -> None:
        request_id.set(f"object-{job.number}-{self._lessee[:12]}")
        found = original(job.files)
        failure = postponed = reply = None
        try:
            unavailable = await self._calls.prepare(job)
            job.features = {name: v for name, v in job.features.items() if name not in unavailable}
            if not job.features and not job.fresh:
                reason = " ".join(sorted(set(unavailable.values())))
                return await self._catalogue.write(jobs.postpone_alike, job, reason)
            media = found[1] if found else None
            reply = await self._calls.extract(job, media, lambda: self._ending)
        except (Unavailable, Outdated) as error:
            job.attempts += isinstance(error, Interrupted)
            failure = POISON if job.attempts >= MAX_ATTEMPTS else None
            self._rest(job.media_type, error)
        except NotFound as error:
            postponed = str(error)
        except SuchlikeError as error:
            failure = str(error)
        if found and not is_unchanged(found[0]):
            # What was read may be another content than the one that was hashed.
            reply = failure = postponed = None
        if reply:
            return self._extracted.append((job, reply))
        if failure:
            log_event(log, "failed", file=job.files[0][0].name, reason=failure)
        await self._catalogue.write(jobs.release, job, failure, postponed)
        for file, _ in job.files:
            if is_unchanged(file) is False:
                await self._catalogue.write(surveys.mark_changed, file.path)
                self._survey_due = True
        return None

    async def _commit(self, finished: list[Finished]) -> None:
        request_id.set(f"commit-{self._lessee[:12]}")
        mine, batches = await self._catalogue.write(jobs.renew, self._lessee), defaultdict(list)
        for job, reply in finished:
            if job.number in mine:
                batches[job.media_type].append((job, reply))
        await asyncio.gather(*(self._commit_to(*batch) for batch in batches.items()))

    async def _commit_to(self, service: str, batch: list[Finished]) -> None:
        try:
            await self._calls.store(service, [job for job, _ in batch])
        except SuchlikeError as error:
            self._rest(service, error)
            for job, _ in batch:
                await self._catalogue.write(jobs.release, job)
        else:
            await self._catalogue.write(jobs.commit, batch)
            self.obstacles.pop(service, None)
            self._failing.pop(service, None)
            self.progressed = True

    def _rest(self, service: str, error: SuchlikeError) -> None:
        log.info("The %s service rests: %s", service, error)
        self.obstacles[service] = str(error)
        # Ever longer, so that a step ends even if its jobs outlast the first rest.
        now = time.monotonic()
        self._resting[service] = now + max(
            RETRY_SECONDS, now - self._failing.setdefault(service, now)
        )
