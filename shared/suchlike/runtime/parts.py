"""A long file in parts, for hosts that limit a request's time.

After `part_seconds`, extraction stops at the next checkpoint and leaves its work in a scratch
blob. The same request, sent again to any worker, goes on from there.
"""

import hashlib
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

import msgspec

from suchlike import messages
from suchlike.blobs import SCRATCH
from suchlike.errors import NotFound
from suchlike.runtime.context import Context
from suchlike.service import Checkpoint, Preview, Summary
from suchlike.vectors import Vectors


class Work(msgspec.Struct):
    """What has been extracted of the media before a checkpoint's `state`."""

    state: bytes = b""
    vectors: dict[str, list[Vectors]] = {}
    previews: list[Preview] = []


class Parts:
    def __init__(self, context: Context, request: messages.Extract) -> None:
        self._blobs, self._seconds = context.blobs, context.settings.part_seconds
        self._started = time.monotonic()
        self._key = _key(context, request) if self._seconds else ""
        self.work = Work()
        if self._key:
            with suppress(NotFound):
                kept = self._blobs.get(self._key, 0, self._blobs.size(self._key))
                self.work = msgspec.msgpack.decode(
                    kept, type=Work, dec_hook=messages.array_from_wire
                )

    def pauses_at(self, checkpoint: Checkpoint) -> bool:
        """Whether the time is up, in which case the work has been kept."""
        if not self._seconds or time.monotonic() - self._started < self._seconds:
            return False
        self.work.state = checkpoint.state
        kept = msgspec.msgpack.encode(self.work, enc_hook=messages.array_to_wire)
        self._blobs.put(self._key, kept)
        return True

    def finish(self) -> None:
        if self.work.state:
            self._blobs.delete(self._key)


def counted(items: Iterable[object], state: bytes, alive: Callable[[], None]) -> Iterator[object]:
    """Checkpoints for a stream that has none: it is read again, without what was done.

    That suits media whose decoding costs much less than their features.
    """
    done, summed_up = int(state or 0), False
    for position, item in enumerate(items):
        alive()
        summed_up |= isinstance(item, Summary)
        if position > done and not summed_up:
            yield Checkpoint(str(position).encode())
        if position >= done:
            yield item


def _key(context: Context, request: messages.Extract) -> str:
    """Parts of another version of the file, or of the features, must not be joined to these."""
    written = None
    if request.media and request.media.path:
        with suppress(OSError):
            written = os.stat(request.media.path).st_mtime_ns
    job = context.service.version, sorted(request.features.items()), request.fresh, written
    return f"{SCRATCH}parts-{request.number}-{hashlib.sha256(repr(job).encode()).hexdigest()[:16]}"
