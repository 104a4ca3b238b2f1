"""Duplicate recordings: the fingerprint of the middle proposes them, and the originals decide."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

import numpy as np

from suchlike.duplicates import MOST_SUSPECTS, CopyCheck, Flaws, Suspect
from suchlike.feature_files import StoredFeature
from suchlike.index import Index
from suchlike.vectors import Array, Description, objects_of
from suchlike_audio.decoding import decode, sound_track
from suchlike_audio.features.containers import audio_frames, open_container
from suchlike_audio.features.fingerprint import Fingerprint
from suchlike_audio.features.same_sound import is_silent, levels_of, sound_differences
from suchlike_audio.features.sound import Sound
from suchlike_audio.features.spectra import spectrogram

PASSAGE_SECONDS = 8
LOSSLESS = ("pcm", "flac", "alac", "wavpack", "ape", "tta", "tak", "dsd", "shorten", "truehd")
SAMPLED_FRAMES = 1000
WINDOW = 1024
FAINTEST = 1e-4
"""Of the strongest frequency's amplitude: 80 dB."""


class SuspectRecording(Suspect):
    @cached_property
    def levels(self) -> Array:
        return levels_of(self._sounds())

    @cached_property
    def bandwidth(self) -> float:
        """In hertz. A lossless file that was made from a lossy one keeps its cut-off."""
        with self.opened() as source, open_container(source.path) as container:
            stream = sound_track(container)
            pieces = [
                frame.to_ndarray()[0, :: 1 if frame.format.is_planar else frame.layout.nb_channels]
                for frame in islice(audio_frames(stream), SAMPLED_FRAMES)
            ]
            rate = stream.cctx.sample_rate
        samples = np.concatenate(pieces).astype(np.float32)
        spectra = spectrogram(samples - samples.mean(), WINDOW, 4 * WINDOW, WINDOW // 2)
        usual = np.quantile(spectra, 0.75, axis=0)
        return int(np.flatnonzero(usual >= FAINTEST * usual.max())[-1] + 1) * rate / WINDOW

    @property
    def is_score(self) -> bool:
        return self.metadata.get("format") == "midi"

    def _sounds(self) -> Iterator[Sound]:
        with self.opened() as source:
            for decoded in decode(source, frozenset([Sound])):
                self.alive()
                if isinstance(decoded, Sound):
                    yield decoded


class RecordingCopies(CopyCheck[SuspectRecording]):
    feature = Fingerprint()
    suspect = SuspectRecording

    def suspects(self, number: int, stored: StoredFeature, index: Index) -> Iterable[int]:
        # Every copy holds the middle, and episodes share only their ends.
        times = stored.rows().times
        start = max(times[len(times) // 2] - PASSAGE_SECONDS / 2, 0)
        if not (passage := self.feature.recall(stored, start, start + PASSAGE_SECONDS)):
            return []
        query = Description(passage.values, passage.times - passage.times[0], term="audio")
        found = self.feature.find(query, index, MOST_SUSPECTS)
        return list(objects_of(found.segments[found.verified]).tolist())

    def compare(self, one: SuspectRecording, other: SuspectRecording) -> Flaws | None:
        # A score is played here in one plain voice, so two arrangements would sound the same.
        if one.is_score or other.is_score:
            return None
        heard = sorted(len(each.stored.rows().times) for each in (one, other))
        if 2 * heard[0] + 8 < heard[1] or is_silent(one.levels) or is_silent(other.levels):
            return None
        if flaws := sound_differences(one.levels, other.levels):
            channels = one.number("channels"), other.number("channels")
            if channels[0] != channels[1]:
                flaws[channels[0] > channels[1]].add("downmixed")
        return flaws

    def quality(self, suspect: SuspectRecording) -> float:
        """By bandwidth, then lossless before lossy, then by bit rate."""
        lossless = str(suspect.metadata.get("codec")).startswith(LOSSLESS)
        rate = suspect.number("size") / max(suspect.number("duration"), 1e-3)
        # A starved codec fills the top of its range with noise: about a hertz a byte is real.
        bandwidth = suspect.bandwidth if lossless else min(suspect.bandwidth, rate)
        return 10 * math.log2(bandwidth) + lossless + 0.3 * math.log2(rate)
