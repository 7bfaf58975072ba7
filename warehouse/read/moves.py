"""Hosts that have changed their pool or owner."""

from collections.abc import Collection
from datetime import date
from typing import NamedTuple

from warehouse.database import literal_list
from warehouse.read.queries import Queries


class Whereabouts(NamedTuple):
    """Where a host is now, and one place that it has left, if any is on record."""

    inventory: str
    engine: str
    name: str
    build: str | None
    pool: str | None
    pool_key: str
    owner: str | None
    left_pool_key: str | None
    left_owner: str | None
    left_on: date | None


def whereabouts(queries: Queries, names: Collection[str]) -> list[Whereabouts]:
    """Of every host that has moved, and of those named: a move on a host's first day is not on record."""
    return queries.database.fetch(
        Whereabouts,
        "select held.inventory, held.engine, product as name, coalesce(label, pinned) as build, held.pool, "
        "held.pool_key, held.owner, moves.pool_key as left_pool_key, "
        "coalesce(moves.owner, default_owner) as left_owner, moved_on as left_on "
        f"from held_as_of('core.members', {queries.day}) as held left join core.builds using (build_id) "
        "left join raw.inventory_moves as moves on moves.inventory = held.inventory and moves.name = product "
        "and moves.engine = coalesce(held.carrier, held.engine) "
        f"where is_inventory and (moved_on is not null or product in {literal_list(sorted(names))})",
    )
