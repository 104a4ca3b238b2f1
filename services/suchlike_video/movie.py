"""An open video file: its picture, sound and subtitles, at the times that a player shows."""

import os
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import av
from av.container import InputContainer
from av.format import Flags
from av.stream import Stream

from suchlike.errors import TooLarge, Unreadable
from suchlike_audio.features.containers import family_of, moving_pictures, open_container
from suchlike_audio.features.downmix import GAP_SECONDS
from suchlike_video.display import HD_LINES

SUFFIXES = (
    *(".3g2", ".3gp", ".asf", ".avi", ".divx", ".dv", ".f4v", ".flv", ".h264", ".h265", ".hevc"),
    *(".m2t", ".m2ts", ".m2v", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mxf", ".ogv"),
    *(".qt", ".rmvb", ".vob", ".webm", ".wmv", ".wtv", ".y4m"),
)
MOST_PIXELS = 16384 * 8640
MOST_HOURS = 100
USUAL_RATE = 25
ENTRY_SECONDS = 1.0
MOST_THREADS = 4
STATE_THEIR_LENGTH = ("flv", "matroska", "mov")

Played = tuple[float, "av.VideoFrame | av.AudioFrame | av.Packet[Stream]"]


@contextmanager
def open_movie(path: Path) -> Iterator[Movie]:
    with open_container(path) as container:
        yield Movie(container)


class Movie:
    def __init__(self, container: InputContainer) -> None:
        self.container = container
        self._family = family_of(container)
        self.picture = _main_picture(container)
        sound = container.streams.best("audio")
        self.sound = sound if isinstance(sound, av.AudioStream) and sound.cctx else None
        self.rate = float(self.picture.guessed_rate or self.picture.average_rate or USUAL_RATE)
        self.duration = 0.0
        """Of what was played so far."""
        self._reach = 0.0  # Subtitles too, which count towards the stated duration.
        self._origin = (container.start_time or 0) / av.time_base
        self._broadcast = container.format.flags & Flags.ts_discont.value
        self._ticks = [float(stream.time_base or 0) for stream in container.streams]
        self._last: float | None = None
        self._entries = [(0.0, 0)]

    @property
    def stated_duration(self) -> float:
        """0 in formats for which FFmpeg only guesses one."""
        if self._family == "avi":  # FFmpeg scales an AVI's duration to the size of the file.
            return float(self.picture.frames * (self.picture.time_base or 0))
        if self._family not in STATE_THEIR_LENGTH:
            return 0
        return (self.container.duration or 0) / av.time_base

    def skip_deblocking(self) -> None:
        """Saves up to a quarter of the decoding, for frames that will be reduced anyway."""
        codec = self.picture.cctx
        # The error builds up in frames that others are predicted from, and shows in small ones.
        large = codec.name == "h264" and min(codec.width, codec.height) >= HD_LINES
        codec.options["skip_loop_filter"] = "all" if large else "noref"

    def hurry(self) -> None:
        """Before playing: uses several cores, and drops the frames that no others depend on."""
        codec = self.picture.cctx
        codec.thread_type, codec.skip_frame = "AUTO", "NONREF"
        codec.thread_count = min(os.process_cpu_count() or 1, MOST_THREADS)

    def seek(self, time: float) -> bool:
        """Before playing, goes to a keyframe near `time`. False for a stream without times."""
        if self.container.start_time is None:
            return False
        self.container.seek(int((self._origin + time) * av.time_base))
        return True

    def entry_before(self, time: float) -> int:
        """Of the packets played so far, the place of a keyframe at or before `time`."""
        return self._entries[max(bisect_right(self._entries, (time, 0)) - 1, 0)][1]

    def play(self, others: Sequence[Stream], entry: int = 0) -> Iterator[Played]:
        """Frames of the picture and of the sound if asked for, and packets of other streams.

        The picture stays packets up to the `entry`. Unlike a seek, that works in every format,
        and keeps the clock. Like a player, it skips what is damaged.
        """
        for place, (time, packet) in enumerate(self._packets(others)):
            stream = packet.stream
            if stream is self.picture:
                if packet.is_keyframe and (self._last or 0) > self._entries[-1][0] + ENTRY_SECONDS:
                    self._entries.append((self._last or 0, place))
                if place < entry:
                    yield self._clock(packet.pts if packet.dts is None else packet.dts), packet
                    continue
            if not isinstance(stream, av.VideoStream | av.AudioStream):
                yield time, packet
                continue
            try:
                frames = stream.decode(packet if packet.size else None)
            except av.FFmpegError:
                continue
            for frame in frames:
                if isinstance(frame, av.VideoFrame):
                    # In AVI, FFmpeg's guesses of presentation times are out of order.
                    yield self._clock(frame.dts if self._family == "avi" else frame.pts), frame
                else:
                    yield time if frame.time is None else frame.time - self._origin, frame

    def time_of(self, packet: av.Packet[Stream]) -> float:
        """When the picture packet that was just played is shown. Negative if it never is."""
        stamp = packet.dts if packet.pts is None else packet.pts
        if stamp is None:
            return -1
        return round(stamp * self._ticks[self.picture.index] - self._origin, 6)

    def decode_alone(self, keyframe: av.Packet[Stream]) -> list[av.VideoFrame]:
        """Its frame, as after a seek. Empty if it is damaged, or needs other packets after all."""
        codec = self.picture.cctx
        try:
            return [*codec.decode(keyframe), *codec.decode(None)][:1]
        except av.FFmpegError:
            return []
        finally:
            codec.flush_buffers()

    def check_complete(self) -> None:
        """Once all was played, raises if the header promised clearly more."""
        # Some formats count their length from time 0, however late they start.
        promised = self.stated_duration - max(self._origin, 0)
        if max(self.duration, self._reach) < 0.9 * promised - 0.5:
            raise Unreadable(
                f"The file is truncated: it breaks off at {self.duration:.1f} of {promised:.1f} s."
            )

    def _packets(self, others: Sequence[Stream]) -> Iterator[tuple[float, av.Packet[Stream]]]:
        """Each stream ends with an empty packet, which drains its decoder."""
        wanted = {stream.index: stream for stream in (self.picture, *others)}
        media = {stream.index for stream in (self.picture, *self.container.streams.audio)}
        with suppress(av.InvalidDataError, av.EOFError):
            for packet in self.container.demux():
                index, stamp = packet.stream_index, packet.dts if packet.pts is None else packet.pts
                if not packet.size or index >= len(self._ticks):
                    continue
                tick = self._ticks[index]
                time = self.duration if stamp is None else round(stamp * tick - self._origin, 6)
                # Where clocks may jump, only the frames' times can be trusted.
                if stamp is not None and not self._broadcast:
                    end = time + (packet.duration or 0) * tick
                    self._reach = max(self._reach, end)
                    self.duration = max(self.duration, end if index in media else 0)
                if index in wanted:
                    yield time, packet
        for stream in wanted.values():
            drain: av.Packet[Stream] = av.Packet()
            drain.stream = stream
            yield self.duration, drain

    def _clock(self, stamp: int | None) -> float:
        """The time of the next frame, always later than the one before."""
        following = 0.0 if self._last is None else self._last + 1 / self.rate
        time = following
        if stamp is not None:
            time = stamp * self._ticks[self.picture.index] - self._origin
        if self._last is not None:
            if time < self._last - 1 or (self._broadcast and time > self._last + GAP_SECONDS[1]):
                # Recordings joined end to end each have their own clock.
                self._origin, time = self._origin + time - following, following
            time = max(time, self._last + 1e-3)
        if time > MOST_HOURS * 3600:
            raise TooLarge(f"The video is longer than {MOST_HOURS} hours.")
        self._last = round(max(time, 0.0), 6)
        self.duration = max(self.duration, self._last + min(1 / self.rate, 1))
        return self._last


def _main_picture(container: InputContainer) -> av.VideoStream:
    streams = moving_pictures(container)
    if not streams:
        raise Unreadable("The file has no moving picture.")
    best = container.streams.best("video")
    stream = next((stream for stream in streams if stream is best), streams[0])
    if not stream.cctx:
        raise Unreadable("The picture is in a codec that cannot be decoded.")
    if stream.cctx.width * stream.cctx.height > MOST_PIXELS:
        raise TooLarge(f"Frames of {stream.cctx.width} x {stream.cctx.height} are larger than 16K.")
    stream.cctx.thread_count = 1  # The workers already fill the cores.
    stream.cctx.options["max_pixels"] = str(MOST_PIXELS)
    return stream
