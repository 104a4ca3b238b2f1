"""Where the spectral peaks lie, in a form that noise, a room and a small speaker leave intact.

A frame's spectrum is pooled into 216 bands, 36 an octave from 55 Hz, so that a change of pitch
is a shift. Of its logarithm only what stands above the 19 bands around is kept, which removes
level and colouring. The DCT of that, without its coarsest and finest terms, is the frame's 96
numbers. Part of their running mean is subtracted, because a held chord tells little apart.
"""

from functools import cache

import numpy as np

from suchlike.vectors import Array
from suchlike_audio.features.sound import BIN_HERTZ, BINS
from suchlike_audio.features.spectra import cosine_basis, moving_mean, triangular_bank, unit

BANDS = 216
BANDS_PER_OCTAVE = 36
LOWEST_HERTZ = 55
SURROUNDINGS = 19
FLOOR = 1e-5
COARSEST, SIZE = 8, 96
MEAN_SECONDS, MEAN_SHARE = 2, 0.6

NOISE_CONTRAST = 0.26
"""The root mean square of the cepstra of noise. Clean music has two to three times that."""

_SHIFTS = np.array([0, 2, 4, 6], np.uint8)


def peak_cepstra(spectrum: Array, frame_rate: int) -> Array:
    """(frames, BINS) magnitudes to (frames, SIZE)."""
    bank, contrast, transform = _matrices()
    peaks = np.maximum(np.log(spectrum @ bank + FLOOR) @ contrast, 0)
    cepstra: Array = peaks @ transform
    cepstra -= MEAN_SHARE * moving_mean(cepstra, MEAN_SECONDS * frame_rate + 1)
    return cepstra


@cache
def lowering(bands: int) -> Array:
    """The (SIZE, SIZE) matrix that lowers the pitch of cepstra by a number of bands."""
    matrix: Array = _basis().T @ np.eye(BANDS, k=-bands, dtype=np.float32) @ _basis()
    return matrix


def pack(cepstra: Array) -> Array:
    """Two bits for each number, in steps of its frame's root mean square."""
    codes = (unit(cepstra) * SIZE**0.5 + 2).clip(0, 3).astype(np.uint8).reshape(-1, 4, SIZE // 4)
    packed: Array = codes[:, 0] | codes[:, 1] << 2 | codes[:, 2] << 4 | codes[:, 3] << 6
    return packed


def unpack(packed: Array) -> Array:
    codes = (packed.reshape(-1, 1, SIZE // 4) >> _SHIFTS[:, None] & 3).reshape(-1, SIZE)
    levels = codes.astype(np.float32)
    # Taking each frame's own mean away turns a silent frame back into zeros.
    cepstra: Array = levels - levels.mean(axis=1, keepdims=True)
    return cepstra


@cache
def _basis() -> Array:
    return cosine_basis(BANDS)[:, COARSEST : COARSEST + SIZE]


@cache
def _matrices() -> tuple[Array, Array, Array]:
    edges = LOWEST_HERTZ * 2 ** (np.arange(-1, BANDS + 1) / BANDS_PER_OCTAVE)
    identity = np.eye(BANDS, dtype=np.float32)
    contrast = identity - moving_mean(identity, SURROUNDINGS).T
    return triangular_bank(edges / BIN_HERTZ, BINS), contrast, contrast @ _basis()
