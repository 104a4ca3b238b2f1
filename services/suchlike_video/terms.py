"""Readers of query terms."""

from collections.abc import Iterator

import av
import numpy as np

from suchlike.errors import BadRequest
from suchlike.service import TermInput
from suchlike_audio.features.sound import SILENCE, Sound
from suchlike_video.decoding import analysed
from suchlike_video.features.footage import CLIP_SECONDS, Footage
from suchlike_video.movie import Movie, Played, open_movie
from suchlike_video.shots.takes import Take

CLIP_FRAMES = 3600
CLIP_PIXELS = 2e9
"""30 s of 1080p. More would not be decoded within the time that a query has."""
CLIP_PICTURES = 4


def read_clip(term: TermInput) -> Iterator[object]:
    """The start of a video: all its frames, a few keyframes, and its sound."""
    with open_movie(term.file.path) as movie:
        items = list(analysed(movie, _start_of(movie)))
    takes = [item for item in items if isinstance(item, Take)]
    pictures = [take.keyframes[0] for take in takes if take.keyframes]
    sounds = [item for item in items if isinstance(item, Sound) and item.peaks.max() > SILENCE]
    if not pictures and not sounds:
        raise BadRequest("The clip is blank and silent, so there is nothing to search with.")
    yield Footage(
        np.concatenate([take.footage.times for take in takes]),
        [frame for take in takes for frame in take.footage.frames],
        np.concatenate([take.footage.blank for take in takes]),
    )
    chosen = np.linspace(0, len(pictures) - 1, min(len(pictures), CLIP_PICTURES), dtype=int)
    yield from (pictures[position] for position in chosen)
    yield from sounds


def _start_of(movie: Movie) -> Iterator[Played]:
    frames, pixels = 0, 0
    for time, item in movie.play([movie.sound] if movie.sound else []):
        if frames and (time >= CLIP_SECONDS or frames == CLIP_FRAMES or pixels > CLIP_PIXELS):
            return
        if isinstance(item, av.VideoFrame):
            frames, pixels = frames + 1, pixels + item.width * item.height
        elif time >= CLIP_SECONDS:
            continue
        yield time, item


def read_paths(term: TermInput) -> Iterator[TermInput]:
    if not any(len(set(map(tuple, path))) > 1 for path in (*term.paths, *term.background)):
        raise BadRequest("A motion term needs a path of at least two different points.")
    yield term
