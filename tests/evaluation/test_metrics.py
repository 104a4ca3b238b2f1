"""Each expected value is worked out from the metric's definition, with the sum written out."""

from math import log2

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013

from suchlike_gateway.evaluation.metrics import Ranking, summarise

# Relevant results at ranks 2, 3 and 6. A fourth relevant item, d, is never returned.
SOME = Ranking.of("xabyzcw", set("abcd"))
GRADED = Ranking.of("cxab", {"a": 3, "b": 2, "c": 1, "d": 3, "x": 0})


def test_precision_is_of_the_results_and_recall_of_the_relevant():
    assert [SOME.precision(k) for k in (1, 3, 10)] == [0, 2 / 3, 3 / 10]
    assert [SOME.recall(k) for k in (1, 3, 10)] == [0, 2 / 4, 3 / 4]
    assert [SOME.success(k) for k in (1, 2)] == [0, 1]


def test_reciprocal_rank():
    assert SOME.reciprocal_rank() == 1 / 2


def test_average_precision_counts_what_was_missed():
    assert SOME.average_precision() == approx((1 / 2 + 2 / 3 + 3 / 6 + 0) / 4)


def test_ndcg_takes_its_ideal_from_all_judged_items():
    found = 1 / 1 + 0 + 3 / 2 + 2 / log2(5)
    ideal = 3 / 1 + 3 / log2(3) + 2 / 2 + 1 / log2(5)
    assert GRADED.ndcg() == approx(found / ideal)
    assert GRADED.ndcg(2) == approx(1 / (3 + 3 / log2(3)))


def test_grades_below_two_are_misses_to_the_other_metrics():
    assert GRADED.reciprocal_rank() == 1 / 3
    assert GRADED.average_precision() == approx((1 / 3 + 2 / 4) / 3)


def test_tiers():
    assert (SOME.tier(1), SOME.tier(2)) == (2 / 4, 3 / 4)


def test_e_measure_looks_at_32_results():
    ranking = Ranking.of(range(1, 41), {1, 32, 33})
    precision, recall = 2 / 32, 2 / 3
    assert ranking.e_measure() == approx(2 / (1 / precision + 1 / recall))


def test_princeton_dcg():
    assert SOME.dcg() == approx((1 + 1 / log2(3) + 1 / log2(6)) / (1 + 1 + 1 / log2(3) + 1 / 2))


def test_curve_is_interpolated_and_ends_at_zero_after_a_miss():
    assert SOME.curve().tolist() == approx([2 / 3] * 11 + [1 / 2] * 5 + [0] * 5)


def test_summary_is_the_mean_over_queries():
    summary = summarise([SOME, Ranking.of("a", {"a"}), Ranking.of("", {"a"})])
    assert summary["mrr"] == approx((1 / 2 + 1 + 0) / 3)
    assert summary["map"] == approx((5 / 12 + 1 + 0) / 3)
    assert summary["nearest_neighbour"] == approx(1 / 3)
    assert summary["first_tier"] == approx((1 / 2 + 1 + 0) / 3)


def test_a_repeated_result_counts_once():
    assert Ranking.of("aab", {"a", "c"}).recall(3) == 1 / 2


def test_a_query_needs_a_relevant_item():
    with pytest.raises(ValueError, match="relevant"):
        Ranking.of("a", {"a": 1})


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.integers(0, 3), max_size=40), st.data())
def test_no_order_beats_the_ideal_one(others, data):
    known = [3, *others]
    found = data.draw(st.permutations(known))[: data.draw(st.integers(0, len(known)))]
    best = Ranking(sorted(known, reverse=True), known).metrics()
    assert [best[name] for name in ("map", "mrr", "ndcg", "first_tier", "dcg")] == approx([1] * 5)
    for name, value in Ranking(found, known).metrics().items():
        assert 0 <= value <= best[name] + 1e-9
