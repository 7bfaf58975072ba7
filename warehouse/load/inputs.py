"""Tells whether a rebuild would change more than the looks: when each source and host was last seen, and any error."""

from datetime import date

from models.digests import digest
from models.sources import INVENTORY
from warehouse.database import Database

# No table of `core` is made from these. Any other table or column counts, so that a new one cannot be forgotten.
_NOT_READ = ("notes", "incidents", "alerts", "channels", "deliveries", "events")
_WITHOUT_LOOKS = {
    # The day of an inventory's last reading tells for how long it was watched, and that of the tags if they are fresh.
    "sources": "select * exclude (data_through, from_snapshot, attempted_at, error, cursor), "
    f"if(starts_with(source, '{INVENTORY}:'), attempted_at::date, null) as read_on, "
    "if(starts_with(source, 'tags:'), data_through::date, null) as tags_through "
    "from raw.sources where data_through is not null",
    "inventory_hosts": "select * exclude (observed_at) from raw.inventory_hosts",
}


def inputs_digest(database: Database, settings_text: str, day: date) -> str:
    """Of what `core` is made from, beside the code and the looks. The day decides which dates are not yet credible.

    It reads the data itself, so that no writer has to remember to mark a change, and a kill cannot lose the mark.
    """
    tables = database.column(
        "select table_name from duckdb_tables() "
        "where database_name = current_database() and schema_name = 'raw' order by 1"
    )
    queries = [_WITHOUT_LOOKS.get(table, f"from raw.{table}") for table in tables if table not in _NOT_READ]
    # As JSON, since DuckDB's hash of a row stays the same when a value moves from one list to the next.
    sums = [database.column(f"select sum(hash(to_json(held))) from ({query}) as held") for query in queries]
    return digest(f"{day} {sums} {settings_text}", 32)


def record_inputs(database: Database, inputs: str) -> None:
    database.execute("create table core.inputs as select ? as digest", inputs)


def is_built_from(database: Database, inputs: str) -> bool:
    """Call on a core that this code built."""
    return database.column("select digest from core.inputs") == [inputs]


def update_looks(database: Database) -> None:
    """Call within a transaction. Hosts are folded by when they were seen too, so cohorts can split or merge."""
    database.run_script("core/looks.sql")
    database.run_script("core/pools.sql")
