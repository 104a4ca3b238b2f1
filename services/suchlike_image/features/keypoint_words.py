"""Keypoint descriptors to short codes, and those to words of an inverted index.

A code is a descriptor's leading principal components. A word is the code's nearest centre in each
of three subspaces (an inverted multi-index: Babenko and Lempitsky, 2012). That makes 2^24 words
from a tiny codebook, so few pictures share any one. A query also asks for the words next door.
"""

import math
from collections.abc import Iterable
from itertools import product

import numpy as np

from suchlike.clusters import closeness, k_means
from suchlike.vectors import Array
from suchlike_image.features.codebooks import shipped
from suchlike_image.features.keypoints import keypoints, mirrored_descriptors
from suchlike_image.features.picture import Picture

CODE_SIZE = 48
CODE_SCALE = 200
PARTS, PART_SIZE, CENTRES = 3, 10, 256
PLACES = CENTRES ** np.arange(PARTS)
NEXT_DOOR = 4
PROBES = 8
CHOICES = np.array(
    [
        ranks
        for ranks in product(range(NEXT_DOOR), repeat=PARTS)
        if math.prod(rank + 1 for rank in ranks) <= PROBES
    ]
).T
"""The ranks of the centres that a word can have, if it is among the `PROBES` nearest."""
# Of the squared distance to a word, over which the chance that a copy has it falls by e.
SOFTNESS = 0.03 * CODE_SCALE**2


def train_vocabulary(pictures: Iterable[Picture]) -> dict[str, Array]:
    descriptors = np.concatenate([keypoints(picture).descriptors for picture in pictures])
    # With their mirror images among the examples, mirroring only changes the signs of a code.
    descriptors = np.concatenate([descriptors, mirrored_descriptors(descriptors)])
    mean = descriptors.mean(axis=0)
    variances, axes = np.linalg.eigh(np.cov(descriptors.T))
    variances, axes = variances[::-1][:CODE_SIZE], axes.T[::-1][:CODE_SIZE]
    # Evened out part of the way, or the first few components would decide everything.
    gains = (variances / variances.mean()) ** -0.2
    projection = (axes.T * gains * CODE_SCALE).astype(np.float32)
    parts = _parts((descriptors - mean) @ projection)
    return {
        "mean": mean,
        "projection": projection,
        "mirror": np.sign((axes * mirrored_descriptors(axes)).sum(axis=1)),
        "centres": np.array([k_means(part, CENTRES) for part in parts]),
    }


def encode(descriptors: Array) -> Array:
    """Rows of `CODE_SIZE`, int8."""
    book = shipped("keypoint_words")
    codes = np.rint((descriptors - book["mean"]) @ book["projection"])
    return np.asarray(codes.clip(-127, 127), np.int8)


def mirrored_codes(codes: Array) -> Array:
    return np.asarray(codes * shipped("keypoint_words")["mirror"], codes.dtype)


def words(codes: Array) -> Array:
    return np.asarray(PLACES @ _closeness(codes).argmax(axis=2))


def probes(codes: Array, each: int = PROBES) -> Array:
    """Rows of a word and its weight: the likeliest words of these keypoints in a copy."""
    nearest, distances = _next_door(codes)
    costs = np.sum([distances[part][:, CHOICES[part]] for part in range(PARTS)], axis=0)
    near = np.sum([nearest[part][:, CHOICES[part]] * PLACES[part] for part in range(PARTS)], axis=0)
    best = np.argsort(costs, axis=1)[:, :each]
    costs, near = (np.take_along_axis(table, best, axis=1) for table in (costs, near))
    weights = np.exp((costs[:, :1] - costs) / SOFTNESS)
    # A repeated pattern counts once.
    distinct, inverse = np.unique(near.ravel(), return_inverse=True)
    np.maximum.at(greatest := np.zeros(len(distinct), np.float32), inverse, weights.ravel())
    return np.stack([distinct, greatest], axis=1).astype(np.float32)


def _next_door(codes: Array) -> tuple[Array, Array]:
    """Parts x codes x `NEXT_DOOR`: the nearest centres, and squared distances less a constant."""
    close = _closeness(codes).reshape(-1, CENTRES)
    rows, nearest, distances = np.arange(len(close)), [], []
    for _ in range(NEXT_DOOR):  # `argpartition` takes ten times as long.
        nearest.append(best := close.argmax(axis=1))
        distances.append(-2 * close[rows, best])
        close[rows, best] = -np.inf
    shape = PARTS, len(codes), NEXT_DOOR
    return np.transpose(nearest).reshape(shape), np.transpose(distances).reshape(shape)


def _parts(codes: Array) -> list[Array]:
    """Dealt out in turn, so that each subspace gets a like share of the variance."""
    return [codes[:, part : PARTS * PART_SIZE : PARTS].astype(np.float32) for part in range(PARTS)]


def _closeness(codes: Array) -> Array:
    """Parts x codes x centres."""
    pairs = zip(_parts(codes), shipped("keypoint_words")["centres"], strict=True)
    return np.array([closeness(part, centres) for part, centres in pairs])
