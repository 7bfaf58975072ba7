"""What to upgrade to: the lowest stable release that closes the most. A release is its position in version order."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import accumulate
from typing import NamedTuple


class FlawedReleases(NamedTuple):
    """One flaw: the runs of releases that do not have it, and those of them that fix it."""

    known_from: date
    clear: Sequence[range]
    fixed: Sequence[range]


class Availability:
    """The day from which each release can be had. None is for one that is not on offer."""

    def __init__(self, days: Sequence[date | None]) -> None:
        self.days = days
        self._earliest: dict[range, date | None] = {}

    def first_day(self, runs: Iterable[range]) -> date | None:
        return min(filter(None, map(self._first_day_of, runs)), default=None)

    def _first_day_of(self, run: range) -> date | None:
        if run not in self._earliest:
            self._earliest[run] = min(filter(None, self.days[run.start : run.stop]), default=None)
        return self._earliest[run]


def above(position: int, runs: Iterable[range]) -> list[range]:
    return [range(max(run.start, position + 1), run.stop) for run in runs if run.stop > position + 1]


def upgrades_over_time(
    positions: Iterable[int], offered: Availability, flaws: Sequence[FlawedReleases], since: date
) -> Iterator[tuple[int, date, int]]:
    """Each position's upgrade on the day `since`, and on every later day on which a flaw or a release changes it.

    A release scores a point for each fixable flaw that it is clear of, and more than all of those for being available.
    """
    if not (highest_first := sorted(positions, reverse=True)):
        return
    for_being_available = len(flaws) + 1
    gains: defaultdict[date, list[tuple[range, int]]] = defaultdict(list)
    for position, day in enumerate(offered.days):
        if day:
            gains[max(day, since)].append((range(position, position + 1), for_being_available))
    for flaw in flaws:
        if fixed_on := offered.first_day(flaw.fixed):
            gains[max(fixed_on, flaw.known_from, since)] += [(run, 1) for run in flaw.clear]
    # Each release's score, less that of the one before it.
    steps = [0] * (len(offered.days) + 1)
    current: dict[int, int] = {}
    for day in sorted(gains):
        for run, points in gains[day]:
            steps[run.start] += points
            steps[run.stop] -= points
        for position, best in _best_above(highest_first, list(accumulate(steps)), for_being_available):
            if current.get(position) != best:
                current[position] = best
                yield position, day, best


def upgrade_on(day: date, position: int, offered: Availability, flaws: Sequence[FlawedReleases]) -> int | None:
    _, first_day, upgrade = next(upgrades_over_time([position], offered, flaws, day), (position, day, None))
    return upgrade if first_day == day else None


def _best_above(highest_first: list[int], scores: list[int], least: int) -> Iterator[tuple[int, int]]:
    """For each position, the first of the higher ones with the top score, if that is at least `least`."""
    best, top, seen_from = None, least, len(scores)
    for position in highest_first:
        if (score := max(scores[position + 1 : seen_from], default=0)) >= top:
            best, top = scores.index(score, position + 1), score
        seen_from = position + 1
        if best is not None:
            yield position, best
