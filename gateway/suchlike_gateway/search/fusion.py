"""Calibrated scores to one ranking. Pure: arrays in, arrays out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from suchlike.vectors import Array, Matches, absent, ascending, objects_of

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

    def shares(self) -> dict[str, float]:
        """Each feature's weight in the term."""
        shares = dict.fromkeys(self.feature_names, 0.0)
        for category, features in self.features.items():
            for name, weight in features.items():
                shares[name] += self.categories[category] * weight / sum(features.values())
        return shares

    @property
    def feature_names(self) -> set[str]:
        return {name for features in self.features.values() for name in features}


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
    contributions: dict[str, Array] = field(default_factory=dict)
    """Each category's part of the score."""
    then: list[Fused] = field(default_factory=list)
    """A sequence's later steps, entry for entry."""

    def take(self, rows: Array) -> Fused:
        columns = (self.segments, self.scores, self.at, self.verified)
        segments, scores, at, verified = (column[rows] for column in columns)
        categories, contributions = (
            {name: column[rows] for name, column in table.items()}
            for table in (self.categories, self.contributions)
        )
        return Fused(segments, scores, at, verified, categories, contributions)

    def credit(self, part: Fused, share: float) -> None:
        """Takes in the categories of a term or a step that makes up this share of the score."""
        for name, scores in part.categories.items():
            self.categories[name] = np.maximum(self.categories.get(name, 0), scores)
        for name, amounts in part.contributions.items():
            self.contributions[name] = self.contributions.get(name, 0) + share * amounts


@dataclass(frozen=True)
class SegmentScore:
    key: int
    score: float
    at: float
    then: Sequence[SegmentScore] = ()


@dataclass(frozen=True)
class ObjectScore:
    number: int
    segments: list[SegmentScore]
    """Best first."""
    verified: bool
    categories: dict[str, float]
    contributions: dict[str, float]


def fuse_component(terms: Sequence[ScoredTerm]) -> Fused:
    """AND: the weighted mean of the positive terms, lowered by the negative ones."""
    positive = [term for term in terms if term.weight > 0]
    keys = ascending(np.concatenate([np.empty(0, np.int64), *map(_candidates, positive)]))
    fused = Fused(keys, np.zeros(len(keys)), np.zeros(len(keys)), np.zeros(len(keys), bool))
    total, strongest = sum(term.weight for term in positive), np.full(len(keys), -1.0)
    for term in positive:
        scored = _fuse_term(term, keys)
        fused.scores += scored.scores * (term.weight / total)
        fused.verified |= scored.verified
        fused.at = np.where(scored.scores > strongest, scored.at, fused.at)
        strongest = np.maximum(strongest, scored.scores)
        fused.credit(scored, term.weight / total)
    for term in terms:
        if term.weight < 0:
            fused.scores *= (1 - _fuse_term(term, keys).scores) ** -term.weight
    fused.scores = fused.scores.clip(0, 1)
    fused.contributions = _scaled(fused.contributions, fused.scores)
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
        if number not in ranked and len(ranked) >= limit:
            continue
        part, row = parts[owners[entry]], rows[entry]
        if number not in ranked:
            categories, contributions = (
                {name: float(column[row]) for name, column in table.items()}
                for table in (part.categories, part.contributions)
            )
            verified = bool(part.verified[row])
            ranked[number] = ObjectScore(number, [], verified, categories, contributions)
        if len(found := ranked[number].segments) < segments_each:
            found.append(_segment(part, row))
    return list(ranked.values())


def best_by_category(term: ScoredTerm, limit: int) -> dict[str, dict[int, float]]:
    """Each category's own best segments, with their scores."""
    fused = _fuse_term(term, ascending(_candidates(term)))
    best = {}
    for name, scores in fused.categories.items():
        rows = np.argsort(-scores, kind="stable")[: min(limit, np.count_nonzero(scores))]
        best[name] = dict(zip(fused.segments[rows].tolist(), scores[rows].tolist(), strict=True))
    return best


def _segment(part: Fused, row: int) -> SegmentScore:
    later = [_segment(step, row) for step in part.then]
    return SegmentScore(
        int(part.segments[row]), float(part.scores[row]), float(part.at[row]), later
    )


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


@dataclass
class _Category:
    """One entry per segment."""

    score: Array
    similarity: Array
    weight: Array
    """0 where it only adds, or steps aside."""
    lift: Array
    certainty: Array
    """The score of its verifying feature, or -1."""
    at: Array
    say: Array
    """The moment comes from a verifying feature, or else from the one that counts most."""


def _fuse_category(
    term: ScoredTerm, name: str, features: dict[str, float], keys: Array
) -> _Category:
    names, weight = sorted(features), term.mix.categories[name]
    scores, at, verified = _aligned([term.matches[feature] for feature in names], keys)
    adds = np.array([feature in term.mix.adders for feature in names])[:, None]
    shares = ~adds * np.outer([features[feature] for feature in names], np.ones(len(keys)))
    for row, feature in enumerate(names):
        if lacking := term.lacking.get(feature):
            shares[row] *= absent(objects_of(keys), np.array(lacking))
    parts = scores * _divided(shares, shares.sum(0))
    say = np.where(verified, 1e9 * (1 + scores), weight * np.where(adds, scores, parts))
    return _Category(
        score=scores.max(0) if adds.all() else parts.sum(0),
        similarity=parts.sum(0),
        weight=weight * (shares.sum(0) > 0),
        lift=(scores * (adds & ~verified)).max(0),
        certainty=np.where(verified, scores, -1).max(0),
        at=_loudest(at, say),
        say=say.max(0),
    )


def _fuse_term(term: ScoredTerm, keys: Array) -> Fused:
    nothing = np.zeros(len(keys))
    found = {
        name: _fuse_category(term, name, features, keys)
        for name, features in sorted(_in_use(term).items())
    }
    if not found:
        return Fused(keys, nothing, nothing, nothing > 0)
    mean, weight, lift, certainty, at, say = (
        np.array([getattr(category, part) for category in found.values()])
        for part in ("similarity", "weight", "lift", "certainty", "at", "say")
    )
    means = mean * _divided(weight, weight.sum(0))
    parts = means + (1 - means.sum(0)) * lift * _divided(lift.max(0), lift.sum(0))
    similarity, verified = parts.sum(0), certainty.max(0) >= 0
    # Similarity helps to order verified objects. Within one, it must not outvote the verifier:
    # a tune's repeat can sound more typical than the place that was quoted.
    objects = np.unique(objects_of(keys), return_inverse=True)[1]
    of_object = np.zeros(len(keys))
    np.maximum.at(of_object, objects[verified], similarity[verified])
    likeness = (1 - TIE_BREAK) * of_object[objects] + TIE_BREAK * similarity
    within_band = (1 - SIMILARITY_IN_BAND) * certainty.max(0) + SIMILARITY_IN_BAND * likeness
    scores = np.where(
        verified, VERIFIED_BAND + (1 - VERIFIED_BAND) * within_band, VERIFIED_BAND * similarity
    ).clip(0, 1)
    credit = dict(zip(found, np.where(verified, certainty >= 0, parts), strict=True))
    categories = {name: category.score for name, category in found.items()}
    return Fused(keys, scores, _loudest(at, say), verified, categories, _scaled(credit, scores))


def _loudest(values: Array, say: Array) -> Array:
    """From each column, the value in the row with the most say."""
    return np.asarray(values[say.argmax(0), np.arange(values.shape[1])])


def _scaled(parts: Mapping[str, Any], wholes: Array) -> dict[str, Array]:
    """In proportion, so that they add up to the wholes."""
    factor = _divided(wholes, sum(parts.values(), np.zeros(len(wholes))))
    return {name: part * factor for name, part in parts.items()}


def _divided(parts: Array, wholes: Array) -> Array:
    return parts / np.where(wholes > 0, wholes, 1)


def _aligned(features: Sequence[Matches], keys: Array) -> tuple[Array, Array, Array]:
    """`scores`, `at` and `verified`: a row for each feature, a column for each sorted key."""
    shape = len(features), len(keys)
    scores, at, verified = np.zeros(shape), np.zeros(shape), np.zeros(shape, bool)
    for row, matches in enumerate(features):
        places = keys.searchsorted(matches.segments)
        there = places < keys.searchsorted(matches.segments, "right")
        here = row, places[there]
        scores[here], at[here] = matches.scores[there], matches.at[there]
        verified[here] = matches.verified[there]
    return scores, at, verified
