"""One leased step of ingest: it advances all pending work that can be advanced."""

import asyncio
import logging
import time
import uuid
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Coroutine, Mapping
from contextlib import asynccontextmanager, nullcontext, suppress
from typing import Any

from suchlike import messages
from suchlike.errors import Crashed, NotFound, Outdated, SuchlikeError, Unavailable
from suchlike.tracing import log_event, request_id
from suchlike.transports import MAX_ATTEMPTS, POISON, Interrupted, Transport
from suchlike_gateway.catalogue import Catalogue, jobs, paths, wants
from suchlike_gateway.catalogue.schema import Stage
from suchlike_gateway.identify import Identifier
from suchlike_gateway.ingest.originals import is_unchanged, original
from suchlike_gateway.ingest.survey import Surveyor

SOONEST_COMMIT_SECONDS, LATEST_COMMIT_SECONDS = 1.0, 15.0
"""A flush costs as much as extracting several photos, so commits grow rarer as a step goes on."""
OBJECTS_PER_COMMIT = 256
MOST_UNCOMMITTED = 8 * OBJECTS_PER_COMMIT
REMOTE_COMMITS = 16
"""At a time, since a service with many workers has many replicas that can store."""
RETRY_SECONDS = 5.0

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
        self._catalogue, self._transport, self.manifests = catalogue, transport, manifests
        self._services = services
        remote = transport.settings.nats_url or transport.settings.service_urls
        self._most_commits = REMOTE_COMMITS if remote else 1
        self._lessee = uuid.uuid4().hex
        self._changed = asyncio.Event()
        self._survey_due, self._ending = True, False
        self._extracting: dict[asyncio.Task[None], jobs.Job] = {}
        self._extracted: list[Finished] = []
        self._suspects = asyncio.Lock()
        self._prepared: dict[tuple[str, str], asyncio.Future[messages.Prepared]] = {}
        self._failing: dict[str, float] = {}
        self._resting: dict[str, float] = {}
        self.obstacles: dict[str, str] = {}
        """Why work was left undone, by service."""
        self.progressed = False

    def notice_new_work(self) -> None:
        self._survey_due = True
        self._prepared = {key: reply for key, reply in self._prepared.items() if not reply.done()}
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
            for preparing in self._prepared.values():
                preparing.cancel()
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
        awake = (name for name in self.manifests if self._resting.get(name, 0) < now)
        return {name: n for name in awake if (n := self._transport.room(name, under_way)) > 0}

    def _runs_dry(self, room: Mapping[str, int]) -> bool:
        """Whether waiting would hardly make a commit larger: no busy service is at its limit."""
        return self._ending or all(job.media_type in room for job in self._extracting.values())

    async def _claim(self, stages: list[Stage], room: Mapping[str, int]) -> list[jobs.Job]:
        return await self._catalogue.write(jobs.claim, self._lessee, self.manifests, stages, room)

    async def _renew_leases(self) -> None:
        while True:
            await asyncio.sleep(jobs.LEASE_SECONDS / 3)
            running = dict(self._extracting)
            mine = await self._catalogue.write(jobs.renew, self._lessee)
            for task, job in running.items():
                if job.number not in mine:
                    task.cancel()
            # Files that another gateway found wait for nobody if that gateway has died.
            self._survey_due |= not self._catalogue.embedded

    async def _survey(self) -> None:
        request_id.set(f"survey-{self._lessee[:12]}")
        identifier = Identifier(self._transport, self._services, self.manifests)
        async with self._survey_lease() as is_ours:
            self.obstacles.pop("", None)
            surveyor = Surveyor(self._catalogue, identifier)
            if is_ours and (obstacle := await surveyor.run(recorded=self._changed.set)):
                self.obstacles[""] = obstacle

    @asynccontextmanager
    async def _survey_lease(self) -> AsyncIterator[bool]:
        async def keep() -> None:
            while True:
                await asyncio.sleep(jobs.LEASE_SECONDS / 3)
                await catalogue.write(jobs.claim_survey, self._lessee)

        catalogue = self._catalogue
        if catalogue.embedded:
            yield True
        elif await catalogue.read(jobs.has_new_files) and await catalogue.write(
            jobs.claim_survey, self._lessee
        ):
            keeping = asyncio.create_task(keep())
            try:
                yield True
            finally:
                keeping.cancel()
                await catalogue.write(jobs.release_survey)
        else:
            yield False

    async def _work_on(self, job: jobs.Job) -> None:
        request_id.set(f"object-{job.number}-{self._lessee[:12]}")
        found = original(job.files)
        failure = postponed = reply = None
        try:
            unavailable = await self._prepare(job)
            job.features = {name: v for name, v in job.features.items() if name not in unavailable}
            if not job.features and not job.fresh:
                reason = " ".join(sorted(set(unavailable.values())))
                return await self._catalogue.write(jobs.postpone_alike, job, reason)
            # Jobs that died together run apart, so that only the file at fault is blamed.
            async with self._suspects if job.attempts else nullcontext():
                reply = await self._extract(job, found[1] if found else None)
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
                await self._catalogue.write(paths.mark_changed, file.path)
                self._survey_due = True
        return None

    async def _extract(
        self, job: jobs.Job, media: messages.MediaRef | None
    ) -> messages.Extracted | None:
        """None if the step ends between the parts of a long file."""
        request = messages.Extract(job.number, media, job.features, job.fresh)
        while not self._ending:
            try:
                reply = await self._transport.call(job.media_type, request)
            except Crashed:
                # The worker may have been killed for another reason than this file.
                reply = await self._transport.call(job.media_type, request)
            if reply.finished:
                return reply
            job.attempts = 0
        return None

    async def _prepare(self, job: jobs.Job) -> dict[str, str]:
        """Asked once for all jobs, so that a model is downloaded once."""
        key = job.media_type, wants.canonical(job.features)
        if key not in self._prepared:
            call = self._transport.call(job.media_type, messages.Prepare(job.features))
            self._prepared[key] = asyncio.ensure_future(call)
        await asyncio.wait([preparing := self._prepared[key]])
        try:
            return preparing.result().unavailable
        except SuchlikeError as error:
            self._prepared.pop(key, None)
            raise Unavailable(str(error)) from error

    async def _commit(self, finished: list[Finished]) -> None:
        request_id.set(f"commit-{self._lessee[:12]}")
        mine, batches = await self._catalogue.write(jobs.renew, self._lessee), defaultdict(list)
        for job, reply in finished:
            if job.number in mine:
                batches[job.media_type].append((job, reply))
        await asyncio.gather(*(self._commit_to(*batch) for batch in batches.items()))

    async def _commit_to(self, service: str, batch: list[Finished]) -> None:
        try:
            await self._store(service, [job for job, _ in batch])
        except SuchlikeError as error:
            self._rest(service, error)
            for job, _ in batch:
                await self._catalogue.write(jobs.release, job)
        else:
            await self._catalogue.write(jobs.commit, batch)
            self.obstacles.pop(service, None)
            self._failing.pop(service, None)
            self.progressed = True

    async def _store(self, service: str, batch: list[jobs.Job]) -> None:
        async def attempt() -> None:
            if replaced := [job.number for job in batch if job.replaces]:
                await self._transport.call(service, messages.Forget(replaced))
            await self._transport.call(
                service, messages.Store({j.number: j.features for j in batch})
            )

        try:
            await attempt()
        except Unavailable:
            # A restart of NATS or of one replica should not cost all these extractions.
            await asyncio.sleep(RETRY_SECONDS)
            await attempt()

    def _rest(self, service: str, error: SuchlikeError) -> None:
        log.info("The %s service rests: %s", service, error)
        self.obstacles[service] = str(error)
        # Ever longer, so that a step ends even if its jobs outlast the first rest.
        now = time.monotonic()
        self._resting[service] = now + max(
            RETRY_SECONDS, now - self._failing.setdefault(service, now)
        )
