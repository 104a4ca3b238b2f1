"""Samples to a compressed file."""

import io
from collections.abc import Mapping

import av
import numpy as np

from suchlike.vectors import Array


def encode_mp3(channels: Array, rate: int, tags: Mapping[str, str] = {}) -> bytes:
    """(1 or 2, samples) floats as MP3, which every browser plays."""
    layout = "mono" if len(channels) == 1 else "stereo"
    with av.open(file := io.BytesIO(), "w", format="mp3") as container:
        container.metadata.update(tags)
        stream = container.add_stream("mp3", rate, layout=layout, bit_rate=80_000 * len(channels))
        # At a constant bit rate, LAME holds back more than FFmpeg can take at the end.
        stream.cctx.options = {"compression_level": "7", "abr": "1"}
        frame = av.AudioFrame.from_ndarray(
            np.ascontiguousarray(channels, np.float32), "fltp", layout
        )
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()
