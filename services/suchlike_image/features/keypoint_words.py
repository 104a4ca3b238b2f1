"""Keypoint descriptors to short codes, and those to words of an inverted index.

A code is a descriptor's leading principal components. A word is the code's nearest centre in each
of three subspaces (an inverted multi-index: Babenko and Lempitsky, 2012). That makes 2^24 words
from a tiny codebook, so few pictures share any one. A query also asks for the words next door.
"""

from collections.abc import Iterable
from itertools import product

import numpy as np

from suchlike.clusters import k_means, squared_distances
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
    return np.asarray(PLACES @ _distances(codes).argmin(axis=2))


def probes(codes: Array) -> Array:
    """Rows of a word and its weight: the likeliest words of these keypoints in a copy."""
    distances = _distances(codes)
    nearest = np.argpartition(distances, NEXT_DOOR, axis=2)[..., :NEXT_DOOR]
    distances = np.take_along_axis(distances, nearest, axis=2)
    choices = np.array(list(product(range(NEXT_DOOR), repeat=PARTS))).T
    costs = np.sum([distances[part][:, choices[part]] for part in range(PARTS)], axis=0)
    near = np.sum([nearest[part][:, choices[part]] * PLACES[part] for part in range(PARTS)], axis=0)
    best = np.argsort(costs, axis=1)[:, :PROBES]
    costs, near = (np.take_along_axis(table, best, axis=1) for table in (costs, near))
    weights = np.exp((costs[:, :1] - costs) / SOFTNESS)
    # A repeated pattern counts once.
    order = np.argsort(-weights, axis=None, kind="stable")
    distinct, first = np.unique(near.ravel()[order], return_index=True)
    return np.stack([distinct, weights.ravel()[order][first]], axis=1).astype(np.float32)


def _parts(codes: Array) -> list[Array]:
    """Dealt out in turn, so that each subspace gets a like share of the variance."""
    return [codes[:, part : PARTS * PART_SIZE : PARTS].astype(np.float32) for part in range(PARTS)]


def _distances(codes: Array) -> Array:
    """Parts x codes x centres."""
    pairs = zip(_parts(codes), shipped("keypoint_words")["centres"], strict=True)
    return np.array([squared_distances(part, centres) for part, centres in pairs])
