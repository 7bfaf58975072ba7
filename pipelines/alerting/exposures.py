"""The alert on an exposure: one for each flaw and owner of a product or pool, with the upgrades that close it."""

import shlex
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

from models.alert_kinds import Kind
from models.alerting.incidents import Condition
from models.alerting.overview import Overview
from models.alerting.payload import Action, Details
from models.digests import digest
from models.rows import ActionRow, ExposureGroup, PinGroup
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


def exposure_conditions(overview: Overview, new_flaws: Collection[str]) -> Iterator[Condition]:
    alerting = [row for row in overview.exposures if row.alert and row.sla != "accepted"]
    alerting.sort(key=lambda row: not row.is_own)
    parts = by_part(alerting, lambda row: incident_of("exposure", row, row.identity))
    actions = {row.action_id: _action_fields(row) for row in overview.actions}
    unseen = {(row.subject, row.pool_key, row.engine, row.build): row for row in overview.blind_spots}
    conditions = []
    for incident, rows in parts:
        conditions.append(_condition(incident, rows, actions))
        first = rows[0]
        if first.sla == "unknown" and first.flaw_class == "escape" and first.identity in new_flaws:
            pin = unseen.get((first.inherited_from or first.subject, first.pool_key, first.engine, first.build))
            conditions[-1] = _suspected(conditions[-1], first, pin) if pin else conditions[-1]
    by_flaw = {(each.details.product, each.details.engine, each.details.identity): each for each in conditions}
    for each in conditions:
        outer = (each.details.inherited_from, each.details.engine, each.details.identity)
        yield replace(each, repeats=by_flaw.get(outer)) if outer[0] else each


def _stage(row: ExposureGroup) -> tuple[Kind, int, str]:
    is_news = row.flaw_class == "escape" and row.verdict != "unknown"
    kind, level, opening = _STAGES.get(row.sla, ("exposure", int(is_news), "New exposure"))
    if row.sla == "breached":
        opening = "SLA presumed breached" if row.presumed else opening
        opening += f" by the vendor of {row.carrier}" if row.waiting_for_carrier else ""
    if row.verdict == "possibly_affected":
        opening = f"Not certain. If the build has the flaw, {opening.replace('New', 'a new')}"
    return kind, level, opening


def _condition(incident: str, rows: list[ExposureGroup], actions: Mapping[int, dict[str, Any]]) -> Condition:
    """`rows` are most urgent first. An unknown version may still have the flaw, so it keeps the incident open."""
    known = [row for row in rows if row.verdict != "unknown"]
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
        **next(({"vulns": a.vulns, "escapes": a.escapes, "flaws": a.flaws} for a in to_make.values()), {}),
    )
    is_held = not level and len(known) < len(rows)
    return Condition(incident, kind, level, details, is_held)


def _suspected(condition: Condition, row: ExposureGroup, pin: PinGroup) -> Condition:
    """A new escape is news to those whose version is unknown too. The escapes that were known before are not."""
    how = (
        " To find out, run the collector on them: `pinlag export daemonset`, or `export collector`."
        if row.is_inventory
        else ""
    )
    summary = (
        f"May be exposed: {words.holder(row)} may have {row.vuln} ({words.traits(row)}), a new flaw of {row.engine}. "
        f"pinlag cannot tell: {pin.blind_spot}.{'' if 'collector' in str(pin.blind_spot) else how}{words.owner(row)}"
    )
    return replace(condition, level=1, is_held=False, details=condition.details.model_copy(update={"summary": summary}))


def _action_fields(row: ActionRow) -> dict[str, Any]:
    """What is the same in the alerts on all of its flaws."""
    holder = [row.subject, row.inherited_from, row.pool_key, row.owner, row.engine, row.version, row.carrier_version]
    advice = [row.carrier, row.upgrade_to, row.carrier_upgrade_to, row.waiting_for_carrier]
    owner = ["--owner", row.owner] if row.owner else []
    command = shlex.join(["pinlag", "exposures", "--product", row.subject, *owner, "--vuln"])
    return {field: getattr(row, field) for field in _OF_THE_ACTION} | {
        "key": digest(repr([*holder, *advice]), 16),
        "summary": words.action(row),
        "flaws": _first_flaws(row),
        "host_names": tuple(row.examples) if row.is_inventory else (),
        "hosts_command": command if row.is_inventory else None,
    }


def _action(fields: dict[str, Any], flaw: ExposureGroup) -> Action:
    doubt = f" Not certain: {flaw.reason}." if flaw.verdict != "affected" else ""
    days = words.count(flaw.days_exposed or 0, "day")
    command = fields["hosts_command"] and f"{fields['hosts_command']} {shlex.quote(flaw.vuln)}"
    finding = f"{flaw.vuln} ({words.traits(flaw)}): exposed {days}; SLA: {words.sla(flaw)}.{doubt}"
    return Action(**fields | {"finding": finding, "hosts_command": command})


def _first_flaws(row: ActionRow) -> str:
    if row.vulns <= _MOST_FLAWS:
        return row.flaws
    first = row.flaws.split(", ", _MOST_FLAWS)[:_MOST_FLAWS]
    return f"{', '.join(first)} and {row.vulns - _MOST_FLAWS:,} more"
