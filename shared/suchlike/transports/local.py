"""The local transport: worker processes, started when first needed and replaced when they fail."""

import asyncio
import os
import sys
from contextlib import suppress
from typing import Any

from suchlike.errors import Crashed
from suchlike.messages import Extract, Forget, Lane, Prepare, Request, Store
from suchlike.settings import Settings
from suchlike.transports import Transport
from suchlike.transports.worker import LENGTH, frame

IDLE_SECONDS = 60
"""After this, a worker that owns no store gives its memory back."""
GRACE_SECONDS = 5
"""For this long, a query that was given up may keep the next one waiting."""
EXIT_SECONDS = 1
SPARE = "query", ""
TUNING = {
    "OPENBLAS_NUM_THREADS": "1",
    # glibc would hand each file's large arrays back to the kernel, and fault them in again.
    "MALLOC_TOP_PAD_": str(64 << 20),
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
}
RESERVES = ("MALLOC_TOP_PAD_", "MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_")


class LocalTransport(Transport):
    """Each service has one query process, which owns its store. The other lanes are shared."""

    def __init__(self, settings: Settings, replica: bool = False) -> None:
        """A `replica` is one of several, whose callers could be served elsewhere."""
        super().__init__(settings)
        self._replica = replica
        self._pools: dict[tuple[str, str], _Pool] = {}
        self._running: set[asyncio.Task[bytes]] = set()

    async def expect_query(self) -> None:
        self._pools[SPARE] = _Pool(self.settings, "query")
        await self._pools[SPARE].start()

    async def exchange(self, service: str, kind: type[Request[Any]], wire: bytes) -> bytes:
        pool = self._pool(service, kind)
        await pool.places.acquire()
        patience = None if kind.pace == "unhurried" else self.settings.patience
        deadline = self.settings.deadline if kind.pace == "prompt" else None
        task = asyncio.create_task(pool.run(service.encode() + b"\0" + wire, patience, deadline))
        self._running.add(task)
        task.add_done_callback(self._finished)
        task.add_done_callback(lambda _: pool.places.release())
        if kind is Extract:
            return await task  # If it is given up, it ends with its worker.
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError:
            # Other workers hold models or a store, and are worth keeping.
            if kind.pace == "prompt":
                asyncio.get_running_loop().call_later(GRACE_SECONDS, task.cancel)
            raise
        return task.result()

    def _pool(self, service: str, kind: type[Request[Any]]) -> _Pool:
        lane, owner = kind.lane, service if kind.lane == "query" else ""
        if self.settings.qdrant_url and kind in (Store, Forget):
            lane, owner = "ingest", "store"  # Any process can write to a server.
        if self._replica and kind is Prepare:
            owner = "prepare"  # Behind a long file, it would keep idle replicas from their jobs.
        if (lane, owner) not in self._pools:
            spare = self._pools.pop(SPARE, None) if lane == "query" else None
            self._pools[lane, owner] = spare or _Pool(self.settings, lane)
        return self._pools[lane, owner]

    async def close(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)
        await asyncio.gather(*(pool.close() for pool in self._pools.values()))

    def _finished(self, task: asyncio.Task[bytes]) -> None:
        self._running.discard(task)
        if not task.cancelled():
            task.exception()


class _Pool:
    def __init__(self, settings: Settings, lane: Lane) -> None:
        self.places = asyncio.Semaphore(settings.worker_count if lane == "ingest" else 1)
        self._lane = lane
        self._environment = {**os.environ, **settings.environment(), **TUNING}
        if lane != "query":
            self._environment |= {"OMP_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
        else:  # These stay, and so would whatever they keep in reserve.
            self._environment |= dict.fromkeys(RESERVES, str(16 << 20))
        self._workers: set[_Worker] = set()
        self._idle: dict[_Worker, asyncio.TimerHandle | None] = {}

    async def run(self, request: bytes, patience: float | None, deadline: float | None) -> bytes:
        worker = await self._take()
        try:
            reply = await worker.ask(request, patience, deadline)
        except asyncio.CancelledError:
            await worker.stop()
            raise
        later = asyncio.get_running_loop().call_later
        resident = self._lane == "query"
        self._idle[worker] = None if resident else later(IDLE_SECONDS, self._retire, worker)
        return reply

    async def start(self) -> None:
        self._idle[await self._take()] = None

    async def close(self) -> None:
        for timer in filter(None, self._idle.values()):
            timer.cancel()
        await asyncio.gather(*(worker.stop() for worker in self._workers))

    async def _take(self) -> _Worker:
        while self._idle:
            worker, timer = self._idle.popitem()
            if timer:
                timer.cancel()
            if worker.alive:
                return worker
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "suchlike.transports.worker", self._lane),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            env=self._environment,
            process_group=0,  # Ctrl-C is for the parent, which stops its workers.
        )
        worker = _Worker(process)
        self._workers = {worker, *(other for other in self._workers if other.alive)}
        return worker

    def _retire(self, worker: _Worker) -> None:
        del self._idle[worker]
        worker.dismiss()


class _Worker:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin
        assert process.stdout
        self._process, self._requests, self._replies = process, process.stdin, process.stdout

    @property
    def alive(self) -> bool:
        return self._process.returncode is None

    async def ask(self, request: bytes, patience: float | None, deadline: float | None) -> bytes:
        try:
            self._requests.write(frame(request))
            async with asyncio.timeout(deadline) as whole:
                length = 0
                while not length:  # An empty frame is a sign of life.
                    header = await asyncio.wait_for(
                        self._replies.readexactly(LENGTH.size), patience
                    )
                    (length,) = LENGTH.unpack(header)
                return await self._replies.readexactly(length)
        except TimeoutError:
            await self.stop()
            if whole.expired():
                raise Crashed(f"It took longer than the deadline of {deadline:g} s.") from None
            raise Crashed(f"The worker hung: it made no progress in {patience:g} s.") from None
        except asyncio.IncompleteReadError:
            await self.stop()
            raise Crashed(f"The worker crashed with status {self._process.returncode}.") from None

    def dismiss(self) -> None:
        """A worker exits when its input ends, as it does if this process is killed."""
        self._requests.close()

    async def stop(self) -> None:
        self.dismiss()
        try:
            await asyncio.wait_for(self._process.communicate(), EXIT_SECONDS)
        except TimeoutError:
            with suppress(ProcessLookupError):
                self._process.kill()
            await self._process.communicate()
