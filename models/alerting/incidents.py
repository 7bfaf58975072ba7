"""Turns what is wrong now, and what was alerted before, into news."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from models.alert_kinds import Kind
from models.alerting.payload import Details


@dataclass(frozen=True)
class Condition:
    """Something that is wrong. `incident` names it for as long as it lasts, however it changes."""

    incident: str
    kind: Kind
    # An alert is raised when the level rises. Level 0 raises none, and only keeps an open incident from resolving.
    level: int
    details: Details


def news(
    before: Mapping[str, Condition], now: Sequence[Condition], resolution: Callable[[Condition], Condition | None]
) -> tuple[list[Condition], dict[str, Condition]]:
    """Returns what to tell, and the incidents that are open afterwards."""
    told: list[Condition] = []
    still_open: dict[str, Condition] = {}
    strongest: dict[str, Condition] = {}
    for each in now:
        if each.level > strongest.setdefault(each.incident, each).level:
            strongest[each.incident] = each
    for condition in strongest.values():
        earlier = before.get(condition.incident)
        if condition.level > (earlier.level if earlier else 0):
            told.append(condition)
        if condition.level:
            still_open[condition.incident] = condition
        elif earlier:
            still_open[condition.incident] = earlier
    ended = (resolution(each) for incident, each in before.items() if incident not in still_open)
    return told + list(filter(None, ended)), still_open
