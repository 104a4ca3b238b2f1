"""Calibrated scores to one ranking. Pure: arrays in, arrays out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from suchlike.vectors import Array, Matches, objects_of

VERIFIED_BAND = 0.9
"""Similarity alone scores below this, and a verified match above."""
SIMILARITY_IN_BAND = 0.1
TIE_BREAK = 0.01


@dataclass(frozen=True)
class Mix:
    """How one medium scores one term."""

    categories: Mapping[str, float]
    features: Mapping[str, Mapping[str, float]]
    """Each category's features with their weights."""
    adders: frozenset[str] = frozenset()
    """Features that take no share of the mean similarity, and can only raise it."""
    verifiers: frozenset[str] = frozenset()
    """The adders that, asked alone, return only what they verified."""


@dataclass(frozen=True)
class ScoredTerm:
    weight: float
    mix: Mix
    matches: Mapping[str, Matches]
    """By feature. One that is absent has stepped aside."""
    lacking: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """The objects for which a feature steps aside, since it is not extracted for them yet."""


@dataclass
class Fused:
    """One entry per segment."""

    segments: Array
    scores: Array
    at: Array
    verified: Array
    categories: dict[str, Array] = field(default_factory=dict)


@dataclass(frozen=True)
class SegmentScore:
    key: int
    score: float
    at: float


@dataclass(frozen=True)
class ObjectScore:
    number: int
    segments: list[SegmentScore]
    """Best first."""
    verified: bool
    categories: dict[str, float]


def fuse_component(terms: Sequence[ScoredTerm]) -> Fused:
    """AND: the weighted mean of the positive terms, lowered by the negative ones."""
    positive = [term for term in terms if term.weight > 0]
    keys = np.unique(np.concatenate([np.empty(0, np.int64), *map(_candidates, positive)]))
    fused = Fused(keys, np.zeros(len(keys)), np.zeros(len(keys)), np.zeros(len(keys), bool))
    total, strongest = sum(term.weight for term in positive), np.full(len(keys), -1.0)
    for term in positive:
        scored = _fuse_term(term, keys)
        fused.scores += scored.scores * (term.weight / total)
        fused.verified |= scored.verified
        fused.at = np.where(scored.scores > strongest, scored.at, fused.at)
        strongest = np.maximum(strongest, scored.scores)
        for name, scores in scored.categories.items():
            fused.categories[name] = np.maximum(fused.categories.get(name, 0), scores)
    for term in terms:
        if term.weight < 0:
            fused.scores *= (1 - _fuse_term(term, keys).scores) ** -term.weight
    fused.scores = fused.scores.clip(0, 1)
    return fused


def rank(parts: Sequence[Fused], limit: int, segments_each: int, floor: float) -> list[ObjectScore]:
    """OR: a segment scores as its best component, and an object as its best segment."""
    if not parts:
        return []
    keys, scores, at = (
        np.concatenate([getattr(part, column) for part in parts])
        for column in ("segments", "scores", "at")
    )
    owners = np.repeat(np.arange(len(parts)), [len(part.segments) for part in parts])
    rows = np.concatenate([np.arange(len(part.segments)) for part in parts])
    order = np.lexsort((at, keys, -scores))
    order = order[np.sort(np.unique(keys[order], return_index=True)[1])]
    order = order[scores[order] >= floor]
    ranked: dict[int, ObjectScore] = {}
    for entry, number in zip(order.tolist(), objects_of(keys[order]).tolist(), strict=True):
        if number not in ranked and len(ranked) < limit:
            part, row = parts[owners[entry]], rows[entry]
            categories = {name: float(column[row]) for name, column in part.categories.items()}
            ranked[number] = ObjectScore(number, [], bool(part.verified[row]), categories)
        if number in ranked and len(found := ranked[number].segments) < segments_each:
            found.append(SegmentScore(int(keys[entry]), float(scores[entry]), float(at[entry])))
    return list(ranked.values())


def _in_use(term: ScoredTerm) -> dict[str, dict[str, float]]:
    categories = {
        category: {
            name: weight
            for name, weight in term.mix.features[category].items()
            if weight > 0 and name in term.matches
        }
        for category, weight in term.mix.categories.items()
        if weight > 0
    }
    return {category: features for category, features in categories.items() if features}


def _candidates(term: ScoredTerm) -> Array:
    found = [np.empty(0, np.int64)]
    names = {name for features in _in_use(term).values() for name in features}
    for name in names:
        matches = term.matches[name]
        if names <= term.mix.verifiers:
            found.append(matches.segments[matches.verified])
        elif name in term.mix.adders:
            found.append(matches.segments[matches.verified | (matches.scores > 0)])
        else:
            found.append(matches.segments)
    return np.concatenate(found)


def _fuse_term(term: ScoredTerm, keys: Array) -> Fused:
    similarity, total = np.zeros(len(keys)), np.zeros(len(keys))
    certainty, lift = np.full(len(keys), -1.0), np.zeros(len(keys))
    at, strongest = np.zeros(len(keys)), np.full(len(keys), -1.0)
    categories = {}
    for category, features in sorted(_in_use(term).items()):
        weight = term.mix.categories[category]
        similar = {
            name: share * ~np.isin(objects_of(keys), term.lacking.get(name, ()))
            for name, share in features.items()
            if name not in term.mix.adders
        }
        shares = sum(similar.values(), np.zeros(len(keys)))
        mean, best = np.zeros(len(keys)), np.zeros(len(keys))
        for name in sorted(features):
            column = _aligned(term.matches[name], keys)
            share = _divided(similar[name], shares) if name in similar else 0
            mean += share * column.scores
            best = np.maximum(best, column.scores)
            if name not in similar:
                lift = np.maximum(lift, np.where(column.verified, 0, column.scores))
            certainty = np.maximum(certainty, np.where(column.verified, column.scores, -1))
            # The moment comes from a verifying feature, or else from the one that counts most.
            say = np.where(
                column.verified, 1e9 * (1 + column.scores), weight * share * column.scores
            )
            at, strongest = np.where(say > strongest, column.at, at), np.maximum(say, strongest)
        categories[category] = mean if similar else best
        similarity, total = similarity + weight * mean, total + weight * (shares > 0)
    similarity = _divided(similarity, total)
    similarity += (1 - similarity) * lift
    verified = certainty >= 0
    # Similarity helps to order verified objects. Within one, it must not outvote the verifier:
    # a tune's repeat can sound more typical than the place that was quoted.
    objects = np.unique(objects_of(keys), return_inverse=True)[1]
    of_object = np.zeros(len(keys))
    np.maximum.at(of_object, objects[verified], similarity[verified])
    likeness = (1 - TIE_BREAK) * of_object[objects] + TIE_BREAK * similarity
    within_band = (1 - SIMILARITY_IN_BAND) * certainty + SIMILARITY_IN_BAND * likeness
    scores = np.where(
        verified, VERIFIED_BAND + (1 - VERIFIED_BAND) * within_band, VERIFIED_BAND * similarity
    )
    return Fused(keys, scores.clip(0, 1), at, verified, categories)


def _divided(parts: Array, wholes: Array) -> Array:
    return parts / np.where(wholes > 0, wholes, 1)


def _aligned(matches: Matches, keys: Array) -> Matches:
    """The matches in the order of the sorted `keys`, with zeros where there is none."""
    aligned = Matches(keys, np.zeros(len(keys)), np.zeros(len(keys)), np.zeros(len(keys), bool))
    _, here, there = np.intersect1d(keys, matches.segments, True, return_indices=True)
    aligned.scores[here], aligned.at[here] = matches.scores[there], matches.at[there]
    aligned.verified[here] = matches.verified[there]
    return aligned
