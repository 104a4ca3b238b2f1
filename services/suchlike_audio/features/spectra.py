"""Short-time spectra, and the filter banks that pool them.

Without SciPy, whose import would add 0.2 s to the first search by a clip.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from suchlike.vectors import Array

FRAMES_AT_ONCE = 64
"""Few enough to stay in the processor's cache."""


def spectrogram(samples: Array, window: int, hop: int, bins: int) -> Array:
    """(frames, bins) magnitudes, at which a full-scale sine reads 1.

    Frame `i` is centred on sample `i * hop`, under a Hann window.
    """
    taper = (np.hanning(window + 1)[:-1] * 4).astype(np.float32)
    magnitudes = np.empty((len(samples) // hop + 1, bins), np.float32)
    for first in range(0, len(magnitudes), FRAMES_AT_ONCE):
        part = magnitudes[first : first + FRAMES_AT_ONCE]
        start = first * hop - window // 2
        piece = _padded(samples, start, start + (len(part) - 1) * hop + window)
        frames = sliding_window_view(piece, window)[::hop] * taper
        # Without a `norm`, NumPy leaves float32 and takes seven times as long.
        np.abs(np.fft.rfft(frames, norm="forward")[:, :bins], out=part)
    return magnitudes


def _padded(samples: Array, start: int, stop: int) -> Array:
    piece = samples[max(start, 0) : stop]
    if len(piece) == stop - start:
        return piece
    return np.pad(piece, (max(-start, 0), max(stop - len(samples), 0)))


def triangular_bank(edges: Array, bins: int) -> Array:
    """(bins, len(edges) - 2) weights that average a spectrum around each inner edge.

    `edges` are in bins. A band narrower than a bin interpolates between the two nearest.
    """
    centres = edges[1:-1]
    offsets = np.arange(bins)[:, None] - centres
    reach = np.where(offsets < 0, centres - edges[:-2], edges[2:] - centres).clip(1)
    weights = (1 - np.abs(offsets) / reach).clip(0)
    bank: Array = (weights / weights.sum(axis=0)).astype(np.float32)
    return bank


def moving_mean(rows: Array, length: int) -> Array:
    """The centred mean of `length` rows, with the ends mirrored."""
    margins = [(length // 2, (length - 1) // 2), *[(0, 0)] * (rows.ndim - 1)]
    padded = np.pad(rows, margins, "symmetric")
    changes = padded.astype(float)
    changes[length:] -= padded[:-length]
    sums = changes.cumsum(axis=0, out=changes)[length - 1 :]
    mean: Array = np.divide(sums, length, out=np.empty_like(rows))
    return mean


def unit(rows: Array) -> Array:
    """Each row at length 1. A row of zeros stays one."""
    lengths = np.sqrt(np.einsum("...i,...i", rows, rows))[..., None]
    scaled: Array = rows / np.maximum(lengths, 1e-12)
    return scaled


def cosine_basis(size: int) -> Array:
    """The orthonormal DCT-II, as a matrix that rows are multiplied by."""
    basis = np.cos(np.pi / size * np.outer(np.arange(size) + 0.5, np.arange(size)))
    return unit(basis.T).T.astype(np.float32)


def as_bytes(rows: Array) -> Array:
    """Rows at length 1 as uint8, whose Euclidean distances then order them as cosines do."""
    scale = 25 * rows.shape[-1] ** 0.5  # Five standard deviations fit.
    quantised: Array = (unit(rows) * scale + 128.5).clip(0, 255).astype(np.uint8)
    return quantised
