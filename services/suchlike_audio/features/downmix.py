"""Decoded frames of any rate, layout and sample format to one channel at one rate."""

import math
from collections.abc import Iterator

import av
import numpy as np
import soxr
from av.audio.frame import format_dtypes

from suchlike.vectors import Array

CHUNK = 65_536
"""Frames are gathered to this many samples: Python's cost per frame would rival the decoder's."""
OPPOSED, MIRRORED = -0.5, -0.9
"""A channel whose correlation with the first is below `OPPOSED` would cancel it, and is inverted
if it or its bass is `MIRRORED`. Otherwise the mix is merely wide, and its centre must stay."""
BASS_HERTZ = 150
POLARITY_MEMORY = 0.8
GAP_SECONDS = (0.1, 120.0)
"""A jump of the timestamps within this range is a hole. A larger one is a new clock."""
LOUDEST = 1e5
"""Some programs write floating-point samples on the scale of 16-bit integers."""


class Downmix:
    """Yields float32 samples at `rate`, with silence where the stream has holes."""

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._seconds = 0.0
        self._origin: float | None = None
        self._latest = -math.inf
        self._restart()

    def feed(self, frame: av.AudioFrame) -> list[Array]:
        """Takes the frame's timestamp away."""
        ready, time = [], frame.time
        if time is not None:
            if abs(time - self._latest) > GAP_SECONDS[0]:
                ready = [*self._convert(), *self._fill_hole(time)]
            self._latest, frame.pts = time, None
        try:
            self._fifo.write(frame)
        except ValueError:  # The rate or layout changed, as it does in broadcasts and joined files.
            ready += self.finish()
            self._fifo.write(frame)
        self._waiting += frame.samples
        if self._waiting >= CHUNK:
            ready += self._convert()
        return ready

    def finish(self) -> list[Array]:
        ready = self._convert()
        if self._resampler:
            ready.append(self._resampler.resample_chunk(np.empty(0, np.float32), last=True))
        self._restart()
        return ready

    def _restart(self) -> None:
        self._fifo, self._waiting = av.AudioFifo(), 0
        self._resampler: soxr.ResampleStream | None = None
        self._covariance: Array = np.zeros(())

    def _fill_hole(self, time: float) -> Iterator[Array]:
        gap = 0.0 if self._origin is None else time - self._origin - self._seconds
        if self._origin is None or not -GAP_SECONDS[0] < gap < GAP_SECONDS[1]:
            self._origin = time - self._seconds
        elif gap > GAP_SECONDS[0]:
            self._seconds += gap
            yield np.zeros(round(gap * self._rate), np.float32)

    def _convert(self) -> list[Array]:
        self._waiting = 0
        if not (chunk := self._fifo.read()):
            return []
        self._seconds += chunk.samples / chunk.sample_rate
        if not self._resampler:
            self._resampler = soxr.ResampleStream(chunk.sample_rate, self._rate, 1, quality="LQ")
        with np.errstate(invalid="ignore", over="ignore"):
            mono = self._mono(chunk)
            if not mono @ mono < LOUDEST**2:
                mono[~(np.abs(mono) < LOUDEST)] = 0
        return [self._resampler.resample_chunk(mono)]

    def _mono(self, chunk: av.AudioFrame) -> Array:
        """The mean of the channels, with full scale at 1."""
        kind = np.dtype(format_dtypes[chunk.format.name])
        count = chunk.layout.nb_channels
        each = chunk.samples * (1 if chunk.format.is_planar else count)
        # Views, because `to_ndarray` copies, which adds a twentieth to the cost of indexing.
        planes = [np.frombuffer(memoryview(plane), kind, each) for plane in chunk.planes]
        channels = planes if chunk.format.is_planar else list(planes[0].reshape(-1, count).T)
        if kind.kind == "u":
            channels = [channel.astype(np.int16) - 128 for channel in channels]

        mono: Array = channels[0].astype(np.float32)
        inverted = self._opposed(channels, chunk.sample_rate)
        for channel, opposed in zip(channels[1:], inverted[1:], strict=True):
            (np.subtract if opposed else np.add)(mono, channel, out=mono)
        mono *= (1 if kind.kind == "f" else 2.0 ** (1 - chunk.format.bits)) / count
        return mono

    def _opposed(self, channels: list[Array], rate: int) -> Array:
        few = np.array([channel[::61] for channel in channels], np.float64)
        if np.isfinite(covariance := few @ few.T).all():
            self._covariance = covariance = covariance + POLARITY_MEMORY * self._covariance
        opposed = _below(covariance, OPPOSED)
        if opposed.any():
            starts = np.arange(0, len(channels[0]), max(rate // BASS_HERTZ, 1))
            bass = np.add.reduceat(channels, starts, axis=1, dtype=np.float64)
            opposed &= _below(covariance, MIRRORED) | _below(bass @ bass.T, MIRRORED)
        return opposed


def _below(covariance: Array, correlation: float) -> Array:
    """For each channel, whether it agrees with the first less than that."""
    power = covariance.diagonal()
    below: Array = covariance[0] < correlation * np.sqrt(power[0] * power)
    return below
