"""Says why an incident ended."""

from collections.abc import Mapping, Sequence

from models.alerting.incidents import Condition, Part
from models.alerting.overview import Overview
from models.alerting.payload import Details
from models.rows import ANY_ENGINE, ExposureGroup, PinGroup
from pipelines.render import words
from warehouse.database import Database
from warehouse.read.evidence import flaw_known_as
from warehouse.read.moves import Whereabouts

_PLAIN_ENDINGS = {
    "review": "it no longer waits for review",
    "run_failed": "a run has succeeded since",
    "source_stale": "it is fresh again, or was turned off",
}
_KEPT_FIELDS = {"product", "engine", "vuln", "owner", "url", "pool", "pool_key", "flaw_class"}
_MUTED = "its alerts were turned off"
_MOST_PLACES = 3
_POOL_ENDINGS = {"frozen": "is frozen", "pin_unknown": "is unknown"}
_PIN_ENDINGS = {"frozen": "and no longer frozen", "pin_unknown": "and no longer unknown"}


def resolution(
    database: Database, overview: Overview, departed: Mapping[Part, Sequence[Whereabouts]], ended: Condition
) -> Condition:
    details, moved = ended.details, departed.get(ended.part)
    why = _PLAIN_ENDINGS.get(ended.kind) or _change_of_flaw(database, details) or _change_of_pin(overview, ended)
    opening = "Muted, not fixed" if why == _MUTED else "Resolved"
    if moved and why != _MUTED:
        opening, why = "Moved, not fixed", f"{why}, but {_move(moved)}"
    holder = f"{details.product}/{details.pool}" if details.pool else details.product
    named = " ".join(filter(None, (holder, details.engine, details.vuln, details.source, details.job)))
    whose = f" Owner: {details.owner}." if details.owner else ""
    kept = details.model_dump(include=_KEPT_FIELDS, exclude_unset=True)
    told = Details(summary=f"{opening}: {named}: {why}.{whose}", was=ended.kind, why=why, muted=why == _MUTED, **kept)
    return Condition(ended.incident, "resolved", 1, told)


def _move(hosts: Sequence[Whereabouts]) -> str:
    places = {
        " of ".join(filter(None, (host.pool and f"pool {host.pool}", host.owner))) or "no owner" for host in hosts
    }
    return f"{words.count(len(hosts), 'host')} took it along to {', '.join(words.capped(sorted(places), _MOST_PLACES))}"


def _change_of_flaw(database: Database, details: Details) -> str | None:
    if not details.identity:
        return None
    flaw = flaw_known_as(database, details.identity)
    if flaw and flaw.state == "withdrawn":
        return "the advisory was withdrawn"
    if not flaw or flaw.state != "active":
        return "the flaw is no longer attributed to the engine"
    if flaw.identity != details.identity:
        return f"it is the same flaw as {flaw.vuln}, and is tracked as that"
    return None


def _change_of_pin(overview: Overview, ended: Condition) -> str:
    details = ended.details
    pins = [row for row in overview.pins if (row.subject, row.engine) == (details.product, details.engine)]
    exposures = [row for row in overview.exposures if row.identity == details.identity and _is_about(details, row)]
    own_pins = [row for row in pins if _is_about(details, row)]
    for row in own_pins if ended.kind == "frozen" else exposures:
        if row.accepted_until:
            return f"the risk is accepted until {row.accepted_until}"
    if details.engine == ANY_ENGINE and any(row.subject == details.product and row.alert for row in overview.pins):
        return "its pins are now known"
    may_persist = exposures or any(row.blind_spot or (ended.kind == "frozen" and row.frozen_hosts) for row in pins)
    if may_persist and (not pins or any(not row.alert for row in pins)):
        return _MUTED
    if not pins:
        return "it no longer runs inside what has the flaw" if details.inherited_from else "it was removed"
    if pins[0].is_inventory:
        if details.pool_key and not own_pins:
            return "it has no hosts left"
        is_by_version = ended.kind == "pin_unknown" or not details.pool_key
        if is_by_version and all(row.build != details.version for row in own_pins):
            return f"none of its hosts runs {details.version} any more"
        return f"none of its hosts {_POOL_ENDINGS.get(ended.kind, 'has the flaw')} any more"
    return f"the pin is {pins[0].build}, {_PIN_ENDINGS.get(ended.kind, 'which is not affected')}"


def _is_about(details: Details, row: ExposureGroup | PinGroup) -> bool:
    """An inventory's incident with no pool is of an earlier release, and about all hosts on one version."""
    if (row.subject, row.engine) != (details.product, details.engine):
        return False
    if details.pool_key:
        return (row.pool_key, row.owner) == (details.pool_key, details.owner)
    return not row.is_inventory or row.build == details.version
