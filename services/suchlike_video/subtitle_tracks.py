"""Subtitles in a video, and in files beside it."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Stream
from av.subtitles.stream import SubtitleStream
from av.subtitles.subtitle import AssSubtitle

from suchlike.service import Source
from suchlike.texts import text_of
from suchlike_video.features.subtitles import Cue, SubtitleTrack
from suchlike_video.movie import SUFFIXES

SIDECAR_SUFFIXES = (".ass", ".smi", ".srt", ".ssa", ".sub", ".vtt")
FORMATS = "ass,microdvd,sami,srt,subviewer,webvtt"
LARGEST_BYTES = 32 << 20
TAGS = re.compile(r"(\.(?!\d)[^.]+){0,3}")
"""What may stand between a video's stem and a subtitle file's suffix, such as `.en.forced`."""
UNNUMBERED_SRT = re.compile(r"\s*\d+:\d+:\d+[,.]\d+ --> ")
"""FFmpeg reads cues without numbers, but recognises the format only by the first number."""


def sidecars(source: Source) -> list[Path]:
    if not source.root:
        return []
    stem, root = source.path.stem, source.root.resolve()
    folder = source.path.parent
    alike = [folder / name for name in os.listdir(folder) if name.startswith(f"{stem}.")]
    # `film.extended.srt` belongs to `film.extended.mp4`, if there is one.
    others = tuple(
        f"{path.stem}." for path in alike if path.suffix.lower() in SUFFIXES and path.stem != stem
    )
    return sorted(
        path
        for path in alike
        if path.suffix.lower() in SIDECAR_SUFFIXES
        and not path.name.startswith(others)
        and TAGS.fullmatch(path.stem[len(stem) :])
        and path.is_file()
        and path.resolve().is_relative_to(root)
        and path.stat().st_size <= LARGEST_BYTES
    )


def text_tracks(container: InputContainer) -> list[SubtitleStream]:
    """Leaves out the subtitles that are pictures, as on DVDs."""
    return [
        stream
        for stream in container.streams.subtitles
        if stream.codec_context and stream.codec_context.codec.text_sub
    ]


def cues_of(packet: av.Packet[Stream], time: float) -> Iterator[Cue]:
    assert isinstance(packet.stream, SubtitleStream)
    with suppress(av.FFmpegError):
        for subtitle in packet.stream.decode(packet) if packet.size else ():
            if isinstance(subtitle, AssSubtitle):
                yield Cue(max(time, 0), subtitle.dialogue.decode(errors="replace"))


def tracks_beside(source: Source) -> Iterator[SubtitleTrack]:
    """A file that cannot be read is passed over, as a player would: the video is still good."""
    for path in sidecars(source):
        with suppress(av.FFmpegError, OSError):
            text = text_of(path.read_bytes(), encodings=None)
            known = "srt" if UNNUMBERED_SRT.match(text) else None
            file, options = io.BytesIO(text.encode()), {"format_whitelist": FORMATS}
            with av.open(file, "r", known, container_options=options) as container:
                cues: list[Cue] = []
                for packet in container.demux():
                    cues += cues_of(packet, float((packet.pts or 0) * packet.time_base))
            yield SubtitleTrack(cues)
