"""What a reader of the report can open: an action, or exposures that have none, with the evidence."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from models.alerting.overview import Overview
from models.rows import ActionRow, ExposureGroup, PinGroup
from pipelines.render import words
from pipelines.render.explain import approval

_MOST_FLAWS, _MOST_FILES = 15, 10


class Finding(NamedTuple):
    title: str
    where: str
    summary: str
    # Says whose it is, which hosts, and how late.
    row: ActionRow | ExposureGroup
    flaws: list[ExposureGroup]
    flaws_left_out: int
    # A product's; hosts have no commit.
    pins: list[PinGroup]
    pins_left_out: int

    @property
    def owner(self) -> str | None:
        return self.row.owner


class Findings:
    def __init__(self, overview: Overview) -> None:
        self.overview = overview
        self.pins = {
            (pin.subject, pin.engine, pin.place, pin.carrier): pin for pin in overview.pins if not pin.is_inventory
        }

    def actions(self) -> list[Finding]:
        return [self._action(action) for action in self.overview.actions]

    def accepted(self) -> list[Finding]:
        groups = _by_holder(row for row in self.overview.exposures if _is_accepted(row))
        return [self._without_action("accepted", flaws, _approvers(flaws)) for flaws in groups]

    def unjudged(self) -> list[Finding]:
        groups = _by_holder(row for row in self.overview.exposures if row.action_id is None and not _is_accepted(row))
        return [self._without_action("without a verdict", flaws, "") for flaws in groups]

    def _action(self, action: ActionRow) -> Finding:
        verb = "affected by" if action.verdict == "affected" else "possibly affected by"
        exploited = ", known exploited" if action.known_exploited else ""
        summary = f"runs {words.running(action)}, {verb} {words.closes(action)}{exploited}"
        flaws = self.overview.flaws_of(action)
        return self._finding(words.advice(action), words.acted_on(action), summary, action, flaws)

    def _without_action(self, state: str, flaws: list[ExposureGroup], summary: str) -> Finding:
        first = flaws[0]
        named = words.count(len(flaws), "flaw") if flaws[1:] else first.vuln
        return self._finding(f"{named} of {first.engine} {state}", words.holder(first), summary, first, flaws)

    def _finding(
        self, title: str, where: str, summary: str, row: ActionRow | ExposureGroup, flaws: list[ExposureGroup]
    ) -> Finding:
        keys = dict.fromkeys(
            (each.inherited_from or each.subject, each.engine, each.place, each.carrier) for each in flaws
        )
        pins = [] if row.is_inventory else [self.pins[key] for key in keys if key in self.pins]
        return Finding(
            title,
            where,
            summary,
            row,
            flaws[:_MOST_FLAWS],
            len(flaws[_MOST_FLAWS:]),
            pins[:_MOST_FILES],
            len(pins[_MOST_FILES:]),
        )


def _is_accepted(row: ExposureGroup) -> bool:
    return row.sla == "accepted"


def _by_holder(rows: Iterable[ExposureGroup]) -> list[list[ExposureGroup]]:
    """Acceptances that end on different days stand apart, since a finding shows one SLA."""
    grouped = defaultdict(list)
    for row in rows:
        grouped[row.track, row.inherited_from, row.subject, row.owner, row.engine, row.build, words.sla(row)].append(
            row
        )
    return sorted(grouped.values(), key=lambda flaws: not flaws[0].is_own)


def _approvers(flaws: list[ExposureGroup]) -> str:
    return "; ".join(dict.fromkeys(map(approval, flaws)))
