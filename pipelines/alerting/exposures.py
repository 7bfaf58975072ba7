"""The alert on an exposure: one for each flaw and owner of a product or pool, with the upgrades that close it."""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import replace

from models.alert_kinds import Kind
from models.alerting.incidents import Condition
from models.alerting.overview import Overview
from models.alerting.payload import Action, Details
from models.digests import digest
from models.rows import ActionRow, ExposureGroup
from pipelines.alerting.holders import also, by_part, holder_fields, incident_of
from pipelines.render import words

# The alert on each flaw repeats its action's flaws, so with no limit the alerts would grow with their square.
_MOST_FLAWS = 50
_STAGES: dict[str, tuple[Kind, int, str]] = {
    "breached": ("breach", 3, "SLA breached"),
    "due_soon": ("due_soon", 2, "SLA deadline near"),
}
# The fields that the payload has under the same names as the rows.
_OF_THE_FLAW = [
    *("vuln", "identity", "title", "url", "flaw_class", "severity", "known_exploited", "workarounds", "verdict"),
    *("days_exposed", "days_assumed", "days_overdue", "presumed", "sla", "due", "upgrade_to", "subject"),
    *("carrier", "carrier_version", "engine_version", "carrier_upgrade_to", "waiting_for_carrier", "inherited_from"),
]
_OF_THE_ACTION = [
    *("version", "upgrade_to", "carrier", "carrier_upgrade_to", "vulns", "escapes", "verdict", "sla", "due"),
    *("days_overdue", "presumed", "sla_verdict", "hosts", "files"),
]


def exposure_conditions(overview: Overview) -> Iterator[Condition]:
    alerting = [row for row in overview.exposures if row.alert and row.sla != "accepted"]
    alerting.sort(key=lambda row: not row.is_own)
    parts = by_part(alerting, lambda row: incident_of("exposure", row, row.identity))
    actions = {row.action_id: row for row in overview.actions}
    conditions = [_condition(incident, rows, actions) for incident, rows in parts]
    by_flaw = {(each.details.product, each.details.engine, each.details.identity): each for each in conditions}
    for each in conditions:
        outer = (each.details.inherited_from, each.details.engine, each.details.identity)
        yield replace(each, repeats=by_flaw.get(outer))


def _stage(row: ExposureGroup) -> tuple[Kind, int, str]:
    is_news = row.flaw_class == "escape" and row.sla != "unknown"
    kind, level, opening = _STAGES.get(row.sla, ("exposure", int(is_news), "New exposure"))
    if row.sla == "breached":
        opening = "SLA presumed breached" if row.presumed else opening
        opening += f" by the vendor of {row.carrier}" if row.waiting_for_carrier else ""
    if row.verdict == "possibly_affected":
        opening = f"Not certain. If the build has the flaw, {opening.replace('New', 'a new')}"
    return kind, level, opening


def _condition(incident: str, rows: list[ExposureGroup], actions: Mapping[int, ActionRow]) -> Condition:
    """`rows` are most urgent first. An unknown version may still have the flaw, so it keeps the incident open."""
    known = [row for row in rows if row.sla != "unknown"]
    first = (told := known or rows)[0]
    kind, level, opening = _stage(first)
    to_make: dict[int, Action] = {}
    for row in known:
        if row.action_id is not None and row.action_id not in to_make:
            to_make[row.action_id] = _action(actions[row.action_id], row)
    details = Details(
        summary=f"{opening}: {words.exposure(first)}{also(told if first.is_inventory else [first, *rows])}",
        **holder_fields(told),
        **{field: getattr(first, field) for field in _OF_THE_FLAW},
        actions=tuple(to_make.values()),
        **next((each.model_dump(include={"vulns", "escapes", "flaws"}) for each in to_make.values()), {}),
    )
    is_held = not level and len(known) < len(rows)
    return Condition(incident, kind, level, details, is_held, frozenset(row.build for row in rows))


def _action(row: ActionRow, flaw: ExposureGroup) -> Action:
    holder = [row.subject, row.inherited_from, row.pool_key, row.owner, row.engine, row.version, row.carrier_version]
    traits = [words.flaw_class(flaw), flaw.severity, "known exploited" if flaw.known_exploited else None]
    doubt = f" Not certain: {flaw.reason}." if flaw.verdict != "affected" else ""
    return Action(
        key=digest(repr([*holder, row.carrier, row.upgrade_to, row.carrier_upgrade_to, row.waiting_for_carrier]), 16),
        summary=words.action(row),
        finding=(
            f"{flaw.vuln} ({', '.join(filter(None, traits))}): "
            f"exposed {words.count(flaw.days_exposed or 0, 'day')}; SLA: {words.sla(flaw)}.{doubt}"
        ),
        flaws=_first_flaws(row),
        host_names=tuple(row.examples) if row.is_inventory else (),
        hosts_command=_hosts_command(row, flaw) if row.is_inventory else None,
        **{field: getattr(row, field) for field in _OF_THE_ACTION},
    )


def _first_flaws(row: ActionRow) -> str:
    if row.vulns <= _MOST_FLAWS:
        return row.flaws
    first = row.flaws.split(", ", _MOST_FLAWS)[:_MOST_FLAWS]
    return f"{', '.join(first)} and {row.vulns - _MOST_FLAWS:,} more"


def _hosts_command(row: ActionRow, flaw: ExposureGroup) -> str:
    owner = ["--owner", row.owner] if row.owner else []
    return shlex.join(["pinlag", "exposures", "--product", row.subject, *owner, "--vuln", flaw.vuln])
