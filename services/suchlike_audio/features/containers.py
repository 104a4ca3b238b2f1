"""The one place that opens a file with FFmpeg."""

from collections.abc import Iterator
from pathlib import Path

import av
from av.container import Container, InputContainer
from av.stream import Disposition

from suchlike.errors import TooLarge, Unreadable
from suchlike_audio.features.sound import MAX_HOURS

# Only formats that hold their media themselves: playlists and scripts name other files.
FORMATS = (
    "aac,ac3,aiff,amr,ape,au,caf,dsf,dss,dts,dtshd,eac3,flac,ircam,loas,mp3,mpc,mpc8,nistsphere,"
    "oma,qcp,shn,sox,tak,truehd,tta,voc,w64,wav,wv,xwma,"
    "asf,avi,bink,dhav,dv,flv,h264,hevc,ivf,m4v,matroska,mov,mpeg,mpegts,mpegvideo,mxf,nsv,nut,"
    "obu,ogg,rm,smk,swf,wtv,yuv4mpegpipe"
)
STATE_THEIR_LENGTH = ("aiff", "flac", "mov", "w64", "wav", "wv")
KNOWN_AS = {
    "asf": ("wma", "wmv"),
    "matroska": ("mka", "mkv"),
    "mov": ("m4a", "mp4"),
    "mpegts": ("ts", "ts"),
}
"""FFmpeg names a family of formats. People name a file with sound only, and one with a picture."""
BRANDS = {"qt": "mov", "3g": "3gp"}
STILLS = Disposition.attached_pic | Disposition.still_image | Disposition.timed_thumbnails
HEAD_BYTES = 1 << 14
LONGEST_PACKET_SECONDS = 2
LOWEST_RATE = 1000
"""Below this, resampling would blow a small file up to hours."""


def open_container(path: Path) -> InputContainer:
    """Judges the file by its content, and follows no reference out of it."""
    if not path.stat().st_size:
        raise Unreadable("The file is empty.")
    options = {"format_whitelist": FORMATS, "protocol_whitelist": "file"}
    with path.open("rb", buffering=0) as file:
        head = file.read(HEAD_BYTES)
    if head[8:12] == b"WAVE" and any(head[HEAD_BYTES // 2 :]):
        # FFmpeg looks for DTS in 32 packets, which takes longer than decoding a short sound.
        # A few tell, unless they are silent.
        options["max_probe_packets"] = "4"
    try:
        return av.open(f"file:{path}", container_options=options)
    except av.InvalidDataError, av.ArgumentError, av.EOFError:
        raise Unreadable(
            "The file is damaged or incomplete, or not in a known audio or video format."
        ) from None


def moving_pictures(container: InputContainer) -> list[av.VideoStream]:
    # AVIF and HEIF pictures, animated or not, are built like MP4 files.
    if container.metadata.get("major_brand") in ("avif", "avis", "heic", "heix", "mif1", "msf1"):
        return []
    return [stream for stream in container.streams.video if not stream.disposition & STILLS]


def family_of(container: Container) -> str:
    """FFmpeg's name, such as "mov" for MP4 too."""
    return container.format.name.split(",")[0]


def format_of(container: InputContainer, path: Path, pictured: bool) -> str:
    """The name that people know, by the content."""
    family = family_of(container)
    if family == "mp3":  # MP2 as well.
        return container.streams.audio[0].cctx.codec.canonical_name
    if family == "matroska":
        with path.open("rb") as file:
            if b"webm" in file.read(64):  # The header's DocType, which FFmpeg does not pass on.
                return "webm"
    # QuickTime is older than brands. Phones put that of 3GP on M4A recordings too.
    if family == "mov" and (brand := BRANDS.get(container.metadata.get("major_brand", "qt")[:2])):
        return "m4a" if brand == "3gp" and not pictured else brand
    return KNOWN_AS.get(family, (family, family))[pictured]


def audio_frames(stream: av.AudioStream) -> Iterator[av.AudioFrame]:
    """The stream from the container's position on. Like a player, it mutes damaged packets."""
    assert isinstance(stream.container, InputContainer)
    seconds = (stream.duration or 0) * (stream.time_base or 0)
    if seconds > MAX_HOURS * 3600 and family_of(stream.container) in STATE_THEIR_LENGTH:
        raise TooLarge(f"The recording is longer than {MAX_HOURS} hours.")
    if 0 < stream.cctx.sample_rate < LOWEST_RATE:
        raise Unreadable(f"The sample rate is {stream.cctx.sample_rate} Hz, which holds no sound.")
    decode, frame = stream.cctx.decode, None
    try:
        for packet in stream.container.demux(stream):
            try:
                for frame in decode(packet):
                    yield frame
            except av.FFmpegError:
                lost = float((packet.duration or 0) * (stream.time_base or 0))
                if frame is not None and 0 < lost < LONGEST_PACKET_SECONDS:
                    yield _silence(frame, lost)
    except av.InvalidDataError, av.EOFError:
        return


def _silence(like: av.AudioFrame, seconds: float) -> av.AudioFrame:
    frame = av.AudioFrame(like.format, like.layout, max(round(seconds * like.sample_rate), 1))
    frame.sample_rate = like.sample_rate
    for plane in frame.planes:
        plane.update(bytes(plane.buffer_size))
    return frame
