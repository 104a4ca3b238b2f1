from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from suchlike.messages.duplicates import LOSSES
from suchlike_gateway.duplicates.grouping import Copies

FLAWS = st.frozensets(st.sampled_from(["smaller", "softer", "cropped", "captioned"]), max_size=2)
PAIRS = st.sampled_from(list(combinations(range(1, 8), 2)))


def copies_of(verdicts, quality=None):
    """From each pair to the flaws of its first and of its second."""
    copies = Copies(quality=quality or dict.fromkeys(range(1, 8), 0.0))
    for (one, other), (ours, theirs) in verdicts.items():
        copies.flaws.setdefault(one, {})[other] = frozenset(theirs)
        copies.flaws.setdefault(other, {})[one] = frozenset(ours)
    return copies


@given(st.dictionaries(PAIRS, st.tuples(FLAWS, FLAWS)))
def test_keeping_only_the_first_of_each_group_loses_nothing(verdicts):
    copies = copies_of(verdicts)
    groups = copies.groups()
    listed = [number for group in groups for number in group]
    assert len(listed) == len(set(listed))
    for keeper, *others in groups:
        assert others
        assert not any(copies.flaws[other][keeper] & LOSSES for other in others)
    assert groups == copies_of(dict(reversed(verdicts.items()))).groups()


def test_a_chain_of_near_copies_is_no_group_until_its_ends_are_compared():
    chain = {(1, 2): ((), ()), (2, 3): ((), ())}
    assert copies_of(chain).groups() == [[1, 2]]
    assert list(copies_of(chain).questions([1, 2])) == [(1, 3)]
    assert copies_of(chain | {(1, 3): ((), ())}).groups() == [[1, 2, 3]]


def test_flaws_count_before_quality():
    verdicts = {(1, 2): (["enlarged"], ()), (2, 3): ((), ()), (1, 3): (["enlarged"], ())}
    assert copies_of(verdicts, {1: 9, 2: 1, 3: 2}).groups() == [[3, 2, 1]]


def test_two_that_each_lack_something_are_not_grouped():
    assert copies_of({(1, 2): (["tiny"], ["grey"])}).groups() == []
