"""An audio file as blocks of sound, a waveform, segments and metadata."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from suchlike.errors import BadRequest, Unreadable
from suchlike.service import Preview, Source, Summary, TermInput
from suchlike_audio.features.containers import (
    audio_frames,
    family_of,
    format_of,
    moving_pictures,
    open_container,
)
from suchlike_audio.features.played import PlayedSound, played_blocks
from suchlike_audio.features.sound import QUERY_SECONDS, SILENCE, Sound, SoundBlocks, query_sound
from suchlike_audio.features.tags import tags_of
from suchlike_audio.midi import is_midi, read_midi
from suchlike_audio.thumbnails import draw_piano_roll, draw_waveform

SEGMENT_SECONDS = 10
UNKNOWN_SIZE = 0x7FFF0000
"""A program that writes to a pipe puts a size of about 2 or 4 GB in the header."""


def recognises(source: Source) -> bool:
    if is_midi(source.path):
        return True
    with open_container(source.path) as container:
        return bool(container.streams.audio) and not moving_pictures(container)


def decode(source: Source, wanted: frozenset[type]) -> Iterator[object]:
    return _decode_score(source) if is_midi(source.path) else _decode_recording(source)


def _decode_score(source: Source) -> Iterator[object]:
    notes, tags = read_midi(source.path)
    yield from played_blocks(notes)
    duration = float(notes["end"].max())
    yield Preview(0.0, draw_piano_roll(notes))
    metadata = {**tags_of(tags), "duration": round(duration, 3), "format": "midi"}
    yield Summary(segments_of(duration), metadata)


def _decode_recording(source: Source) -> Iterator[object]:
    with open_container(source.path) as container:
        stream, blocks, peaks = sound_track(container), SoundBlocks(), []
        for sound in _sounds(stream, blocks):
            peaks.append(sound.peaks[sound.own_frames])
            yield sound
        if not blocks.duration:
            raise Unreadable("The file holds no sound that can be decoded.")
        if _is_cut_short(source.path, stream, blocks.duration):
            raise Unreadable(f"The file is truncated: it breaks off at {blocks.duration:.1f} s.")
        yield Preview(0.0, draw_waveform(np.concatenate(peaks)))
        yield Summary(
            segments_of(blocks.duration),
            {
                **tags_of(container.metadata, stream.metadata),
                "duration": round(blocks.duration, 3),
                "format": format_of(container, source.path, pictured=False),
                "codec": stream.cctx.codec.canonical_name,
                "sample_rate": stream.cctx.sample_rate,
                "channels": stream.cctx.channels,
            },
        )


def read_term(term: TermInput) -> Iterator[Sound]:
    if is_midi(term.file.path):
        notes, _ = read_midi(term.file.path)
        sound: Sound = PlayedSound(notes, 0.0, min(notes["end"].max(), QUERY_SECONDS))
    else:
        with open_container(term.file.path) as container:
            sound = query_sound(audio_frames(sound_track(container)))
    if not len(sound.samples):
        raise Unreadable("The file holds no sound that can be decoded.")
    if sound.peaks.max() <= SILENCE:
        raise BadRequest("The clip is silent, so there is nothing to search with.")
    yield sound


def sound_track(container: InputContainer) -> av.AudioStream:
    """The one that a player would choose."""
    stream = container.streams.best("audio")
    if not isinstance(stream, av.AudioStream):
        raise Unreadable("The file has no sound track.")
    if not stream.cctx:
        raise Unreadable("The sound is in a codec that cannot be decoded.")
    return stream


def segments_of(duration: float) -> list[tuple[float, float]]:
    """Fixed windows. The last takes in a remainder of less than half a window."""
    count = max(round(duration / SEGMENT_SECONDS), 1)
    starts = [float(SEGMENT_SECONDS * position) for position in range(count)]
    return list(zip(starts, [*starts[1:], duration], strict=True))


def _sounds(stream: av.AudioStream, blocks: SoundBlocks) -> Iterator[Sound]:
    for frame in audio_frames(stream):
        yield from blocks.feed(frame)
    yield from blocks.finish()


def _is_cut_short(path: Path, stream: av.AudioStream, seconds: float) -> bool:
    """Whether the header promises clearly more than the file holds."""
    size = path.stat().st_size
    if family_of(stream.container) == "wav":
        # FFmpeg goes by the size of the file here, not by the header.
        with path.open("rb") as file:
            head = file.read(8)
        promised = int.from_bytes(head[4:], "little")
        return head[:4] == b"RIFF" and 1.1 * size < promised < UNKNOWN_SIZE
    # Other formats state no length, or one that counts from a broadcast's own clock.
    if family_of(stream.container) not in ("aiff", "flac", "mov", "mp3", "wv"):
        return False
    declared = float((stream.duration or 0) * (stream.time_base or 0))
    # With no length in the header, FFmpeg guesses one from the size and the first bit rate.
    guessed = stream.cctx.bit_rate and stream.cctx.bit_rate / 8 * declared < 1.05 * size
    return not guessed and seconds < 0.9 * declared - 0.5
