"""A span of a recording, levelled and faded, for a browser to play."""

import warnings

import av
import numpy as np

from suchlike.errors import BadRequest, TooLarge
from suchlike.service import Excerpt, Source
from suchlike.vectors import Array
from suchlike_audio.decoding import sound_track
from suchlike_audio.encoding import encode_mp3
from suchlike_audio.features.containers import audio_frames, open_container
from suchlike_audio.features.downmix import Downmix
from suchlike_audio.features.synthesis import RELEASE_SECONDS, synthesise
from suchlike_audio.midi import is_midi, read_midi

RATE = 44_100
LONGEST_SECONDS = 600
RUN_UP_SECONDS = 1.0
"""Decoders need some packets after a seek before their output is right."""
FADE_MILLISECONDS = 25
LEVEL_DB, HEADROOM_DB, MOST_GAIN_DB = -18.0, 1.0, 30.0


def excerpt(source: Source, start: float, end: float) -> Excerpt:
    # It would warn of a missing ffmpeg program, which it does not need for samples.
    with warnings.catch_warnings(action="ignore"):
        from pydub import AudioSegment

    if not 0 <= start < end:
        raise BadRequest("An excerpt must start at 0 s or later, and before its end.")
    samples, origin = _read(source, start, min(end, start + LONGEST_SECONDS + 1))
    samples /= max(np.abs(samples).max(initial=0), 1)
    pcm = (samples * 32767).astype("<i2").tobytes()
    cut = AudioSegment(pcm, sample_width=2, frame_rate=RATE, channels=1)
    cut = cut[max(start - origin, 0) * 1000 : (end - origin) * 1000]
    if not len(cut):
        raise BadRequest(f"The recording has no sound from {start:g} to {end:g} s.")
    if cut.duration_seconds > LONGEST_SECONDS:
        raise TooLarge(f"An excerpt can last at most {LONGEST_SECONDS} s.")
    gain = min(LEVEL_DB - cut.dBFS, -HEADROOM_DB - cut.max_dBFS, MOST_GAIN_DB)
    cut = cut.apply_gain(gain)
    if len(cut) > 2 * FADE_MILLISECONDS:
        cut = cut.fade_in(FADE_MILLISECONDS).fade_out(FADE_MILLISECONDS)
    return Excerpt(encode_mp3(np.frombuffer(cut.raw_data, "<i2") / 32768, RATE), "audio/mpeg")


def _read(source: Source, start: float, end: float) -> tuple[Array, float]:
    """Samples that cover the span, and the time of the first."""
    if is_midi(source.path):
        notes, _ = read_midi(source.path)
        seconds = max(min(end, notes["end"].max() + RELEASE_SECONDS) - start, 0)
        return synthesise(notes, start, int(seconds * RATE), RATE), start
    with open_container(source.path) as container:
        stream = sound_track(container)
        zero = float((stream.start_time or 0) * (stream.time_base or 0))
        if start > RUN_UP_SECONDS:
            container.seek(int((zero + start - RUN_UP_SECONDS) * av.time_base))
        downmix, pieces, origin, held = Downmix(RATE), [np.zeros(0, np.float32)], None, 0
        for frame in audio_frames(stream):
            if origin is None:
                origin = (frame.time or zero) - zero
            for piece in downmix.feed(frame):
                pieces.append(piece)
                held += len(piece)
            if origin + held / RATE >= end:
                break
        return np.concatenate(pieces + downmix.finish()), origin or 0.0
