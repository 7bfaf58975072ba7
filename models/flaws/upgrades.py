"""What to upgrade to: the lowest stable release that closes the most."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from functools import cache, cached_property
from itertools import accumulate
from typing import NamedTuple

from models.versions.version import Version


class FlawedReleases(NamedTuple):
    """One flaw: the runs of releases that do not have it, and those of them that fix it, by their positions."""

    known_from: date
    clear: Sequence[range]
    fixed: Sequence[range]


class Upgrade(NamedTuple):
    """What is advised from a day on, and the flaws that it is clear of."""

    since: date
    version: str
    closes: frozenset[int]


class StableReleases:
    """A component's stable releases in version order, with the day from which each can be had."""

    def __init__(self, releases: Sequence[tuple[Version, date]], flaws: Mapping[int, FlawedReleases]) -> None:
        self._versions, self._days = [version for version, _ in releases], [day for _, day in releases]
        self._flaws = flaws
        self._first_day = cache(lambda start, stop: min(self._days[start:stop]))
        self._clear_of = cache(
            lambda position: frozenset(i for i, flaw in flaws.items() if any(position in run for run in flaw.clear))
        )

    def fixed_on(self, flaw_id: int, above: Version | None = None) -> date | None:
        """The first day on which a higher release had the fix."""
        start = bisect(self._versions, above) if above else 0
        runs = self._flaws[flaw_id].fixed
        return min((self._first_day(max(run.start, start), run.stop) for run in runs if run.stop > start), default=None)

    def upgrades(self, version: Version) -> list[Upgrade]:
        """Each day on which a flaw or a release changes the advice."""
        start, changes = bisect(self._versions, version), list[Upgrade]()
        # Each release's score, less that of the one before it.
        steps = [0] * (len(self._versions) + 1)
        for day, gains in self._gains:
            for run, points in gains:
                steps[run.start] += points
                steps[run.stop] -= points
            scores = list(accumulate(steps))
            if (top := max(scores[start:])) > len(self._flaws):
                best = scores.index(top, start)
                if not changes or changes[-1].version != str(self._versions[best]):
                    changes.append(Upgrade(day, str(self._versions[best]), self._clear_of(best)))
        return changes

    @cached_property
    def _gains(self) -> list[tuple[date, list[tuple[range, int]]]]:
        """A release scores a point for each fixable flaw that it is clear of, and more than them all for being out."""
        since = min((flaw.known_from for flaw in self._flaws.values()), default=date.min)
        gains: defaultdict[date, list[tuple[range, int]]] = defaultdict(list)
        for position, day in enumerate(self._days):
            gains[max(day, since)].append((range(position, position + 1), len(self._flaws) + 1))
        for flaw_id, flaw in self._flaws.items():
            if fixed_on := self.fixed_on(flaw_id):
                gains[max(fixed_on, flaw.known_from)] += [(run, 1) for run in flaw.clear]
        return sorted(gains.items())
