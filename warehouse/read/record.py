"""What changed, how well the SLAs were kept, and which hosts there are."""

from datetime import date

from models.rows import ChangeRow, ComplianceRow, HostRow, TrendRow
from warehouse.database import literal
from warehouse.read.queries import Listing, Queries


def changes(queries: Queries, since: date | None = None) -> Listing[ChangeRow]:
    query = f"from changes_of({literal(queries.record)}, {literal(changes_start(queries, since))})"
    return Listing(queries.database, ChangeRow, query)


def compliance(queries: Queries, since: date | None = None) -> Listing[ComplianceRow]:
    query = f"from compliance_of({literal(queries.record)}, {queries.day}, {literal(period_start(queries, since))})"
    return Listing(queries.database, ComplianceRow, query)


def trend(queries: Queries, since: date | None = None) -> Listing[TrendRow]:
    query = f"from trend_of({literal(queries.record)}, {queries.day}, {literal(period_start(queries, since))})"
    return Listing(queries.database, TrendRow, query)


def changes_start(queries: Queries, since: date | None = None) -> date:
    day: date = queries.database.column(f"select changes_start({queries.day}, {literal(since)})")[0]
    return day


def period_start(queries: Queries, since: date | None = None) -> date:
    """The first day of compliance and of the trend."""
    day: date = queries.database.column(f"select period_start({queries.day}, {literal(since)})")[0]
    return day


def hosts(queries: Queries) -> Listing[HostRow]:
    """Those that were there on the scope's day."""
    names = queries.product_names
    return Listing(
        queries.database,
        HostRow,
        f"select *, product as name, pinned as version from held_as_of('core.members', {queries.day}) "
        f"where is_inventory and {queries.of_owners} and {queries.of_engines} "
        f"and ({names} is null or product in {names} or inventory in {names}) "
        "order by owner, inventory, pool, name, engine",
    )
