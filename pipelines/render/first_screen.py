"""The screen that ends a sync: what to do first."""

from collections.abc import Iterator
from datetime import date, datetime
from typing import Literal, NamedTuple

from models.alerting.overview import Briefing, Overview
from models.rows import PinGroup
from pipelines.render import freshness, layouts, words
from pipelines.render.terminal import Terminal

MOST_ACTIONS, _MOST_NOTES = 8, 3


class StatusRow(NamedTuple):
    """A row of `status` for programs. `kind` says what it is, and so which fields have a value."""

    kind: Literal["exposure", "frozen", "unknown_pin", "review", "source"]
    product: str | None = None
    engine: str | None = None
    version: str | None = None
    hosts: int | None = None
    vuln: str | None = None
    flaw_class: str | None = None
    verdict: str | None = None
    days_exposed: int | None = None
    sla: str | None = None
    due: date | None = None
    upgrade_to: str | None = None
    owner: str | None = None
    inherited_from: str | None = None
    source: str | None = None
    state: str | None = None
    data_through: datetime | None = None
    age_days: int | None = None
    summary: str = ""
    place: str | None = None
    carrier: str | None = None
    carrier_version: str | None = None
    engine_version: str | None = None
    carrier_upgrade_to: str | None = None
    waiting_for_carrier: bool | None = None
    pool: str | None = None
    presumed: bool | None = None
    days_overdue: int | None = None


def headline(overview: Overview | Briefing) -> str:
    tally = overview.tally
    parts = [
        words.breaches(tally),
        f"{words.count(tally.open, 'open exposure')} ({tally.escapes:,} to escapes)",
        words.count(len(overview.frozen), "frozen pin"),
        f"{words.count(len(overview.blind_spots), 'pin')} unknown",
    ]
    return f"As of {overview.as_of}: {', '.join(parts)}"


def left_out(actions: int, overdue: int) -> list[str]:
    return [f"And {actions:,} more, {overdue:,} of them overdue; `pinlag actions` lists them all."] if actions else []


def show(terminal: Terminal, briefing: Briefing) -> None:
    terminal.say(headline(briefing), "bold")
    if shown := briefing.first_actions:
        terminal.say()
        terminal.table(layouts.ACTIONS if any(row.owner for row in shown) else layouts.ACTIONS[1:], shown)
    notes = [*left_out(briefing.other_actions, briefing.others_overdue), *words.without_action(briefing.tally)]
    for line in [*notes, *words.action_legend(shown), *words.product_notes(briefing.pins, shown)]:
        terminal.say(line, "dim")
    frozen = [words.frozen(row) for row in sorted(briefing.frozen, key=lambda row: not row.is_own)]
    unseen = [words.blind_spot(row) for row in sorted(briefing.blind_spots, key=lambda row: not row.is_own)]
    terminal.section("Frozen pins, which also fail every gate", words.capped(frozen, _MOST_NOTES, "pinlag pins"))
    terminal.section("Cannot be told, so not known to be safe", words.capped(unseen, _MOST_NOTES, "pinlag pins"))
    ages = ["; ".join(freshness.source_ages(briefing.sources)) + "."]
    if any(row.state == "stale" for row in briefing.sources):
        terminal.section("Data is old; `pinlag sync` refreshes it", ages, "bold yellow")
    else:
        terminal.section("Data", ages)
    terminal.section("Failed sources, whose last good data is used", freshness.failures(briefing.sources), "bold red")
    terminal.say()
    terminal.say(f"{_to_review(briefing)}Evidence: `pinlag explain PRODUCT` or `FLAW`.")


def _to_review(briefing: Briefing) -> str:
    if not briefing.reviews:
        return ""
    set_aside = sum(row.topic == "malformed" for row in briefing.reviews)
    malformed = f" ({set_aside} malformed and set aside)" if set_aside else ""
    return f"{words.count(len(briefing.reviews), 'record')} to review{malformed}: `pinlag reviews`. "


def status_rows(overview: Overview) -> Iterator[StatusRow]:
    for row in overview.exposures:
        yield StatusRow(
            "exposure",
            row.subject,
            row.engine,
            row.build,
            row.hosts,
            vuln=row.vuln,
            flaw_class=row.flaw_class,
            verdict=row.verdict,
            days_exposed=row.days_exposed,
            sla=row.sla,
            due=row.due,
            upgrade_to=row.upgrade_to,
            owner=row.owner,
            inherited_from=row.inherited_from,
            summary=words.exposure(row),
            place=row.place,
            carrier=row.carrier,
            carrier_version=row.carrier_version,
            engine_version=row.engine_version,
            carrier_upgrade_to=row.carrier_upgrade_to,
            waiting_for_carrier=row.waiting_for_carrier,
            pool=row.pool,
            presumed=row.presumed,
            days_overdue=row.days_overdue,
        )
    for pin in overview.frozen:
        yield _pin_row("frozen", pin)._replace(sla="breached", summary=words.frozen(pin))
    for pin in overview.blind_spots:
        yield _pin_row("unknown_pin", pin)._replace(verdict="unknown", summary=words.blind_spot(pin))
    for review in overview.reviews:
        yield StatusRow("review", engine=review.engine, vuln=review.vuln, summary=f"{review.vuln}: {review.reason}")
    for source in overview.sources:
        yield StatusRow(
            "source",
            engine=source.engine,
            source=source.source,
            state=source.state,
            data_through=source.data_through,
            age_days=source.age_days,
            summary=f"{source.source}: {source.error or freshness.data_age([source])}",
        )


def _pin_row(kind: Literal["frozen", "unknown_pin"], pin: PinGroup) -> StatusRow:
    return StatusRow(
        kind,
        pin.subject,
        pin.engine,
        pin.build,
        pin.hosts,
        owner=pin.owner,
        place=pin.place,
        carrier=pin.carrier,
        pool=pin.pool,
    )
