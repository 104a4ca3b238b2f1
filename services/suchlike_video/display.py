"""Decoded frames as a player shows them: upright, with square pixels, in sRGB."""

from collections import defaultdict

import av
import cv2
import numpy as np
from av.sidedata.sidedata import Type
from av.video.reformatter import (
    Colorspace,
    Interpolation,
    VideoReformatter,
)

from suchlike.vectors import Array
from suchlike_image.features.srgb import HLG, KNEE, PQ, PRIMARIES, linear_light

_SIGNAL = np.linspace(0, 1, 256)
LIGHT = {transfer: linear_light(_SIGNAL, transfer) for transfer in (PQ, HLG)}
"""Of each 8-bit level. FFmpeg numbers transfers and primaries as ITU-T H.273 does."""
GAMMA = 2.2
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
        self._light = LIGHT.get(frame.color_trc)
        self._primaries = PRIMARIES.get(frame.color_primaries)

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
        if self._light is not None or self._primaries:
            rgb = self._to_srgb(rgb)
        return np.ascontiguousarray(rgb)

    def _to_srgb(self, rgb: Array) -> Array:
        # FFmpeg's own tone mapping takes three seconds to set up, for each file and size.
        levels = _SIGNAL**GAMMA if self._light is None else self._light
        light: Array = cv2.LUT(rgb, levels.astype(np.float32))
        if self._primaries:
            light = cv2.transform(light, np.array(self._primaries)).clip(0)
        if self._light is not None:
            excess = (light - KNEE).clip(0)
            light += excess * (1 - KNEE) / (excess + 1 - KNEE) - excess
        return cv2.convertScaleAbs(light ** (1 / GAMMA), alpha=255)
