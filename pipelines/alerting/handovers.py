"""Keeps a former owner's part open until the flaw is really gone, so that their resolution is true when it comes."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from models.alerting.incidents import Condition, OpenPart, Part
from models.alerting.overview import Overview
from models.alerting.payload import Details
from warehouse.read.queries import Queries
from warehouse.read.record import hosts


def handed_over(
    queries: Queries, overview: Overview, before: Mapping[Part, OpenPart], now: Mapping[Part, Condition]
) -> Iterator[Condition]:
    """At level 0, so that an owner who gets it back is told again."""
    gone = [each.condition for part, each in before.items() if part not in now and each.condition.details.product]
    if not gone:
        return
    incidents = {part.incident for part in now}
    present = {(row.subject, row.pool_key, row.owner, row.engine) for row in overview.pins}
    exposed = {(_flaw(each.details), (each.details.owner, each.details.pool)) for each in now.values()}
    whereabouts = {(row.inventory, row.name): (row.owner, row.pool) for row in hosts(queries)}
    for each in gone:
        details = each.details
        has_left = (details.product, details.pool_key, details.owner, details.engine) not in present
        new_places = filter(None, (whereabouts.get((details.product or "", name)) for name in details.host_names))
        has_moved = details.identity and any((_flaw(details), place) in exposed for place in new_places)
        if has_moved or (has_left and each.incident in incidents):
            yield replace(each, level=0)


def _flaw(details: Details) -> tuple[str | None, ...]:
    return details.product, details.engine, details.identity
