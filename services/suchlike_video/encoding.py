"""Frames and samples to an MP4 file with H.264 and AAC, which every browser plays."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorPrimaries, Colorspace, ColorTrc, VideoReformatter

from suchlike.vectors import Array

SOUND_RATE = 44_100
TICKS = 90_000
BT709 = 1


@contextmanager
def writing_mp4(
    path: Path, size: tuple[int, int], rate: int, sound: bool, tags: Mapping[str, str] = {}
) -> Iterator[Writer]:
    """Both sides of `size` must be even."""
    with av.open(f"file:{path}", "w", format="mp4", options={"movflags": "faststart"}) as container:
        container.metadata.update(tags)
        yield (writer := Writer(container, size, rate, sound))
        writer.finish()


class Writer:
    def __init__(
        self, container: OutputContainer, size: tuple[int, int], rate: int, sound: bool
    ) -> None:
        self._container, self._converter = container, VideoReformatter()
        self._picture = container.add_stream("libx264", rate, {"preset": "superfast", "crf": "23"})
        codec = self._picture.codec_context
        codec.width, codec.height = size
        codec.time_base, codec.thread_count = Fraction(1, TICKS), 1
        codec.colorspace, codec.color_primaries = BT709, ColorPrimaries.BT709
        codec.color_trc = ColorTrc.BT709
        self._sound = container.add_stream("aac", SOUND_RATE, layout="mono") if sound else None

    def show(self, time: float, rgb: Array) -> None:
        frame = self._converter.reformat(
            av.VideoFrame.from_ndarray(rgb, "rgb24"),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            threads=1,
        )
        frame.pts, frame.time_base = round(time * TICKS), Fraction(1, TICKS)
        self._container.mux(self._picture.encode(frame))

    def sound(self, samples: Array) -> None:
        """The whole soundtrack, mono at `SOUND_RATE`."""
        if self._sound and len(samples):
            frame = av.AudioFrame.from_ndarray(samples.astype(np.float32)[None], "fltp", "mono")
            frame.sample_rate, frame.pts = SOUND_RATE, 0
            self._container.mux([*self._sound.encode(frame), *self._sound.encode(None)])

    def finish(self) -> None:
        self._container.mux(self._picture.encode(None))
