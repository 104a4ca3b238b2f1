"""Generated sound, files of it, and the audio service driven by its verbs."""

import os
from dataclasses import replace
from fractions import Fraction
from functools import cache

import av
import numpy as np
import soxr

from suchlike import messages
from suchlike.runtime import Runtime
from suchlike.settings import Settings
from suchlike.vectors import objects_of
from suchlike_audio.samples import MAJOR, MINOR, RATE, Tune
from suchlike_audio.service import SERVICE


def tune(seed, **changes):
    played = Tune(seed, (MAJOR, MINOR)[seed % 2], 55 + seed % 9, 96 + 7 * (seed % 6))
    return replace(played, **changes)


@cache
def music(seed, **changes):
    return tune(seed, **changes).render()


def cut(samples, start, seconds):
    return samples[round(start * RATE) : round((start + seconds) * RATE)]


def noise(seconds, seed=0):
    return np.random.default_rng(seed).normal(0, 0.1, int(seconds * RATE)).astype(np.float32)


def noisy(samples, decibels):
    hiss = noise(len(samples) / RATE + 1)[: len(samples)]
    return (samples + hiss / hiss.std() * samples.std() * 10 ** (-decibels / 20)) / 2


def resampled(samples, rate):
    return soxr.resample(samples, RATE, rate)


def write(path, samples, rate=RATE, codec="pcm_s16le", layout=None, tags=(), cover=None, **opening):
    """(samples,) or (channels, samples) floats. The suffix or `format=` names the container."""
    channels = np.ascontiguousarray(np.atleast_2d(samples), np.float32)
    layout = layout or ("mono", "stereo")[len(channels) - 1]
    with av.open(str(path), "w", **opening) as container:
        container.metadata.update(tags)
        stream = container.add_stream(codec, rate, layout=layout)
        if cover is not None:
            picture = container.add_stream("mjpeg", width=64, height=64, pix_fmt="yuvj420p")
            picture.disposition = av.stream.Disposition.attached_pic
            container.mux(picture.encode(av.VideoFrame.from_ndarray(cover, "rgb24")))
        for first in range(0, channels.shape[1], 4096):
            frame = frame_of(channels[:, first : first + 4096], rate, layout, first)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def frame_of(channels, rate, layout="mono", pts=None):
    packed = np.ascontiguousarray(np.atleast_2d(channels).T, np.float32).reshape(1, -1)
    frame = av.AudioFrame.from_ndarray(packed, "flt", layout)
    frame.sample_rate, frame.pts, frame.time_base = rate, pts, Fraction(1, rate)
    return frame


class Shelf:
    """A library of the audio service alone, whose objects are numbered as they are added."""

    def __init__(self, folder, *features):
        self.folder, self.count = folder, 0
        self.runtime = Runtime(SERVICE, Settings(library=folder / "library"))
        self.versions = {name: str(self.runtime.declared[name].version) for name in features}

    def add(self, media):
        number, self.count = self.count, self.count + 1
        request = messages.Extract(number, self._ref(media), self.versions, fresh=True)
        extracted = self.runtime.handle(request)
        self.runtime.handle(messages.Store({number: self.versions}))
        return extracted

    def search(self, media=None, like=None, term="audio", limit=10):
        """Matches by feature. One that stepped aside is absent."""
        source = None if like else self._ref(media)
        request = messages.Describe(term, self.versions, source, like=like)
        described = messages.MatchTerm(self.runtime.handle(request).features)
        return self.runtime.handle(messages.Match([described], self.versions, limit)).terms[0]

    def _ref(self, media):
        path = write(self.folder / "clip.wav", media) if isinstance(media, np.ndarray) else media
        return messages.MediaRef(os.fsencode(path))


def ranked(matches):
    """Object numbers, best first."""
    return list(dict.fromkeys(objects_of(matches.segments).tolist()))
