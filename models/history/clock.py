"""An SLA clock: the days that count, and what they come to under a limit."""

from collections.abc import Iterable
from typing import NamedTuple

# Days since 1970-01-01, which stands for "always".
Day = int
FOREVER: Day = 2_932_896  # 9999-12-31
# Each run is a first day and the day after its last. They are in order, and do not touch.
Runs = tuple[tuple[Day, Day], ...]


class Limits(NamedTuple):
    days: int
    exploited_days: int | None
    warn_days: int


class Reading(NamedTuple):
    """A clock on one day. A count is None until its first day."""

    days_open: int | None
    is_exposed: bool
    # Negative before the deadline. It grows by one a day while `is_ticking`.
    days_over: int | None
    is_ticking: bool
    due: Day | None
    sla_days: int | None


class Clock(NamedTuple):
    exposed: Runs = ()
    # The exposed days on which there was a fix to move to. Only these count against a limit.
    fixable: Runs = ()

    def plus(self, other: "Clock") -> "Clock":
        return Clock(joined(self.exposed + other.exposed), joined(self.fixable + other.fixable))

    def between(self, first: Day, last: Day = FOREVER) -> "Clock":
        return Clock(_between(self.exposed, first, last), _between(self.fixable, first, last))

    def length(self, day: Day) -> tuple[int, int]:
        """For choosing the clock that is furthest along."""
        return _days(self.fixable, day), _days(self.exposed, day)

    def read(self, day: Day, limits: Limits, exploited_on: Day | None) -> Reading:
        """A known exploited flaw has a second limit, from the day of its listing. The first limit to end counts."""
        counts = [(self.fixable, limits.days)]
        if exploited_on is not None and limits.exploited_days is not None:
            counts.append((_between(self.fixable, exploited_on, FOREVER), limits.exploited_days))
        begun = [(runs, allowed) for runs, allowed in counts if runs and runs[0][0] <= day]
        days_over, sla_days = max(((_days(runs, day) - allowed, allowed) for runs, allowed in begun), default=_NO_COUNT)
        return Reading(
            _days(self.exposed, day) if self.exposed and self.exposed[0][0] <= day else None,
            _includes(self.exposed, day),
            days_over,
            _includes(self.fixable, day),
            min((_deadline(runs, allowed, day) for runs, allowed in begun), default=None),
            sla_days,
        )


_NO_COUNT = (None, None)


def joined(runs: Iterable[tuple[Day, Day]]) -> Runs:
    whole: list[tuple[Day, Day]] = []
    for first, end in sorted(runs):
        if whole and first <= whole[-1][1]:
            whole[-1] = (whole[-1][0], max(whole[-1][1], end))
        else:
            whole.append((first, end))
    return tuple(whole)


def _between(runs: Runs, first: Day, last: Day) -> Runs:
    return tuple((max(start, first), min(end, last)) for start, end in runs if start <= last and end >= first)


def _days(runs: Runs, day: Day) -> int:
    return sum([min(end, day) - start for start, end in runs if start < day])


def _includes(runs: Runs, day: Day) -> bool:
    return any([start <= day < end for start, end in runs])  # noqa: C419 - twice as fast as a generator


def _deadline(runs: Runs, allowed: int, day: Day) -> Day:
    """The last day within the limit, if the latest run that has begun goes on."""
    deadline = FOREVER
    for start, end in runs:
        if start > day or allowed < 0:
            break
        deadline = start + allowed
        allowed -= end - start
    return deadline
