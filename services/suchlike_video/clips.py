"""The start of a video that is a query. A large one is decoded only as far as a search needs."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Self

import av
import numpy as np
from av.stream import Stream

from suchlike.errors import Unreadable
from suchlike_audio.features.passages import spread
from suchlike_audio.features.sound import SILENCE, Sound
from suchlike_image.features.picture import Picture
from suchlike_video.decoding import analysed
from suchlike_video.features.footage import CLIP_SECONDS, Footage
from suchlike_video.movie import Movie, Played, open_movie
from suchlike_video.shots.takes import Take

MOST_FRAMES = 3600
MOST_PIXELS = 2e9
"""30 s of 1080p. More would not be decoded within the time that a query has."""
LARGE_PIXELS = 1.5e8
"""2.5 s of 1080p, from which on decoding is most of a query's cost."""
SKIMMED_FRAMES = (5, 12)
SKIMMED_GAP = (0.4, 2.1)
"""Seconds between the codec's keyframes. Phones and cameras write one every 0.5 to 2 s."""


@dataclass(frozen=True)
class Clip:
    footage: Footage
    pictures: list[Picture]
    """One for each take that shows something new."""
    sounds: list[Sound]

    @classmethod
    def of(cls, movie: Movie, played: Iterable[Played]) -> Self:
        items = list(analysed(movie, played))
        takes = [item for item in items if isinstance(item, Take)]
        footage = Footage(
            np.concatenate([take.footage.times for take in takes]),
            [frame for take in takes for frame in take.footage.frames],
            np.concatenate([take.footage.blank for take in takes]),
        )
        return cls(
            footage,
            [take.keyframes[0] for take in takes if take.keyframes],
            [item for item in items if isinstance(item, Sound) and item.peaks.max() > SILENCE],
        )


def played_clip(path: Path) -> Clip:
    with open_movie(path) as movie:
        if _is_large(movie):
            movie.hurry()
        return Clip.of(movie, _start_of(movie))


def skimmed_clip(path: Path) -> Clip | None:
    """From a few of the codec's keyframes. None if it is small, or they cannot stand for it."""
    with open_movie(path) as movie:
        if not _is_large(movie):
            return None
        sound: list[Played] = []
        keys: list[tuple[float, av.Packet[Stream]]] = []
        end = 0.0
        for time, item in _start_of(movie, entry=sys.maxsize):
            if not isinstance(item, av.Packet):
                sound.append((time, item))
                continue
            end, shown = time, movie.time_of(item)
            if item.is_keyframe and shown >= (keys[-1][0] + SKIMMED_GAP[0] if keys else 0):
                keys.append((shown, item))
        gaps = np.diff([0, *(time for time, _ in keys), end])
        if len(keys) < SKIMMED_FRAMES[0] or gaps.max() > SKIMMED_GAP[1]:
            return None
        chosen = (keys[position] for position in spread(np.arange(len(keys)), SKIMMED_FRAMES[1]))
        frames = ((time, frame) for time, packet in chosen for frame in movie.decode_alone(packet))
        with suppress(Unreadable):
            clip = Clip.of(movie, chain(frames, sound))
            if np.count_nonzero(~clip.footage.blank) >= SKIMMED_FRAMES[0]:
                return clip
        return None


def _is_large(movie: Movie) -> bool:
    seconds = min((movie.container.duration or 0) / av.time_base, CLIP_SECONDS)
    codec = movie.picture.cctx
    return codec.width * codec.height * movie.rate * seconds > LARGE_PIXELS


def _start_of(movie: Movie, entry: int = 0) -> Iterator[Played]:
    frames, pixels = 0, 0
    for time, item in movie.play([movie.sound] if movie.sound else [], entry):
        if frames and (time >= CLIP_SECONDS or frames == MOST_FRAMES or pixels > MOST_PIXELS):
            return
        if not isinstance(item, av.AudioFrame):
            frames += 1
            pixels += item.width * item.height if isinstance(item, av.VideoFrame) else 0
        elif time >= CLIP_SECONDS:
            continue
        yield time, item
