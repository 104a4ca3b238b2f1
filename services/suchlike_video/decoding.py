"""One pass over a video: footage, keyframes, previews, sound, subtitles, shots and metadata."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

import av
from av.stream import Stream

from suchlike.api import Metadata
from suchlike.errors import Unreadable
from suchlike.service import Source, Summary
from suchlike_audio.features.containers import format_of, moving_pictures, open_container
from suchlike_audio.features.sound import Sound, SoundBlocks
from suchlike_audio.features.tags import tags_of
from suchlike_image.features.picture import PREVIEW_SIDE, Picture, resized
from suchlike_video.display import Display
from suchlike_video.features.subtitles import Cue, SubtitleTrack
from suchlike_video.movie import Movie, Played, open_movie
from suchlike_video.resuming import Progress
from suchlike_video.shots.cutter import MARGIN
from suchlike_video.shots.takes import Take, Takes
from suchlike_video.subtitle_tracks import cues_of, text_tracks, tracks_beside

SIGN_OF_LIFE = 100
"""Frames. A batch of shot detection on 8K footage would pass for a hung decoder."""
CONTEXT = MARGIN + 32
"""Frames before a pause that are read again: the detector's margin, and the decoder's delay."""


def recognises(source: Source) -> bool:
    with open_container(source.path) as container:
        return bool(moving_pictures(container))


def decode(source: Source, wanted: frozenset[type]) -> Iterator[object]:
    if SubtitleTrack in wanted:
        yield from tracks_beside(source)
    yield from _read(source, wanted, Progress())


def resume(source: Source, wanted: frozenset[type], state: bytes) -> Iterator[object]:
    return _read(source, wanted, Progress.of(state))


def _read(source: Source, wanted: frozenset[type], progress: Progress) -> Iterator[object]:
    with open_movie(source.path) as movie:
        others: list[Stream] = [movie.sound] if movie.sound and Sound in wanted else []
        others += text_tracks(movie.container) if SubtitleTrack in wanted else []
        sounds = 0
        for item in analysed(movie, movie.play(others, progress.entry)):
            if isinstance(item, Take):
                last = item
                if take := progress.advance(item):
                    yield take.footage
                    yield from take.keyframes
                    yield from (picture.preview() for picture in take.keyframes[:1])
                    progress.entry = movie.entry_before(progress.until - CONTEXT / movie.rate)
                    yield progress.checkpoint()
            elif not isinstance(item, Sound):
                yield item
            elif (sounds := sounds + 1) > progress.sounds:
                progress.sounds = sounds
                yield item
        movie.check_complete()
        if not progress.pictured:
            size = last.display.size_within(PREVIEW_SIDE)
            yield Picture(resized(last.footage.frames[0], *size)).preview()
        shots = list(pairwise([0.0, *progress.shot_starts[1:], movie.duration]))
        yield Summary(shots, _metadata(source, movie, last.display))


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
        elif item.stream is not None and item.stream is not movie.picture:
            cues[item.stream.index] += cues_of(item, time)
        if not count % SIGN_OF_LIFE:
            yield None
    if not takes:
        raise Unreadable("The file holds no picture that can be decoded.")
    yield from takes.finish()
    yield from blocks.finish() if blocks else ()
    yield from map(SubtitleTrack, cues.values())


def _metadata(source: Source, movie: Movie, display: Display) -> Metadata:
    return {
        **tags_of(movie.container.metadata),
        "width": display.width,
        "height": display.height,
        "duration": round(movie.duration, 3),
        "frame_rate": round(movie.rate, 3),
        "format": format_of(movie.container, source.path, pictured=True),
        "codec": movie.picture.codec_context.codec.canonical_name,
        "sound": movie.sound is not None,
    }
