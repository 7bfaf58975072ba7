"""Stores users' inventories, with their history, and their measurements."""

from collections.abc import Iterable
from dataclasses import asdict
from datetime import datetime
from typing import NamedTuple

from models.fleet.hosts import Host
from models.fleet.measurements import Measurement
from models.versions.version import version_key
from warehouse.database import Database


class Turnover(NamedTuple):
    """How many hosts an import added, changed, left as they were, and removed."""

    added: int
    changed: int
    unchanged: int
    removed: int

    @property
    def before(self) -> int:
        return self.changed + self.unchanged + self.removed

    @property
    def listed(self) -> int:
        return self.added + self.changed + self.unchanged


def store_inventory(
    database: Database,
    inventory: str,
    hosts: Iterable[Host],
    now: datetime,
    *,
    replace: bool,
    seen_at: datetime | None = None,
) -> Turnover:
    """`seen_at` is when the hosts were listed, if that was before now."""
    database.execute(
        "create or replace temp table arriving "
        "(name varchar, engine varchar, version varchar, since date, owner varchar, distro varchar, pool varchar, "
        "since_is_creation boolean, purl varchar, subject_purl varchar, seen_with varchar)"
    )
    database.insert("arriving", ({key: getattr(host, key) for key in Host.__slots__} for host in hosts))
    database.execute(
        "create or replace temp table this_import as "
        "select ?::varchar as inventory, ?::timestamp as imported_at, ?::timestamp as seen_at, "
        "?::boolean as removes_absent",
        *(inventory, now, min(seen_at or now, now), replace),
    )
    spellings = database.column("select version from arriving union select version from raw.inventory_changes")
    database.execute("create or replace temp table version_keys (spelling varchar, key varchar)")
    database.insert("version_keys", ({"spelling": each, "key": version_key(each)} for each in spellings if each))
    database.run_script("inventory.sql")
    counts = ", ".join(f"count(*) filter (outcome = '{outcome}') as {outcome}" for outcome in Turnover._fields)
    return database.fetch(Turnover, f"select {counts} from compared")[0]


def doubtful_dates(database: Database) -> list[str]:
    """Of the inventory that was just stored: each `since` that was ignored, or that shortened an exposure."""
    ignored = database.column("select name from compared where stated_since is not null and since is null order by 1")
    later = database.column(
        "select compared.name from compared join raw.inventory_changes as changes using (inventory, name, engine) "
        "where outcome = 'unchanged' and position = latest_position "
        "and changes.since > coalesce(held_since, date '0001-01-01') order by 1"
    )
    return [
        *(
            f"{name}: its since is no later than its last version's, so the new one counts from today"
            for name in ignored
        ),
        *(f"{name}: its since has moved forward with no new version, and its SLA clocks with it" for name in later),
    ]


def inventory_size(database: Database, inventory: str) -> int:
    """How many rows it has now. A removal is a change to no version."""
    (size,) = database.column(
        "select count(*) from (select 1 from raw.inventory_changes where inventory = ? "
        "group by name, engine having max(position) = max(position) filter (version is not null))",
        inventory,
    )
    return int(size)


def inventory_versions(database: Database, engine: str) -> list[str]:
    query = "select distinct version from raw.inventory_changes where engine = ? and version is not null"
    return database.column(query, engine)


def release_versions(database: Database, engine: str) -> list[str]:
    return database.column("select version from core.releases where engine = ?", engine)


def inventory_names(database: Database) -> set[str]:
    return set(database.column("select name from raw.inventory_hosts union select inventory from raw.inventory_hosts"))


def store_measurements(database: Database, measurements: Iterable[Measurement], now: datetime) -> None:
    database.insert("raw.measurements", ({**asdict(each), "imported_at": now} for each in measurements))
    database.execute(
        "delete from raw.measurements where rowid in (select rowid from raw.measurements qualify row_number() "
        "over (partition by product, engine, axis, measured_on, source order by imported_at desc) > 1)"
    )
