"""Shingles of harmonic pitch class profiles (thesis 5.3.2).

Finer than CENS, so it follows single notes. A shingle is 12 steps of half a second: 144 bytes. The
thesis's 30 steps of 0.1 s would need a row every 0.1 s, and the same tempo to within 3%.
"""

from suchlike.vectors import Array
from suchlike_audio.features.harmony import Harmony
from suchlike_audio.features.pitch_classes import ALL, Band, centred, profiles, semitones
from suchlike_audio.features.sound import Sound
from suchlike_audio.features.spectra import moving_mean


class Hpcp(Harmony):
    steps, step_seconds, hop_seconds = 12, 0.5, 3.0
    tempi = (0.8, 1.0, 1.25)

    def __init__(self, name: str = "hpcp", band: Band = ALL) -> None:
        super().__init__()
        self.name, self.band = name, band

    def frames(self, sound: Sound) -> Array:
        chroma = centred(semitones(profiles(sound, self.band)))
        return centred(moving_mean(chroma, 3)[::2])[:, None]
