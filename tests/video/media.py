"""Generated footage, and ways to write and read it."""

from fractions import Fraction

import av
import cv2
import numpy as np

from suchlike.service import Source, Summary
from suchlike_audio.features.sound import Sound
from suchlike_video.features.subtitles import SubtitleTrack
from suchlike_video.service import SERVICE

WIDTH, HEIGHT, RATE = 192, 108, 25
SOUND_RATE = 48_000


def scenery(seed, width=WIDTH, height=HEIGHT):
    """Overlapping discs in a palette of their own."""
    rng = np.random.default_rng(seed)
    tone = rng.uniform(60, 190, 3)
    canvas = np.full((height, width, 3), tone, np.uint8)
    for _ in range(width * height // 120):
        colour = (tone + rng.normal(0, 40) + rng.normal(0, 12, 3)).clip(0, 255).tolist()
        place = rng.integers((width, height)).tolist()
        cv2.circle(canvas, place, int(rng.integers(3, 15)), colour, -1, cv2.LINE_AA)
    return canvas


def shot(seed, count, pan=0.5):
    """A pan to the right by that many pixels a frame."""
    wide = scenery(seed, WIDTH + int(count * pan) + 1)
    shifts = (np.array([[1, 0, -n * pan], [0, 1, 0]], float) for n in range(count))
    return [cv2.warpAffine(wide, shift, (WIDTH, HEIGHT)) for shift in shifts]


def plain(count, level=0):
    return [np.full((HEIGHT, WIDTH, 3), level, np.uint8)] * count


def mixed(old, new):
    shares = np.linspace(0, 1, len(old) + 2)[1:-1]
    return [cv2.addWeighted(a, 1 - s, b, s, 0) for a, b, s in zip(old, new, shares, strict=True)]


def tones(seed, seconds):
    """Four random chords a second."""
    time = np.arange(SOUND_RATE // 4) / SOUND_RATE
    chords = np.random.default_rng(seed).uniform(200, 2500, (int(4 * seconds), 3, 1))
    notes = np.sin(2 * np.pi * chords * time).sum(axis=1) * np.exp(-6 * time)
    return (0.2 * notes.ravel()).astype(np.float32)


def write(
    path,
    frames,
    *,
    codec="libx264",
    rate=RATE,
    times=None,
    sound=None,
    sound_codec="aac",
    sound_start=0,
    set_up=lambda stream: None,
    **container_options,
):
    """Frames are RGB arrays or `av.VideoFrame`s. `set_up` may change the picture's stream."""
    with av.open(path, "w", **container_options) as container:
        options = {"preset": "veryfast", "crf": "20"} if codec == "libx264" else {}
        stream = container.add_stream(codec, rate, options, bit_rate=0 if options else 800_000)
        frames = [
            frame if isinstance(frame, av.VideoFrame) else av.VideoFrame.from_ndarray(frame.copy())
            for frame in frames
        ]
        stream.cctx.width, stream.cctx.height, stream.cctx.thread_count = (
            frames[0].width,
            frames[0].height,
            1,
        )
        tick = Fraction(1, rate if times is None else 1000)
        stream.cctx.time_base = tick
        set_up(stream)
        track = None if sound is None else container.add_stream(sound_codec, SOUND_RATE)
        for number, frame in enumerate(frames):
            frame.pts = number if times is None else round(times[number] / tick)
            frame.time_base = tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
        if track:
            samples = av.AudioFrame.from_ndarray(sound[None], "flt", "mono")
            samples.sample_rate, samples.time_base = SOUND_RATE, Fraction(1, SOUND_RATE)
            samples.pts = round(sound_start * SOUND_RATE)
            container.mux([*track.encode(samples), *track.encode(None)])
    return path


def read(path, kind):
    """What the service decodes of one type."""
    stream = SERVICE.decode(Source(path, path.parent), frozenset([Sound, SubtitleTrack]))
    return [item for item in stream if isinstance(item, kind)]


def summary(path):
    return read(path, Summary)[0]


def starts(path):
    return [start for start, _ in summary(path).segments]


def difference(one, other):
    return np.abs(one.astype(float) - other).mean()
