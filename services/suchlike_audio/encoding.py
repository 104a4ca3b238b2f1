"""Samples to a compressed file."""

import io
from collections.abc import Mapping

import av
import numpy as np

from suchlike.vectors import Array


def encode_mp3(samples: Array, rate: int, tags: Mapping[str, str] = {}) -> bytes:
    """Mono floats as MP3, which every browser plays."""
    with av.open(file := io.BytesIO(), "w", format="mp3") as container:
        container.metadata.update(tags)
        # From 128 kbit/s on, LAME holds back more than FFmpeg can take at the end.
        stream = container.add_stream("mp3", rate, layout="mono", bit_rate=80_000)
        stream.cctx.options = {"compression_level": "7"}
        frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "fltp", "mono")
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()
