"""What changed, how well the SLAs were kept, and which hosts there are."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from models.rows import ChangeRow, ComplianceRow, HostRow, InventoryRow, TrendRow
from warehouse.database import literal, literal_list
from warehouse.read.queries import Listing, Queries


def changes(queries: Queries, since: date | None = None) -> Listing[ChangeRow]:
    """A handover is listed for both owners."""
    of_owners = f"({queries.of_owners} or heir_owner in {queries.owner_names})"
    record = _record(queries, "core.changes", of_owners)
    query = f"{record} from changes_of('asked', {queries.day}, {literal(changes_start(queries, since))})"
    return Listing(queries.database, ChangeRow, query)


def compliance(queries: Queries, since: date | None = None, *, shipped_too: bool = False) -> Listing[ComplianceRow]:
    """Of what is the user's own, unless the products that come with pinlag are asked for."""
    of_own = "true" if shipped_too or queries.scope.products else "is_own"
    record = _record(queries, "core.periods", f"{queries.of_owners} and {of_own}")
    query = f"{record} from compliance_of('asked', {queries.day}, {literal(period_start(queries, since))})"
    return Listing(queries.database, ComplianceRow, query)


def trend(queries: Queries, since: date | None = None) -> Listing[TrendRow]:
    record = _record(queries, "core.periods", queries.of_owners)
    query = f"{record} from trend_of('asked', {queries.day}, {literal(period_start(queries, since))})"
    return Listing(queries.database, TrendRow, query)


def _record(queries: Queries, table: str, condition: str) -> str:
    """The rows in scope, as `asked`. A host's record is that of its pools."""
    relation = f"record_of('{table}', {queries.day}, {queries.product_names})"
    return f"with asked as (from {relation} where {queries.of_engines} and {queries.of_vulns} and {condition})"


def changes_start(queries: Queries, since: date | None = None) -> date:
    day: date = queries.database.column(f"select changes_start({queries.day}, {literal(since)})")[0]
    return day


def period_start(queries: Queries, since: date | None = None) -> date:
    """The first day of compliance and of the trend."""
    day: date = queries.database.column(f"select period_start({queries.day}, {literal(since)})")[0]
    return day


def inventories(queries: Queries) -> Listing[InventoryRow]:
    return Listing(queries.database, InventoryRow, f"from inventories_as_of({queries.day})")


def hosts(queries: Queries) -> Listing[HostRow]:
    """Those that were there on the scope's day."""
    names = queries.product_names
    return Listing(
        queries.database,
        HostRow,
        f"select *, product as name, pinned as version from held_as_of({queries.day}) "
        f"where is_inventory and {queries.of_owners} and {queries.of_engines} "
        f"and ({names} is null or product in {names} or inventory in {names}) "
        "order by owner, inventory, pool, name, engine",
    )


class LastPeriod(NamedTuple):
    holder: str
    track: str
    is_inventory: bool
    owner: str | None
    engine: str
    identity: str
    starts_on: date
    state: str
    is_watched: bool
    heir_subject: str | None
    heir_track: str | None
    heir_owner: str | None


def last_periods(queries: Queries, identities: Iterable[str]) -> list[LastPeriod]:
    """Of each exposure to these flaws. Those that have not ended come last, and the others by their day."""
    return queries.database.fetch(
        LastPeriod,
        "from core.periods join (select flaw_id, engine, identity from core.flaws) using (flaw_id) "
        f"where identity in {literal_list(identities)} and starts_on <= {queries.day} "
        "qualify starts_on = max(starts_on) over (partition by subject, track, holder, owner, flaw_id) "
        "order by ends_on",
    )


class MoveRow(NamedTuple):
    subject: str
    track: str
    owner: str | None
    next_subject: str
    next_track: str
    next_owner: str | None


def moves(queries: Queries) -> dict[tuple[str | None, ...], list[MoveRow]]:
    """Where hosts have gone from each inventory, pool and owner, the latest first."""
    owners = f"(select subject, default_owner from terms_as_of({queries.day}) where is_inventory)"
    found: defaultdict[tuple[str | None, ...], list[MoveRow]] = defaultdict(list)
    for row in queries.database.stream(
        MoveRow,
        "select moves.* replace (coalesce(next_owner, heirs.default_owner) as next_owner), "
        "coalesce(own_owner, own.default_owner) as owner "
        f"from core.moves join {owners} as own using (subject) join {owners} as heirs on heirs.subject = next_subject "
        "order by day desc",
    ):
        found[row[:3]].append(row)
    return found
