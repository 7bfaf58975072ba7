"""The fold's rules, on stretches in memory. Days count from the disclosure of one flaw, whose limit is 7 days."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.history.clock import FOREVER, Clock, Limits, joined
from models.history.facts import Accepted, Finding, Flaw, Move, Stretch, Subject, Term, Track
from models.history.fold import fold

ZERO = 20_000
OLD, OLDER, FIXED, UNKNOWN = (1, 0), (2, 0), (3, 0), (4, 0)
A, B, ELSEWHERE = Track("fleet", "pool/a"), Track("fleet", "pool/b"), Track("other", "pool/a")
LIMITS = Limits(days=7, exploited_days=3, warn_days=3)


def day(number):
    return FOREVER if number is None else ZERO + number


def stretch(first, end=None, build=OLD, track=A, owner="web", host="", **more):
    return Stretch(track, owner, host, build, day(first), day(end), **more)


def move(number, source=A, target=B, owners=("web", "web"), arrived=None, past=(), left=OLD, later=0):
    past = [(build, day(first), day(end)) for build, first, end in past]
    return Move(source, owners[0], left, day(number), target, owners[1], day(number + later), arrived, past)


def periods(*stretches, moves=(), terms=(), accepted=(), fix=0):
    findings = dict.fromkeys((OLD, OLDER), Finding("affected", day(fix) if fix is not None else None))
    limits = {0: LIMITS, 1: LIMITS._replace(days=30)}
    flaw = Flaw(1, "CVE", ZERO, None, limits, findings | {UNKNOWN: Finding("unknown", None)})
    subjects = {
        track: Subject({track.subject: [Term(0, None, 0), *terms]}, {"CVE": accepted}) for track in (A, B, ELSEWHERE)
    }
    return sorted(fold(stretches, moves, [flaw], subjects), key=lambda each: each.starts_on)


def changes(*stretches, **more):
    found = periods(*stretches, **more)
    return [(each.starts_on - ZERO, change, each.track[5:], each.owner) for each in found for change in each.changes]


def story(*stretches, **more):
    return [each[:2] for each in changes(*stretches, **more)]


def due(*stretches, track=A, **more):
    (last,) = (p for p in periods(*stretches, **more) if p.ends_on == FOREVER and (p.subject, p.track) == track)
    return last.due - ZERO


def test_what_is_open_is_foreseen_to_breach():
    assert story(stretch(-50)) == [(0, "opened"), (8, "breached")]
    assert story(stretch(-50), fix=10) == [(0, "opened"), (18, "breached")]
    assert story(stretch(-50), fix=None) == [(0, "opened")]
    assert story(stretch(-50, -1), stretch(-1, build=FIXED)) == []


@pytest.mark.parametrize(("patched", "days_over"), [(7, 0), (8, 1)])
def test_a_patch_closes_it_in_time_or_late(patched, days_over):
    last = periods(stretch(0, patched), stretch(patched, build=FIXED))[-1]
    assert (last.state, last.starts_on, last.days_over, last.days_open) == ("closed", day(patched), days_over, patched)


def test_another_flawed_version_closes_nothing():
    assert story(stretch(0, 5, OLDER), stretch(5)) == [(0, "opened"), (8, "breached")]


def test_missing_hosts_are_out_of_sight_and_their_clock_goes_on():
    assert story(stretch(0, 5), stretch(5, is_missing=True)) == [(0, "opened"), (5, "out_of_sight")]
    back = [stretch(0, 6), stretch(6, 9, is_missing=True), stretch(9)]
    assert (story(*back)[1:], due(*back)) == ([(6, "out_of_sight"), (9, "breached")], 7)


def test_missing_hosts_keep_a_pool_from_closing_and_not_from_breaching():
    missing = [stretch(0, 5), stretch(5, is_missing=True)]
    assert story(*missing, stretch(0, 6, OLDER)) == [(0, "opened"), (6, "out_of_sight")]
    assert story(*missing, stretch(0, build=OLDER)) == [(0, "opened"), (8, "breached")]


@pytest.mark.parametrize("lost", ["missing", "removed"])
def test_hosts_that_stay_away_end_as_removed_even_beside_others_that_are_patched_that_day(lost):
    others = [stretch(0, 5, OLDER), stretch(5, build=FIXED)]
    assert story(stretch(0, 5, lost=lost), *others) == [(0, "opened"), (5, "removed")]


def test_unknown_hosts_that_turn_out_clear_do_not_fix_those_that_were_lost():
    unknown = [stretch(0, 6, UNKNOWN), stretch(6, build=FIXED)]
    assert story(stretch(0, 3, lost="missing"), *unknown)[-1] == (6, "removed")


def test_only_a_pool_that_was_empty_goes_on_with_its_clock_after_any_time():
    assert due(stretch(0, 2, lost="missing"), stretch(30)) == 7
    assert due(stretch(0, 2, lost="missing"), stretch(30), stretch(0, build=FIXED)) == 37
    assert due(stretch(0, 2, lost="removed"), stretch(30)) == 37


def test_the_clock_stands_still_while_no_version_is_known():
    assert due(stretch(0, 3), stretch(3, 20, UNKNOWN), stretch(20)) == 24


@pytest.mark.parametrize("target", [B, ELSEWHERE])
@pytest.mark.parametrize(("arrival", "later"), [(60, 0), (57, 0), (62, 2)], ids=["at once", "overlap", "gap"])
def test_heirs_with_the_flaw_take_the_clock_and_nothing_is_closed(target, arrival, later):
    stretches = [stretch(0, 60, lost="missing"), stretch(arrival, build=OLDER, track=target)]
    moves = [move(60, target=target, later=later)]
    assert due(*stretches, track=target, moves=moves) == 7
    (ended,) = (each for each in periods(*stretches, moves=moves) if each.starts_on == each.ends_on)
    assert (ended.state, ended.heir_subject, ended.heir_track) == ("moved", *target)


def test_heirs_without_the_flaw_take_nothing():
    assert story(stretch(0, 5, lost="missing"), stretch(5, build=FIXED, track=B), moves=[move(5)])[-1] == (5, "removed")


def test_a_clock_passes_through_several_pools():
    stretches = [stretch(0, 10), stretch(10, 20, track=B), stretch(20, track=ELSEWHERE)]
    assert due(*stretches, track=ELSEWHERE, moves=[move(20, B, ELSEWHERE), move(10)]) == 7


def test_a_single_host_brings_only_its_own_days_to_another_pool():
    moves = [move(30, arrived=OLD, past=[(OLD, 28, 30)])]
    assert due(stretch(0), stretch(30, track=B), track=B, moves=moves) == 35


def test_a_handover_is_no_new_exposure_and_no_new_breach():
    moves = [move(20, A, A, ("web", "db"), OLD)]
    by_row = changes(stretch(0, 20), stretch(20, owner="db"), moves=moves)
    by_settings = changes(stretch(0, owner=None), terms=[Term(0, "web", 0), Term(day(20), "db", 0)])
    assert (
        by_row
        == by_settings
        == [(0, "opened", "a", "web"), (8, "breached", "a", "web"), (20, "handed_over", "a", "web")]
    )


def test_a_rollback_goes_on_with_the_pool_s_last_clock_or_with_the_host_s_own_days():
    stretches = [stretch(0, 5), stretch(5, 40, FIXED), stretch(20, 22, OLDER), stretch(40)]
    rollback = {"source": A, "target": A, "left": FIXED, "arrived": OLD}
    assert due(*stretches) == 47
    assert due(*stretches, moves=[move(40, **rollback)]) == 45
    assert due(*stretches, moves=[move(40, **rollback, past=[(OLD, 0, 5), (FIXED, 5, 40)])]) == 42


def test_a_pool_that_changes_hands_as_it_is_patched_has_closed():
    patched = [stretch(0, 5), stretch(5, build=FIXED, owner="db")]
    assert story(*patched, moves=[move(5, A, A, ("web", "db"))]) == [(0, "opened"), (5, "closed")]


def test_limits_and_acceptances_hold_from_their_day():
    assert story(stretch(0), terms=[Term(day(10), None, 1)]) == [(0, "opened"), (8, "breached"), (31, "breached")]
    whole, one_host = (Accepted(name, day(10), day(15), False) for name in ("", "h"))
    assert story(stretch(0), stretch(0, host="h"), accepted=[whole])[2:] == []
    assert story(stretch(0), accepted=[whole])[2:] == [(10, "accepted"), (15, "breached")]
    assert story(stretch(0), stretch(0, host="h"), accepted=[one_host])[2:] == []


RUNS = st.lists(st.tuples(st.integers(0, 40), st.integers(0, 15)).map(lambda run: (run[0], sum(run))), min_size=1)


@given(RUNS, st.integers(0, 60), st.integers(0, 20), st.none() | st.integers(0, 40))
def test_a_clock_reads_as_a_count_of_single_days_does(runs, today, allowed, exploited_on):
    counted = sorted({each for first, end in runs for each in range(first, end) if each < today})
    reading = Clock(joined(runs), joined(runs)).read(today, Limits(allowed, 3, 3), exploited_on)
    urgent = [each for each in counted if exploited_on is not None and each >= exploited_on]
    deadlines = [days[limit] for days, limit in ((counted, allowed), (urgent, 3)) if len(days) > limit]
    assert (reading.days_open or 0) == len(counted)
    assert ((reading.days_over or 0) > 0) == bool(deadlines)
    if len(deadlines) == 2 or (deadlines and exploited_on is None):
        assert reading.due == min(deadlines)
