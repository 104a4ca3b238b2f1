"""One leased step of ingest: it advances all pending work that can be advanced."""

import asyncio
import logging
import time
import uuid
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress

from suchlike import messages
from suchlike.errors import Crashed, NotFound, Outdated, SuchlikeError, Unavailable
from suchlike.transports import Transport
from suchlike_gateway.catalogue import Catalogue, jobs, paths, wants
from suchlike_gateway.catalogue.schema import Stage
from suchlike_gateway.identify import Identifier
from suchlike_gateway.ingest.originals import is_unchanged, original
from suchlike_gateway.ingest.survey import Surveyor

SOONEST_COMMIT_SECONDS, LATEST_COMMIT_SECONDS = 1.0, 15.0
"""A flush costs as much as extracting several photos, so commits grow rarer as a step goes on."""
OBJECTS_PER_COMMIT = 256
RETRY_SECONDS = 5.0

log = logging.getLogger(__name__)


class Step:
    def __init__(
        self,
        catalogue: Catalogue,
        transport: Transport,
        services: list[str],
        manifests: Mapping[str, messages.Manifest],
        concurrency: int,
    ) -> None:
        self._catalogue, self._transport, self.manifests = catalogue, transport, manifests
        self._services = services
        # One more than there are workers, so that none idles while a job is being claimed.
        self._places = concurrency + 1
        self._lessee = uuid.uuid4().hex
        self._changed = asyncio.Event()
        self._survey_due = True
        self._extracted: list[tuple[jobs.Job, messages.Extracted]] = []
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

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as group:
                renewing = group.create_task(self._renew_leases())
                await self._dispatch(group)
                renewing.cancel()
        finally:
            await self._catalogue.write(jobs.release_all, self._lessee)

    async def _dispatch(self, group: asyncio.TaskGroup) -> None:
        extracting: set[asyncio.Task[None]] = set()
        surveying: asyncio.Task[None] | None = None
        committing: asyncio.Task[None] | None = None
        started = last_commit = time.monotonic()

        def watched(task: asyncio.Task[None]) -> asyncio.Task[None]:
            task.add_done_callback(lambda _: self._changed.set())
            return task

        while True:
            self._changed.clear()
            extracting = {task for task in extracting if not task.done()}
            surveying, committing = (
                t if t and not t.done() else None for t in (surveying, committing)
            )
            if self._survey_due and not surveying:
                self._survey_due = False
                surveying = watched(group.create_task(self._survey()))
            stages = [Stage.READ] if surveying else [Stage.READ, Stage.RECOGNISE]
            while len(extracting) < self._places and (job := await self._claim(stages)):
                extracting.add(watched(group.create_task(self._work_on(job))))
            interval = min(
                max(last_commit - started, SOONEST_COMMIT_SECONDS), LATEST_COMMIT_SECONDS
            )
            is_due = (
                time.monotonic() - last_commit > interval
                or len(self._extracted) >= OBJECTS_PER_COMMIT
                or (len(extracting) < self._places and not surveying)
            )
            if self._extracted and is_due and not committing:
                last_commit = time.monotonic()
                committing = watched(group.create_task(self._commit()))
            if not (extracting or surveying or committing or self._survey_due):
                return
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), SOONEST_COMMIT_SECONDS)

    async def _claim(self, stages: list[Stage]) -> jobs.Job | None:
        now = time.monotonic()
        awake = {name: m for name, m in self.manifests.items() if self._resting.get(name, 0) < now}
        return await self._catalogue.write(jobs.claim, self._lessee, awake, stages)

    async def _renew_leases(self) -> None:
        while True:
            await asyncio.sleep(jobs.LEASE_SECONDS / 3)
            await self._catalogue.write(jobs.renew, self._lessee)

    async def _survey(self) -> None:
        surveyor = Surveyor(
            self._catalogue, Identifier(self._transport, self._services, self.manifests)
        )
        self.obstacles.pop("", None)
        if obstacle := await surveyor.run(recorded=self._changed.set):
            self.obstacles[""] = obstacle

    async def _work_on(self, job: jobs.Job) -> None:
        found = original(job.files)
        failure = postponed = reply = None
        try:
            unavailable = await self._prepare(job)
            job.features = {name: v for name, v in job.features.items() if name not in unavailable}
            if not job.features and not job.fresh:
                reason = " ".join(sorted(set(unavailable.values())))
                return await self._catalogue.write(jobs.postpone_alike, job, reason)
            reply = await self._extract(job, found[1] if found else None)
        except (Unavailable, Outdated) as error:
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
        await self._catalogue.write(jobs.release, job, failure, postponed)
        for file, _ in job.files:
            if is_unchanged(file) is False:
                await self._catalogue.write(paths.mark_changed, file.path)
                self._survey_due = True
        return None

    async def _extract(self, job: jobs.Job, media: messages.MediaRef | None) -> messages.Extracted:
        request = messages.Extract(job.number, media, job.features, job.fresh)
        try:
            return await self._transport.call(job.media_type, request)
        except Crashed:
            # The worker may have been killed for another reason than this file.
            return await self._transport.call(job.media_type, request)

    async def _prepare(self, job: jobs.Job) -> dict[str, str]:
        """Asked once for all jobs, so that a model is downloaded once."""
        key = job.media_type, wants.canonical(job.features)
        if key not in self._prepared:
            call = self._transport.call(job.media_type, messages.Prepare(job.features))
            self._prepared[key] = asyncio.ensure_future(call)
        try:
            return (await self._prepared[key]).unavailable
        except SuchlikeError as error:
            self._prepared.pop(key, None)
            raise Unavailable(str(error)) from error

    async def _commit(self) -> None:
        batches = defaultdict(list)
        for job, reply in self._extracted[:OBJECTS_PER_COMMIT]:
            batches[job.media_type].append((job, reply))
        del self._extracted[:OBJECTS_PER_COMMIT]
        for service, batch in batches.items():
            try:
                if replaced := [job.number for job, _ in batch if job.replaces]:
                    await self._transport.call(service, messages.Forget(replaced))
                features = {job.number: job.features for job, _ in batch}
                await self._transport.call(service, messages.Store(features))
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
