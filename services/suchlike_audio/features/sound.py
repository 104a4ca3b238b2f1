"""What audio features read: blocks of mono sound, with the analysis that they share."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import av
import numpy as np

from suchlike.errors import TooLarge
from suchlike.vectors import Array
from suchlike_audio.features.downmix import Downmix
from suchlike_audio.features.spectra import spectrogram

RATE = 16_000
WINDOW = 2048
FRAME_RATE = 16
BINS = 512
BIN_HERTZ = RATE / WINDOW
SILENCE = 1e-4
"""A peak below this, -80 dB, is dither at most."""

BLOCK_SECONDS = 300
LEAD_SECONDS = 10
TAIL_SECONDS = 20
QUERY_SECONDS = 300
MAX_HOURS = 100

LEAST_END = 0.1

TERMS = ("audio", "video")


@dataclass(eq=False)
class Sound:
    """float32 samples at `RATE`, of which the first lies `start` seconds into the object.

    Neighbouring blocks overlap, so that a window need not stop at a block's edge. A block
    answers for the rows that begin in `own`, given in seconds from its first sample.
    """

    samples: Array
    start: float = 0.0
    own: tuple[float, float] = (0.0, math.inf)
    _shared: dict[object, Any] = field(default_factory=dict, repr=False)

    @property
    def duration(self) -> float:
        return len(self.samples) / RATE

    @property
    def own_frames(self) -> slice:
        first, stop = (int(min(edge, self.duration + 1) * FRAME_RATE) for edge in self.own)
        return slice(first, stop)

    @cached_property
    def spectrum(self) -> Array:
        """(frames, BINS) magnitudes up to 4 kHz, at `FRAME_RATE`."""
        return spectrogram(self.samples, WINDOW, RATE // FRAME_RATE, BINS)

    @cached_property
    def peaks(self) -> Array:
        """The highest amplitude from each frame to the next."""
        starts = np.arange(0, len(self.samples), RATE // FRAME_RATE)
        highest, lowest = (way.reduceat(self.samples, starts) for way in (np.maximum, np.minimum))
        peaks: Array = (highest - lowest) / 2
        return peaks

    def shared[T](self, analyse: Callable[[Sound], T]) -> T:
        """`analyse(self)`, computed once for all the features that ask."""
        if analyse not in self._shared:
            self._shared[analyse] = analyse(self)
        result: T = self._shared[analyse]
        return result

    def windows(self, seconds: float, hop: float, to_the_end: bool = False) -> Array:
        """The starts, in seconds from the first sample, of this block's windows that hold sound.

        A sound shorter than one window has one all the same. With `to_the_end`, one more takes in
        what the others leave of the sound's end, unless that is very little.
        """
        last = max(self.duration - seconds, 0)
        starts = np.arange(self.own[0], min(self.own[1], last + 1e-6), hop)
        if to_the_end and self.own[1] == math.inf and (last - self.own[0]) % hop > LEAST_END * hop:
            starts = np.append(starts, last)
        heard = np.concatenate([[0], np.cumsum(self.peaks > SILENCE)])
        first, stop = (
            (times * FRAME_RATE).astype(int).clip(max=len(self.peaks))
            for times in (starts, starts + seconds)
        )
        audible: Array = starts[heard[stop] > heard[first]]
        return audible


class SoundBlocks:
    """Turns a stream of decoded frames, of any rate and layout, into `Sound`s of bounded size.

    The first sample fed lies at `start` seconds. Feeding a frame clears its `pts`.
    """

    def __init__(self, start: float = 0.0) -> None:
        self._start = start
        self._downmix = Downmix(RATE)
        self._pieces: list[Array] = []
        self._held = self._dropped = self._lead = 0

    @property
    def duration(self) -> float:
        """Of all that was fed, once finished."""
        return (self._dropped + self._held) / RATE

    def feed(self, frame: av.AudioFrame) -> Iterable[Sound]:
        pieces = self._downmix.feed(frame)
        return self._take(pieces) if pieces else ()

    def finish(self) -> Iterable[Sound]:
        blocks = self._take(self._downmix.finish())
        return [*blocks, self._block(math.inf)] if self._held else blocks

    def _take(self, pieces: list[Array]) -> list[Sound]:
        self._pieces += pieces
        self._held += sum(map(len, pieces))
        if self.duration > MAX_HOURS * 3600:
            raise TooLarge(f"The recording is longer than {MAX_HOURS} hours.")
        blocks = []
        while self._held >= (self._lead + BLOCK_SECONDS + TAIL_SECONDS) * RATE:
            blocks.append(block := self._block(self._lead + BLOCK_SECONDS))
            done = (self._lead + BLOCK_SECONDS - LEAD_SECONDS) * RATE
            self._pieces = [block.samples[done:].copy()]
            self._held, self._dropped = self._held - done, self._dropped + done
            self._lead = LEAD_SECONDS
        return blocks

    def _block(self, end: float) -> Sound:
        samples, self._pieces = np.concatenate(self._pieces), []
        return Sound(samples, self._start + self._dropped / RATE, (self._lead, end))


def query_sound(frames: Iterable[av.AudioFrame]) -> Sound:
    """The first `QUERY_SECONDS` as one block. It has no samples if there were no frames."""
    blocks = SoundBlocks()
    sounds = (sound for frame in frames for sound in blocks.feed(frame))
    first = next(sounds, None) or next(iter(blocks.finish()), None)
    return Sound(first.samples[: QUERY_SECONDS * RATE] if first else np.zeros(0, np.float32))
