from dataclasses import replace
from itertools import combinations

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from suchlike.vectors import Matches, segment_keys
from suchlike_gateway.search.fusion import (
    VERIFIED_BAND,
    Fused,
    Mix,
    ScoredTerm,
    fuse_component,
    rank,
)
from suchlike_gateway.search.sequences import StepScores, chain

FEATURES = {"colour": {"mean": 3, "grid": 1}, "edge": {"edge": 1}, "copy": {"copy": 1}}
COPY = frozenset(["copy"])
ALL = {"colour": 1, "edge": 3, "copy": 1}


def term(weight=1, categories=ALL, **matches):
    return ScoredTerm(weight, Mix(categories, FEATURES, COPY, COPY), matches)


def found(*scores, verified=False, at=0):
    """One segment each of the objects 1, 2 and so on."""
    return Matches.of(segment_keys(np.arange(1, len(scores) + 1), 0), scores, at, verified)


def scores(*terms):
    return fuse_component(terms).scores


def test_features_and_categories_are_weighted_means():
    fused = fuse_component([term(mean=found(1), grid=found(0), edge=found(0.25))])
    assert fused.categories == {"colour": [0.75], "edge": [0.25]}
    assert fused.scores == pytest.approx([0.9 * (0.75 + 3 * 0.25) / 4])


def test_a_category_that_stepped_aside_takes_no_share():
    assert scores(term(edge=found(0.5))) == pytest.approx([0.45])


def test_a_term_that_the_medium_cannot_answer_scores_nothing():
    assert scores(term(edge=found(1)), term(weight=2, categories={})) == pytest.approx([0.3])


def test_a_negative_term_multiplies():
    assert scores(term(edge=found(1)), term(-2, edge=found(5 / 9))) == pytest.approx([0.9 / 4])


def test_verification_beats_any_similarity_and_gives_the_moment():
    copy = found(0.1, 0, verified=[True, False], at=7)
    fused = fuse_component([term(edge=found(0.01, 1, at=3), copy=copy)])
    assert fused.scores[0] > VERIFIED_BAND >= fused.scores[1]
    assert (fused.verified.tolist(), fused.at.tolist()) == ([True, False], [7, 3])


def test_the_verifier_chooses_the_place_within_an_object():
    keys = segment_keys(1, [0, 1])
    copy, edge = Matches.of(keys, [0.73, 0.7], verified=True), Matches.of(keys, [0.1, 0.9])
    quoted, repeat = scores(term(edge=edge, copy=copy))
    assert quoted > repeat


def test_a_partial_match_lifts_but_is_not_returned_alone():
    copy = found(0.5, 1, verified=[False, True])
    assert scores(term(edge=found(0.5, 0), copy=copy))[0] == pytest.approx(0.9 * 0.75)
    assert fuse_component([term(categories={"copy": 1}, copy=copy)]).verified.tolist() == [True]


def test_a_strong_partial_match_gives_the_moment():
    fused = fuse_component([term(edge=found(0.1, 0.5, at=3), copy=found(0.8, 0.1, at=7))])
    assert fused.at.tolist() == [7, 3]


def test_components_and_segments_combine_by_maximum():
    keys = segment_keys([1, 1, 2], [0, 1, 0])
    parts = [
        fuse_component([term(edge=Matches.of(keys, values))])
        for values in ([0.1, 0.6, 0.5], [0.3, 0.2, 0.8])
    ]
    ranked = rank(parts, limit=5, segments_each=5, floor=0.3)
    assert [(one.number, [s.key for s in one.segments]) for one in ranked] == [
        (2, [keys[2]]),
        (1, [keys[1]]),
    ]
    assert [one.segments[0].score for one in ranked] == pytest.approx([0.72, 0.54])


entries = st.tuples(st.integers(1, 4), st.floats(0, 1, width=32), st.just(0), st.booleans())
matches = st.lists(entries, min_size=1).map(lambda rows: Matches.of(*zip(*rows, strict=True)))
terms = st.builds(
    lambda weight, categories, found: term(weight, categories, **found),
    st.sampled_from([-3, -0.5, 0.01, 1, 40]),
    st.dictionaries(st.sampled_from(list(ALL)), st.sampled_from([0, 0.5, 2])),
    st.dictionaries(st.sampled_from(["mean", "grid", "edge", "copy"]), matches),
)


@given(st.lists(terms, max_size=4), st.randoms())
def test_scores_are_fractions_in_any_order(some, random):
    fused = scores(*some)
    assert np.all((fused >= 0) & (fused <= 1))
    assert scores(*random.sample(some, len(some))) == pytest.approx(fused)


@given(st.lists(terms, min_size=1, max_size=3))
def test_contributions_add_up_to_the_score(some):
    fused = fuse_component(some)
    assert sum(fused.contributions.values(), 0 * fused.scores) == pytest.approx(fused.scores)


def reversed_matches(matches):
    return Matches(*(column[::-1] for column in msgspec.structs.astuple(matches)))


@given(st.lists(terms, max_size=3), st.randoms())
def test_the_order_of_arrival_does_not_matter(some, random):
    def ranking(arrived):
        ranked = rank([fuse_component([one]) for one in arrived], 3, 3, 0)
        return [(one.number, [(s.key, s.score) for s in one.segments]) for one in ranked]

    turned = [
        replace(one, matches={n: reversed_matches(m) for n, m in reversed(one.matches.items())})
        for one in random.sample(some, len(some))
    ]
    assert ranking(turned) == ranking(some)


@given(
    st.lists(st.lists(st.floats(0, 1), min_size=5, max_size=5), min_size=2, max_size=3),
    st.integers(0, 2),
)
def test_a_sequence_finds_the_best_of_all_chains(steps, within):
    keys = segment_keys(1, np.arange(5))
    spans = {key: (start, start + 1) for start, key in enumerate(keys.tolist())}
    scored = [Fused(keys, np.array(step), np.arange(5), np.zeros(5, bool)) for step in steps]
    chains = [
        np.mean([step[place] for step, place in zip(steps, places, strict=True)])
        for places in combinations(range(5), len(steps))
        if max(np.diff(places)) - 1 <= within
    ]
    found = chain([StepScores(fused, within, 0) for fused in scored], spans)
    assert found.scores.max() == pytest.approx(max(chains))


@given(terms, terms)
def test_a_weight_of_zero_equals_absence(kept, other):
    assert scores(kept, ScoredTerm(0, other.mix, other.matches)).tolist() == scores(kept).tolist()
    positive = {name: weight for name, weight in kept.mix.categories.items() if weight}
    assert scores(term(kept.weight, positive, **kept.matches)).tolist() == scores(kept).tolist()
