"""Finds the hosts that took an incident's trouble along to another pool or owner."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta

from models.alerting.incidents import Condition, Part
from models.alerting.overview import Overview
from models.rows import ExposureGroup, PinGroup
from warehouse.read.moves import Whereabouts, whereabouts
from warehouse.read.queries import Queries


def departures(queries: Queries, overview: Overview, ended: Sequence[Condition]) -> dict[Part, list[Whereabouts]]:
    if not (of_pools := [each for each in ended if each.details.pool_key]):
        return {}
    # Each host is found by its name, and by each place that it has left.
    hosts: defaultdict[tuple[str | None, ...], list[Whereabouts]] = defaultdict(list)
    for host in whereabouts(queries, {name for each in of_pools for name in each.details.host_names}):
        hosts[host.inventory, host.engine, host.name].append(host)
        hosts[host.inventory, host.engine, host.left_pool_key, host.left_owner].append(host)
    troubled = {
        *((row.identity, *_place(row)) for row in overview.exposures),
        *(("frozen", *_place(row)) for row in overview.pins if row.frozen_hosts),
        *(("pin_unknown", *_place(row)) for row in overview.pins if row.blind_spot),
    }
    found = {}
    for each in of_pools:
        details, own = each.details, (each.details.pool_key, each.details.owner)
        began = overview.as_of - timedelta(details.days_exposed) if details.days_exposed is not None else date.min
        former = [host for host in hosts[details.product, details.engine, *own] if (host.left_on or began) >= began]
        former += [host for name in details.host_names for host in hosts[details.product, details.engine, name]]
        trouble = (details.identity or each.kind, details.product, details.engine)
        moved = {host.name: host for host in former if (host.pool_key, host.owner) != own}
        found[each.part] = [h for h in moved.values() if (*trouble, h.pool_key, h.owner, h.build) in troubled]
    return found


def _place(row: ExposureGroup | PinGroup) -> tuple[str | None, ...]:
    return row.subject, row.engine, row.pool_key, row.owner, row.build
