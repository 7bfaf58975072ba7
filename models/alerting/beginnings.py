"""What a newly watched component reveals is no news: it goes into one summary for each owner."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import Literal, NamedTuple

from models.alerting.incidents import Condition, OpenPart, Part, has_risen

_UNTIL_LISTED_AGAIN = timedelta(days=30)


class Beginning(NamedTuple):
    """The day on which pinlag began to watch an engine's flaws, or to read a carrier's releases."""

    role: Literal["engine", "carrier"]
    component: str
    since: date
    # No run has alerted since.
    is_new: bool

    def reveals(self, condition: Condition, today: date) -> bool:
        """What is older than the watch may show only when its hosts are next listed. A breach is always news."""
        details = condition.details
        if condition.kind == "source_stale":
            return self.is_new and bool(details.is_snapshot)
        if self.component != (details.engine if self.role == "engine" else details.carrier):
            return False
        if details.days_exposed is not None:
            is_older = today - timedelta(details.days_exposed) < self.since
        else:  # a pool's version that is frozen or unknown has no first day
            is_older = bool(details.pool_key) and today - self.since <= _UNTIL_LISTED_AGAIN
        return condition.kind != "breach" and (self.is_new or is_older)


def revealed_by(
    beginnings: Sequence[Beginning], before: Mapping[Part, OpenPart], now: Mapping[Part, Condition], today: date
) -> dict[Part, list[str]]:
    """Each part that would raise an alert only because of a new watch, with the components that reveal it."""
    return {
        part: names
        for part, condition in now.items()
        if _is_first_verdict(condition, before.get(part))
        and (names := [each.component for each in beginnings if each.reveals(condition, today)])
    }


def _is_first_verdict(condition: Condition, earlier: OpenPart | None) -> bool:
    return has_risen(condition, earlier) and (not earlier or earlier.condition.details.verdict == "unknown")
