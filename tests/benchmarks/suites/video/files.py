"""Reading and writing the suite's videos, with none of the product's code."""

import av
import numpy as np

SOUND_RATE = 48_000


def real_clips(bench):
    folder = bench.data / "video"
    return sorted(path for path in folder.iterdir() if path.suffix in (".mp4", ".mkv", ".webm"))


def frames_of(path):
    """Each frame with its time in a player."""
    with av.open(path) as container:
        origin = (container.start_time or 0) / av.time_base
        for frame in container.decode(video=0):
            yield frame.time - origin, frame


def write_video(path, frames, rate, crf=23, preset="veryfast", sound=None):
    """RGB arrays as H.264, with float samples at `SOUND_RATE` as stereo AAC."""
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate, {"crf": str(crf), "preset": preset})
        stream.cctx.thread_count = 1
        track = None if sound is None else container.add_stream("aac", SOUND_RATE)
        for number, rgb in enumerate(frames):
            if not number:
                stream.cctx.height, stream.cctx.width = rgb.shape[:2]
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb), "rgb24")
            container.mux(stream.encode(frame))
            if track:
                first, stop = (int(n * SOUND_RATE / rate) for n in (number, number + 1))
                piece = av.AudioFrame.from_ndarray(np.tile(sound[first:stop], (2, 1)), "fltp")
                piece.sample_rate, piece.pts = SOUND_RATE, first
                container.mux(track.encode(piece))
        container.mux([*stream.encode(None), *(track.encode(None) if track else [])])


def repeat_video(source, target, times, seconds):
    """The first `seconds` of the source that many times over, without encoding it again."""
    with av.open(source) as original, av.open(target, "w") as container:
        copies = [container.add_stream_from_template(stream) for stream in original.streams]
        for turn in range(times):
            original.seek(0)
            for packet in original.demux():
                if packet.size and 0 <= packet.pts * packet.time_base < seconds:
                    shift = int(turn * seconds / packet.time_base)
                    packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                    packet.stream = copies[packet.stream.index]
                    container.mux(packet)
