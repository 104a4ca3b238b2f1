"""A span of a video, encoded anew for a browser to play."""

import math
import tempfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import av
import numpy as np

from suchlike.errors import BadRequest, TooLarge
from suchlike.service import Excerpt, Source
from suchlike.vectors import Array
from suchlike_audio.features.downmix import Downmix
from suchlike_video.display import Display
from suchlike_video.encoding import SOUND_RATE, writing_mp4
from suchlike_video.movie import Movie, open_movie

LONGEST_SECONDS = 120
SIDE = 854
HIGHEST_RATE = 30
RUN_UPS = (0.2, 15.0, 120.0)
"""Seconds before the start to seek to. Without an index, a seek can land after the keyframe."""
INTERLEAVING_SECONDS = 1.0
"""How far the sound in a file may lag behind the picture."""


def excerpt(source: Source, start: float, end: float) -> Excerpt:
    if not 0 <= start < end:
        raise BadRequest("An excerpt must start at 0 s or later, and before its end.")
    for run_up in (*RUN_UPS, math.inf):
        with open_movie(source.path) as movie:
            end = min(end, movie.stated_duration or math.inf)
            if end - start > LONGEST_SECONDS:
                raise TooLarge(f"An excerpt of a video can last at most {LONGEST_SECONDS} s.")
            if start >= end:
                break
            sought = start > run_up and movie.seek(start - run_up)
            span = _Span(movie, start, end)
            first = next(span.frames, None)
            if first and (first[0] == 0 or not sought):
                return Excerpt(span.encoded(first[1]), "video/mp4")
            if not sought:
                break
    raise BadRequest(f"The video ends before {start:g} s.")


class _Span:
    def __init__(self, movie: Movie, start: float, end: float) -> None:
        self._movie, self._start, self._end = movie, start, end
        self._downmix, self._pieces = Downmix(SOUND_RATE), [np.zeros(0, np.float32)]
        self._sound_start: float | None = None
        self.frames = self._frames()
        """With times from the start. The frame that is on show at the start has time 0."""

    def encoded(self, first: av.VideoFrame) -> bytes:
        display = Display(self._movie.picture, first)
        width, height = (side + side % 2 for side in display.size_within(SIDE))
        rate = min(math.ceil(self._movie.rate), HIGHEST_RATE)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "excerpt.mp4")
            with writing_mp4(path, (width, height), rate, bool(self._movie.sound)) as writer:
                last = -math.inf
                for time, frame in chain([(0.0, first)], self.frames):
                    if time - last > 0.75 / HIGHEST_RATE:
                        writer.show(last := time, display.show(frame, (width, height)))
                # A screen recording may hold its last frame for long.
                final = min(self._end, self._movie.duration) - self._start - 1 / rate
                if final - last > 1 / rate:
                    writer.show(final, display.show(frame, (width, height)))
                writer.sound(self._samples())
            return path.read_bytes()

    def _frames(self) -> Iterator[tuple[float, av.VideoFrame]]:
        movie, on_show = self._movie, None
        for time, item in movie.play([movie.sound] if movie.sound else []):
            if isinstance(item, av.AudioFrame) and self._start - 1 < time < self._end:
                self._sound_start = time if self._sound_start is None else self._sound_start
                self._pieces += self._downmix.feed(item)
            elif isinstance(item, av.VideoFrame):
                if time <= self._start + 1e-3:
                    on_show = item
                    continue
                if on_show:
                    yield 0.0, on_show
                    on_show = None
                if time > self._end + INTERLEAVING_SECONDS:
                    return
                if time < self._end - 1e-3:
                    yield time - self._start, item
        if on_show and self._start < movie.duration:
            yield 0.0, on_show

    def _samples(self) -> Array:
        samples = np.concatenate(self._pieces + self._downmix.finish())
        lead = round(((self._sound_start or 0) - self._start) * SOUND_RATE) if len(samples) else 0
        aligned = np.pad(samples, (max(lead, 0), 0))[max(-lead, 0) :]
        return aligned[: round((self._end - self._start) * SOUND_RATE)]
