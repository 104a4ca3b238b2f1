"""How a server ends: on SIGTERM it finishes what it has begun, and on Ctrl-C it does not."""

import asyncio
import signal
import sys

DRAIN_SECONDS = 25
"""Within the 30 s that Kubernetes and compose.yaml allow."""


def termination() -> asyncio.Future[None]:
    """Set by SIGTERM. From then on the calling task has `DRAIN_SECONDS` before it is cancelled."""
    loop, task = asyncio.get_running_loop(), asyncio.current_task()
    terminated: asyncio.Future[None] = loop.create_future()

    def terminate() -> None:
        if task and not terminated.done():
            terminated.set_result(None)
            loop.call_later(DRAIN_SECONDS, task.cancel)

    if sys.platform != "win32":
        loop.add_signal_handler(signal.SIGTERM, terminate)
    return terminated
