"""The short-time analysis that timbre, rhythm and MFCCs share: 64 frames a second up to 8 kHz."""

import os
from contextlib import suppress
from functools import cache

import numpy as np
import platformdirs

from suchlike.vectors import Array
from suchlike_audio.features.sound import RATE, Sound
from suchlike_audio.features.spectra import cosine_basis, spectrogram

MEL_RATE = 64
SHORT_WINDOW, SHORT_BINS = 512, 256
MEL_BANDS = 40
LOWEST_HERTZ, HIGHEST_HERTZ = 40, 7000
RANGE = 1e-7
"""Power this far below a window's loudest frame, 70 dB, is its floor."""
DCT = cosine_basis(MEL_BANDS)


def short_power(sound: Sound) -> Array:
    """(frames, SHORT_BINS)."""
    magnitudes = spectrogram(sound.samples, SHORT_WINDOW, RATE // MEL_RATE, SHORT_BINS)
    return np.square(magnitudes, out=magnitudes)


def mel_power(sound: Sound) -> Array:
    """(frames, MEL_BANDS)."""
    power: Array = sound.shared(short_power) @ mel_bank()
    return power


def window_of(frames: Array, start: float, seconds: float) -> Array:
    return frames[int(start * MEL_RATE) : int((start + seconds) * MEL_RATE) + 1]


def decibels(mel: Array) -> Array:
    levels: Array = 10 * np.log10(mel + RANGE * mel.sum(axis=1).max() + 1e-20)
    return levels


@cache
def mel_bank() -> Array:
    """librosa's bank as (SHORT_BINS, MEL_BANDS), each band a mean.

    librosa takes seconds to load, so the first indexing leaves the bank in the user's cache.
    """
    shape = f"{RATE}-{SHORT_WINDOW}-{MEL_BANDS}-{LOWEST_HERTZ}-{HIGHEST_HERTZ}"
    kept = platformdirs.user_cache_path("suchlike", appauthor=False) / f"mel-{shape}.npy"
    with suppress(OSError, ValueError, EOFError):
        return np.asarray(np.load(kept))
    from librosa.filters import mel

    bands = mel(
        sr=RATE,
        n_fft=SHORT_WINDOW,
        n_mels=MEL_BANDS,
        fmin=LOWEST_HERTZ,
        fmax=HIGHEST_HERTZ,
        htk=True,
        norm=1,
    )
    bank = np.ascontiguousarray(bands.T[:SHORT_BINS])
    with suppress(OSError):  # A cloud function has nowhere to keep it.
        kept.parent.mkdir(parents=True, exist_ok=True)
        np.save(unfinished := kept.with_suffix(f".{os.getpid()}.npy"), bank)
        unfinished.replace(kept)
    return bank
