"""A worker process: requests in on standard input, replies out on standard output."""

import logging
import os
import queue
import struct
import sys
import threading
import time
from collections.abc import Callable
from functools import cache
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, BinaryIO

import msgspec

from suchlike.errors import BadRequest, SuchlikeError, Unavailable
from suchlike.heap import trimmer
from suchlike.messages import decode_request, encode, encode_error
from suchlike.settings import Settings
from suchlike.startup import start_lean
from suchlike.tracing import accounting, log_event, request_id, start_logging
from suchlike.transports import ENTRY_POINTS

if TYPE_CHECKING:
    from suchlike.runtime import Runtime

LENGTH = struct.Struct("<Q")
INGEST_NICENESS = 5
SIGN_OF_LIFE_SECONDS = 0.2

log = logging.getLogger("suchlike.worker")


def frame(content: bytes) -> bytes:
    return LENGTH.pack(len(content)) + content


def main(lane: str) -> None:
    start_lean()
    # Libraries that print must not write into the replies.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    if lane == "ingest" and hasattr(os, "nice"):
        os.nice(INGEST_NICENESS)
    settings = Settings.load()
    start_logging(settings)
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_receive, args=(sys.stdin.buffer, requests), daemon=True).start()
    import suchlike.runtime  # noqa: F401 (while a worker that was started early waits)

    last_sent, trim_soon = time.monotonic(), trimmer()

    def send(content: bytes) -> None:
        nonlocal last_sent
        last_sent = time.monotonic()
        try:
            replies.write(frame(content))
            replies.flush()
        except BrokenPipeError:
            os._exit(0)

    def alive() -> None:
        if time.monotonic() - last_sent > SIGN_OF_LIFE_SECONDS:
            send(b"")

    while True:
        service, _, wire = requests.get().partition(b"\0")
        send(answer(service.decode(), wire, alive))
        trim_soon()


def _receive(pipe: BinaryIO, requests: queue.SimpleQueue[bytes]) -> None:
    """In a thread, so that even a busy worker ends with its parent."""
    while len(header := pipe.read(LENGTH.size)) == LENGTH.size:
        requests.put(pipe.read(*LENGTH.unpack(header)))
    os._exit(0)


def answer(service: str, wire: bytes, alive: Callable[[], None]) -> bytes:
    try:
        request = decode_request(wire)
    except (msgspec.DecodeError, ValueError, TypeError) as error:
        return encode_error(BadRequest(f"That is not a request: {error}"))
    request_id.set(request.request_id)
    started, verb, status = time.perf_counter(), request.verb(), 200
    try:
        with accounting() as spent:
            reply = _runtime(service, alive).handle(request)
        reply.spent = spent
        return encode(reply)
    except Exception as error:
        failure = _explained(service, error)
        status = failure.status
        return encode_error(failure)
    finally:
        seconds = round(time.perf_counter() - started, 4)
        log_event(log, "answered", service=service, verb=verb, status=status, seconds=seconds)


def _explained(service: str, error: Exception) -> SuchlikeError:
    if isinstance(error, SuchlikeError):
        return error
    log.error("The %s service failed", service, exc_info=error)
    return SuchlikeError(f"The {service} service failed: {error!r}")


@cache
def _runtime(service: str, alive: Callable[[], None]) -> Runtime:
    from suchlike.runtime import Runtime

    for entry_point in entry_points(group=ENTRY_POINTS, name=service):
        try:
            return Runtime(entry_point.load(), Settings.load(), alive)
        except ImportError as error:
            raise Unavailable(f"The {service} service cannot start: {error}") from error
    raise Unavailable(f"No service named {service} is installed.")


if __name__ == "__main__":
    main(sys.argv[1])
