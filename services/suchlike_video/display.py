"""Decoded frames as a player shows them: upright, with square pixels, in sRGB."""

from collections import defaultdict

import av
import cv2
import numpy as np
from av.sidedata.sidedata import Type
from av.video.reformatter import (
    ColorPrimaries,
    Colorspace,
    ColorTrc,
    Interpolation,
    VideoReformatter,
)

from suchlike.vectors import Array

_SIGNAL = np.linspace(0, 1, 256)
_PQ = _SIGNAL ** (1 / 78.84375)
_HLG = np.where(
    _SIGNAL <= 0.5, _SIGNAL**2 / 3, (np.exp((_SIGNAL - 0.55991073) / 0.17883277) + 0.28466892) / 12
)
NITS: dict[int, Array] = {
    ColorTrc.SMPTE2084: 1e4 * ((_PQ - 0.8359375).clip(0) / (18.8515625 - 18.6875 * _PQ)) ** 6.2774,
    ColorTrc.ARIB_STD_B67: 1000 * _HLG**1.2,
}
"""The light of each 8-bit level, by ITU-R BT.2100."""
WHITE_NITS = 203
KNEE = 0.6
"""Light above this share of white is rolled off instead of clipped."""
GAMMA = 2.2
TO_SRGB: dict[int, list[list[float]]] = {
    ColorPrimaries.BT2020: [
        [1.6605, -0.5876, -0.0728],
        [-0.1246, 1.1329, -0.0083],
        [-0.0182, -0.1006, 1.1187],
    ],
    ColorPrimaries.SMPTE432: [
        [1.2249, -0.2249, 0],
        [-0.0421, 1.0421, 0],
        [-0.0196, -0.0786, 1.0983],
    ],
}
UNTAGGED = 2
MATRICES = (*range(8), 9)
"""Those that FFmpeg converts. It refuses the others, though their lightness is much the same."""
HD_LINES = 720


class Display:
    """Set up from the first frame, which carries the rotation."""

    def __init__(self, stream: av.VideoStream, frame: av.VideoFrame) -> None:
        matrix = frame.side_data.get(Type.DISPLAYMATRIX)
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5] if matrix else (1, 0, 0, 0, 1)
        self._transposed = abs(float(b)) > abs(float(a))
        across, down = (c, b) if self._transposed else (a, d)
        self._flips = [axis for axis, scale in enumerate((down, across)) if scale < 0]
        size = max(round(frame.width * (stream.sample_aspect_ratio or 1)), 1), frame.height
        self.width, self.height = size[::-1] if self._transposed else size
        self._scalers: dict[tuple[int, int], VideoReformatter] = defaultdict(VideoReformatter)
        # Players take untagged HD for BT.709, where FFmpeg would take it for BT.601.
        hd = frame.colorspace == UNTAGGED and min(frame.width, frame.height) >= HD_LINES
        self._matrix = Colorspace.ITU709 if hd or frame.colorspace not in MATRICES else None
        self._nits, self._primaries = NITS.get(frame.color_trc), TO_SRGB.get(frame.color_primaries)

    def size_within(self, side: int) -> tuple[int, int]:
        scale = min(side / max(self.width, self.height), 1)
        return max(round(self.width * scale), 1), max(round(self.height * scale), 1)

    def show(self, frame: av.VideoFrame, size: tuple[int, int]) -> Array:
        """(height, width, 3) uint8."""
        return self._finished(self._scaled(frame, self._stored(size), Interpolation.AREA))

    def glimpse(self, frame: av.VideoFrame, size: tuple[int, int]) -> Array:
        """The same from two samples a pixel, at a third of the cost."""
        width, height = self._stored(size)
        samples = self._scaled(frame, (2 * width, height), Interpolation.POINT)
        return self._finished(cv2.resize(samples, (width, height)))

    def _stored(self, size: tuple[int, int]) -> tuple[int, int]:
        return size[::-1] if self._transposed else size

    def _scaled(self, frame: av.VideoFrame, size: tuple[int, int], way: Interpolation) -> Array:
        scaled = self._scalers[size].reformat(
            frame, *size, "rgb24", src_colorspace=self._matrix, interpolation=way, threads=1
        )
        (plane,) = scaled.planes  # `to_ndarray` would cost a third as much as the scaling
        strides = plane.line_size, 3, 1
        return np.ndarray((*size[::-1], 3), np.uint8, memoryview(plane), strides=strides)

    def _finished(self, rgb: Array) -> Array:
        if self._transposed:
            rgb = cv2.transpose(rgb)
        for axis in self._flips:
            rgb = cv2.flip(rgb, axis)
        if self._nits is not None or self._primaries:
            rgb = self._to_srgb(rgb)
        return np.ascontiguousarray(rgb)

    def _to_srgb(self, rgb: Array) -> Array:
        # FFmpeg's own tone mapping takes three seconds to set up, for each file and size.
        levels = _SIGNAL**GAMMA if self._nits is None else self._nits / WHITE_NITS
        light: Array = cv2.LUT(rgb, levels.astype(np.float32))
        if self._primaries:
            light = cv2.transform(light, np.array(self._primaries)).clip(0)
        if self._nits is not None:
            excess = (light - KNEE).clip(0)
            light += excess * (1 - KNEE) / (excess + 1 - KNEE) - excess
        return cv2.convertScaleAbs(light ** (1 / GAMMA), alpha=255)
