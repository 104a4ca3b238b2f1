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

from suchlike.errors import SuchlikeError, Unavailable
from suchlike.messages import decode_request, encode, encode_error
from suchlike.settings import Settings
from suchlike.startup import start_lean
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
    logging.basicConfig(level=settings.log_level.upper())
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_receive, args=(sys.stdin.buffer, requests), daemon=True).start()
    last_sent = time.monotonic()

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
        send(_answer(service.decode(), wire, alive))


def _receive(pipe: BinaryIO, requests: "queue.SimpleQueue[bytes]") -> None:
    """In a thread, so that even a busy worker ends with its parent."""
    while len(header := pipe.read(LENGTH.size)) == LENGTH.size:
        requests.put(pipe.read(*LENGTH.unpack(header)))
    os._exit(0)


def _answer(service: str, wire: bytes, alive: Callable[[], None]) -> bytes:
    try:
        return encode(_runtime(service, alive).handle(decode_request(wire)))
    except SuchlikeError as error:
        return encode_error(error)
    except Exception as error:
        log.exception("The %s service failed", service)
        return encode_error(SuchlikeError(f"The {service} service failed: {error!r}"))


@cache
def _runtime(service: str, alive: Callable[[], None]) -> "Runtime":
    from suchlike.runtime import Runtime

    for entry_point in entry_points(group=ENTRY_POINTS, name=service):
        try:
            return Runtime(entry_point.load(), Settings.load(), alive)
        except ImportError as error:
            raise Unavailable(f"The {service} service cannot start: {error}") from error
    raise Unavailable(f"No service named {service} is installed.")


if __name__ == "__main__":
    main(sys.argv[1])
