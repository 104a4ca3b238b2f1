"""The one place that opens a file with FFmpeg."""

from collections.abc import Iterator
from pathlib import Path

import av
from av.container import InputContainer

from suchlike.errors import Unreadable

# Only formats that hold their media themselves: playlists and scripts name other files.
FORMATS = (
    "aac,ac3,aiff,amr,ape,au,caf,dsf,dss,dts,dtshd,eac3,flac,ircam,loas,mp3,mpc,mpc8,nistsphere,"
    "oma,qcp,shn,sox,tak,truehd,tta,voc,w64,wav,wv,xwma,"
    "asf,avi,bink,dhav,dv,flv,h264,hevc,ivf,m4v,matroska,mov,mpeg,mpegts,mpegvideo,mxf,nsv,nut,"
    "obu,ogg,rm,smk,swf,wtv,yuv4mpegpipe"
)


def open_container(path: Path) -> InputContainer:
    """Judges the file by its content, and follows no reference out of it."""
    if not path.stat().st_size:
        raise Unreadable("The file is empty.")
    try:
        return av.open(
            f"file:{path}",
            container_options={"format_whitelist": FORMATS, "protocol_whitelist": "file"},
            metadata_errors="replace",
        )
    except (av.InvalidDataError, av.ArgumentError, av.EOFError):
        raise Unreadable(
            "The file is damaged or incomplete, or not in a known audio or video format."
        ) from None


def audio_frames(stream: av.AudioStream) -> Iterator[av.AudioFrame]:
    """The stream from the container's position on. Like a player, it skips damaged packets."""
    assert isinstance(stream.container, InputContainer)
    decode = stream.codec_context.decode
    try:
        for packet in stream.container.demux(stream):
            try:
                yield from decode(packet)
            except av.FFmpegError:
                continue
    except (av.InvalidDataError, av.EOFError):
        return
