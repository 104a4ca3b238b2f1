"""One pass over a video: footage, keyframes, previews, sound, subtitles, shots and metadata."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

import av
from av.stream import Stream

from suchlike.api import Metadata
from suchlike.errors import Unreadable
from suchlike.service import Source, Summary
from suchlike_audio.features.containers import open_container
from suchlike_audio.features.sound import Sound, SoundBlocks
from suchlike_audio.features.tags import tags_of
from suchlike_image.features.picture import PREVIEW_SIDE, Picture, resized
from suchlike_video.display import Display
from suchlike_video.features.subtitles import Cue, SubtitleTrack
from suchlike_video.movie import Movie, Played, moving_pictures, open_movie
from suchlike_video.shots.takes import Take, Takes
from suchlike_video.subtitle_tracks import cues_of, text_tracks, tracks_beside

SIGN_OF_LIFE = 100
"""Frames. A batch of shot detection on 8K footage would pass for a hung decoder."""


def recognises(source: Source) -> bool:
    with open_container(source.path) as container:
        return bool(moving_pictures(container))


def decode(source: Source, wanted: frozenset[type]) -> Iterator[object]:
    with open_movie(source.path) as movie:
        others: list[Stream] = [movie.sound] if movie.sound and Sound in wanted else []
        if SubtitleTrack in wanted:
            others += text_tracks(movie.container)
            yield from tracks_beside(source)
        starts, pictured = [], False
        for item in analysed(movie, movie.play(others)):
            if not isinstance(item, Take):
                yield item
                continue
            if item.starts_shot:
                starts.append(float(item.footage.times[0]))
            yield item.footage
            yield from item.keyframes
            if item.keyframes:
                pictured = True
                yield item.keyframes[0].preview()
            take = item
        movie.check_complete()
        if not pictured:
            size = take.display.size_within(PREVIEW_SIDE)
            yield Picture(resized(take.footage.frames[0], *size)).preview()
        shots = list(pairwise([0.0, *starts[1:], movie.duration]))
        yield Summary(shots, _metadata(movie, take.display))


def analysed(
    movie: Movie, played: Iterable[Played]
) -> Iterator[Take | Sound | SubtitleTrack | None]:
    """At least one take, or else it raises. None is a sign of life."""
    movie.skip_deblocking()
    takes = blocks = None
    cues: dict[int, list[Cue]] = defaultdict(list)
    for count, (time, item) in enumerate(played):
        if isinstance(item, av.VideoFrame):
            takes = takes or Takes(Display(movie.picture, item))
            yield from takes.feed(time, item)
        elif isinstance(item, av.AudioFrame):
            blocks = blocks or SoundBlocks(time)
            yield from blocks.feed(item)
        else:
            cues[item.stream.index] += cues_of(item, time)
        if not count % SIGN_OF_LIFE:
            yield None
    if not takes:
        raise Unreadable("The file holds no picture that can be decoded.")
    yield from takes.finish()
    yield from blocks.finish() if blocks else ()
    yield from map(SubtitleTrack, cues.values())


def _metadata(movie: Movie, display: Display) -> Metadata:
    return {
        **tags_of(movie.container.metadata),
        "width": display.width,
        "height": display.height,
        "duration": round(movie.duration, 3),
        "frame_rate": round(movie.rate, 3),
        "format": movie.format,
        "codec": movie.picture.codec_context.codec.canonical_name,
        "sound": movie.sound is not None,
    }
