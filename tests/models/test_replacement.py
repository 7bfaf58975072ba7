"""Which of the hosts that went count as replaced."""

from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from models.history.replacement import Batch, Part, replacements

GPU, NEW_POOL, BOBS = (
    Part("prod", "pool/gpu", "ann"),
    Part("prod", "pool/gpu-2", "ann"),
    Part("prod", "pool/gpu", "bob"),
)
ELSEWHERE = Part("other", "pool/gpu", "ann")


def listing(number):
    return datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=number)


def outcome(gone, new, staying=()):
    """Takes (part, software, hosts, listing). Gives how many of each batch that went are replaced, and its heirs."""
    went = [Batch(n, *each[:3], listing(0), listing(each[3])) for n, each in enumerate(gone)]
    came = [Batch(100 + n, *each[:3], listing(each[3])) for n, each in enumerate(new)]
    sizes = Counter()
    for part, _, hosts, *_ in (*new, *staying):
        sizes[part] += hosts
    found = replacements(went + came, sizes)
    return [(found.paired[each.number], found.heirs.get(each.number, [])) for each in went]


@pytest.mark.parametrize(("came", "replaced"), [(0, 0), (7, 0), (8, 10), (10, 10), (30, 10)])
def test_about_as_many_new_hosts_replace_those_that_went(came, replaced):
    assert outcome([(GPU, "old", 10, 5)], [(GPU, "new", came, 5)], [(GPU, "x", 1)]) == [(replaced, [])]


@pytest.mark.parametrize(("came_with", "replaced"), [(0, 0), (1, 10), (9, 10)])
def test_they_may_come_before_or_after_but_not_with_those_that_went(came_with, replaced):
    assert outcome([(GPU, "old", 10, 5)], [(GPU, "new", 10, came_with)]) == [(replaced, [])]


def test_the_turnover_of_patched_hosts_does_not_replace_exposed_ones_that_are_cut_off():
    assert outcome([(GPU, "old", 20, 5), (GPU, "new", 80, 5)], [(GPU, "new", 80, 5)]) == [(0, []), (80, [])]


def test_an_earlier_scale_down_does_not_spoil_a_roll():
    assert outcome([(GPU, "old", 3, 2), (GPU, "old", 7, 5)], [(GPU, "new", 7, 5)]) == [(0, []), (7, [])]


@pytest.mark.parametrize("heir", [NEW_POOL, BOBS])
def test_a_new_pool_or_owner_replaces_one_that_is_gone(heir):
    assert outcome([(GPU, "old", 10, 5)], [(heir, "new", 10, 5)]) == [(10, [heir])]


def test_a_pool_s_new_hosts_replace_its_own_before_another_pool_s():
    rolled, renamed = Part("prod", "pool/a", "ann"), Part("prod", "pool/z", "ann")
    new = [(rolled, "new", 3, 5), (NEW_POOL, "new", 3, 5)]
    assert outcome([(rolled, "old", 3, 5), (renamed, "old", 3, 5)], new) == [(3, []), (3, [NEW_POOL])]


def test_another_owner_s_growth_replaces_nothing():
    assert outcome([(GPU, "old", 10, 5)], [(BOBS, "new", 10, 5)], [(BOBS, "new", 4)]) == [(0, [])]


@pytest.mark.parametrize(("part", "staying"), [(ELSEWHERE, []), (NEW_POOL, [(NEW_POOL, "new", 4)])])
def test_the_owner_s_new_hosts_elsewhere_take_the_clock_and_prove_no_fix(part, staying):
    assert outcome([(GPU, "old", 10, 5)], [(part, "new", 10, 5)], staying) == [(0, [part])]
