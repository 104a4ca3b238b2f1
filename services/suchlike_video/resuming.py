"""Where the reading of a long video can pause, and how a later call takes it up."""

from dataclasses import dataclass, field, replace
from typing import Self

import msgspec

from suchlike.service import Checkpoint
from suchlike_video.features.footage import Footage
from suchlike_video.shots.takes import Take


@dataclass
class Progress:
    """What has been given out so far."""

    until: float = -1.0
    """The time of the last frame."""
    entry: int = 0
    """The picture packet from which decoding must start again, to see that frame in context."""
    sounds: int = 0
    shot_starts: list[float] = field(default_factory=list)
    pictured: bool = False

    @classmethod
    def of(cls, state: bytes) -> Self:
        return msgspec.msgpack.decode(state, type=cls)

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(msgspec.msgpack.encode(self))

    def advance(self, take: Take) -> Take | None:
        """The part of the take that is new."""
        times, frames, blank = take.footage.times, take.footage.frames, take.footage.blank
        if (old := int(times.searchsorted(self.until, side="right"))) == len(times):
            return None
        if old:
            keyframes = [picture for picture in take.keyframes if picture.time > self.until]
            footage = Footage(times[old:], frames[old:], blank[old:])
            take = replace(take, starts_shot=False, footage=footage, keyframes=keyframes)
        if take.starts_shot:
            self.shot_starts.append(float(times[0]))
        self.until = float(times[-1])
        self.pictured |= bool(take.keyframes)
        return take
