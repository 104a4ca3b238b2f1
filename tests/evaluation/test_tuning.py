from collections import Counter

import numpy as np
import pytest

from suchlike.api import Hit
from suchlike_gateway.evaluation.judge import Answer
from suchlike_gateway.evaluation.metrics import Ranking
from suchlike_gateway.evaluation.results import Evaluation, Tuning
from suchlike_gateway.evaluation.tuning import Example, fit, split

OBJECTS = [f"{number:02}" for number in range(40)]


def results(scores, verified=()):
    hits = [
        Hit(key, key, [], "image", "", [], {}, score, {}, {}, key in verified, [])
        for key, score in scores.items()
    ]
    return sorted(hits, key=lambda hit: -hit.score)


def examples(seed):
    """Two categories see the answer through noise, and the third is noise alone."""
    rng = np.random.default_rng(seed)
    for _ in range(40):
        relevant = rng.permutation(len(OBJECTS)) < 4
        columns = [signal * relevant + 0.5 * rng.random(len(OBJECTS)) for signal in (0.25, 0.25, 0)]
        hits = [results(dict(zip(OBJECTS, column, strict=True))) for column in columns]
        yield Example(hits, {OBJECTS[row]: 3 for row in np.flatnonzero(relevant)})


def test_fitted_weights_drop_noise_and_hold_on_other_queries():
    start = [1, 0, 1]
    weights = fit(list(examples(1)), start, limit=40)
    assert min(weights[:2]) > 3 * weights[2]
    before, after = (
        np.mean([example.average_precision(np.array(mix), 40) for example in examples(2)])
        for mix in (start, weights)
    )
    assert after > before + 0.2


def test_weights_that_cannot_be_bettered_are_kept():
    perfect = results({"a": 0.9, "b": 0.1})
    assert fit([Example([perfect, perfect], {"a": 3})], [0.3, 2.0], limit=10) == [0.3, 2.0]


def test_a_verified_result_leads_unless_its_category_is_off():
    similar, same = results({"a": 0.8, "b": 0.1}), results({"b": 0.95, "a": 0.1}, verified={"b"})
    example = Example([similar, same], {"b": 3})
    assert example.average_precision(np.array([10, 0.1]), 10) == 1
    assert example.average_precision(np.array([10, 0]), 10) == 1 / 2


def test_the_halves_share_no_query_and_divide_each_class():
    queries = [(label, number) for label in "abc" for number in range(4)]
    training, held_out = split(queries, [query[:1] for query in queries])
    assert sorted(training + held_out) == queries
    assert Counter(label for label, _ in training) == {"a": 2, "b": 2, "c": 2}


@pytest.mark.parametrize(("better", "worse", "doubtful"), [(6, 4, True), (9, 1, False)])
def test_a_gain_that_could_be_chance_is_called_so(better, worse, doubtful):
    first, second = Ranking.of("ab", {"a"}), Ranking.of("ab", {"b"})
    answers = [Answer(None, "image", each, []) for each in [first] * better + [second] * worse]
    tuning = Tuning(10, [second] * better + [first] * worse, {"image.edge": 1}, {"image.edge": 2})
    verdict, settings = Evaluation(answers, {}, {}, 10, tuning, [], []).advice(tuning)
    assert ("chance" in verdict) == doubtful
    assert settings == "[weights]\nimage.edge = 2"
