"""The questions that commands, assets and reports ask of the metrics."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Generic, NamedTuple

from models.alerting.overview import Overview
from models.errors import InputError
from models.rows import (
    ANY_ENGINE,
    ActionRow,
    AlertRow,
    CadenceRow,
    ExposureGroup,
    ExposureRow,
    ExposureSpanRow,
    LeadRow,
    PinChangeRow,
    PinGroup,
    PinRow,
    PostureRow,
    R,
    ReviewRow,
    SourceRow,
    VulnRow,
)
from warehouse.database import Database, literal, literal_list

if TYPE_CHECKING:
    from models.classification import FlawClass, Qualifier


_TABLE_NUMBERS = count()


class EngineRow(NamedTuple):
    engine: str
    repo: str
    names: list[str]
    is_synced: bool
    lineage: str


class FlawRow(NamedTuple):
    flaw_id: int
    vuln: str
    identity: str
    engine: str | None
    state: str
    attribution: str
    ids: list[str]
    title: str | None
    flaw_class: "FlawClass"
    qualifier: "Qualifier | None"
    needs_review: bool
    reasons: list[str]
    severity: str | None
    disclosed: date | None
    exploited_on: date | None
    epss: float | None
    affected_versions: str
    disagreements: list[str]
    preconditions: list[str]
    workarounds: list[str]


@dataclass(frozen=True)
class Scope:
    """Several values for one filter mean either."""

    as_of: date
    products: tuple[str, ...] = ()
    engines: tuple[str, ...] = ()
    vulns: tuple[str, ...] = ()
    owners: tuple[str, ...] = ()


@dataclass(frozen=True)
class Listing(Generic[R]):
    """A query's rows. Iterating streams them, since a large fleet has a million."""

    database: Database
    row_type: type[R]
    query: str

    def __iter__(self) -> Iterator[R]:
        return self.database.stream(self.row_type, self.query)

    @cached_property
    def rows(self) -> list[R]:
        return list(self)


class Queries:
    """Answers within a scope. A list with no product, owner or flaw column is narrowed to their engines instead."""

    def __init__(self, database: Database, scope: Scope) -> None:
        self.database, self.scope = database, scope
        self.day = literal(scope.as_of)

    def vulns(self, since: date | None = None) -> Listing[VulnRow]:
        since = since or (date.min if self.scope.vulns else None)
        return self._select(VulnRow, f"vulns_as_of({self.day}, since := {literal(since)})", self.of_vulns)

    def cadence(self, since: date | None = None) -> Listing[CadenceRow]:
        return self._select(CadenceRow, f"cadence_as_of({self.day}, since := {literal(since)})")

    def pins(self, *, watched_only: bool = False) -> Listing[PinRow]:
        return self._select(PinRow, f"pins_as_of({self.day})", self._of_pins, _of_products(watched_only))

    def pin_history(self, *, watched_only: bool = False) -> Listing[PinChangeRow]:
        return self._select(PinChangeRow, f"pin_history_as_of({self.day})", self._of_pins, _of_products(watched_only))

    def exposures(self, *, closed_too: bool = False) -> Listing[ExposureRow]:
        relation = f"exposures_as_of({self.day})"
        return self._select(ExposureRow, relation, self._of_holders, self.of_vulns, "true" if closed_too else "open")

    def exposure_spans(self) -> Listing[ExposureSpanRow]:
        held = f"product in (select subject from {self.cohorts})" if self.is_narrowed else "true"
        return self._select(
            ExposureSpanRow, f"exposure_spans_as_of({self.day})", held, self.of_vulns, "inventory is null"
        )

    def posture(self, *, watched_only: bool = False) -> Listing[PostureRow]:
        return self._select(PostureRow, f"posture_as_of({self.day})", self._of_holders, _of_products(watched_only))

    def exposure_groups(self) -> Listing[ExposureGroup]:
        return Listing(self.database, ExposureGroup, f"from {self._exposure_groups}")

    def actions(self) -> Listing[ActionRow]:
        return Listing(self.database, ActionRow, f"from actions_of({literal(self._exposure_groups)})")

    @cached_property
    def _exposure_groups(self) -> str:
        relation = f"exposure_groups_as_of({self.day}, {self.product_names})"
        return self._kept(self._select(ExposureGroup, relation, self.of_vulns, self.of_owners).query)

    @cached_property
    def record(self) -> str:
        """The table of each exposure's states. A host's record is that of its pools."""
        names = self.product_names
        pools = f"select track_id from core.members where is_inventory and product in {names}"
        held = f"(product in {names} or track_id in ({pools}))" if self.scope.products else "true"
        conditions = " and ".join([held, self.of_engines, self.of_vulns, self.of_owners])
        return self._kept(f"from record_as_of({self.day}) where {conditions}")

    def _kept(self, query: str) -> str:
        """The name of a temporary table with the query's rows, for what several answers start from."""
        name = f"kept_{next(_TABLE_NUMBERS)}"
        self.database.execute(f"create temp table {name} as {query}")
        return name

    def pin_groups(self) -> Listing[PinGroup]:
        return self._select(PinGroup, f"pin_groups_as_of({self.day}, {self.product_names}, {self._owner_names})")

    def reviews(self) -> Listing[ReviewRow]:
        return self._select(ReviewRow, f"reviews_as_of({self.day})", self.of_vulns)

    def leads(self) -> Listing[LeadRow]:
        where = (
            f"list_has_any(string_split(engine, ', '), {literal_list(self._engines)})"
            if self._engines is not None
            else "true"
        )
        if self.scope.vulns:
            where += f" and list_has_any(string_split(vuln, ', '), {literal_list(self.vuln_names)})"
        return Listing(self.database, LeadRow, f"from leads_as_of({self.day}) where {where}")

    def alerts(self) -> Listing[AlertRow]:
        named = {"product": self.scope.products, "vuln": self.vuln_names, "engine": self.engine_names}
        named["owner"] = self.scope.owners
        conditions = [f"{column} in {literal_list(values)}" for column, values in named.items() if values]
        return Listing(
            self.database,
            AlertRow,
            f"from alerts where {' and '.join([f'raised_at::date <= {self.day}', *conditions])}",
        )

    def sources(self, *, idle: bool = False) -> Listing[SourceRow]:
        """The sources that the answers in scope rest on; or else the carriers that nothing uses."""
        where = "true"
        if self.is_narrowed:
            held = f"(select subject from {self.cohorts})"
            of_others = f"select source from core.sources where coalesce(inventory, product) not in {held}"
            # An inventory that could never be read has no hosts to tell whose it is.
            where = f"source not in ({of_others}) or source in ({self._unread_inventories})"
        where = f"({where}) and is_idle = {idle}"
        return Listing(
            self.database,
            SourceRow,
            f"from sources_as_of({self.day}) where (engine is null or {self.of_engines}) and ({where})",
        )

    def overview(self) -> Overview:
        return Overview(
            self.scope.as_of,
            self.actions().rows,
            self.exposure_groups().rows,
            self.pin_groups().rows,
            self.reviews().rows,
            self.sources().rows,
            self.unknown_vulns,
        )

    def find_engine(self, name: str) -> EngineRow | None:
        wanted = "".join(filter(str.isalnum, name.lower()))
        found = [row for row in self._all_engines if row.engine == name or wanted in row.names]
        return min(found, key=lambda row: row.engine != name, default=None)

    def engine(self, name: str) -> EngineRow:
        if not (found := self.find_engine(name)):
            known = ", ".join(row.engine for row in self._all_engines)
            raise InputError(f"no engine is named {name!r} (known: {known}; `pinlag carriers` lists what ships them)")
        return found

    @cached_property
    def _all_engines(self) -> list[EngineRow]:
        return self.database.fetch(EngineRow, "from core.engines")

    @cached_property
    def last_day(self) -> date:
        """Today, or the scope's day if that is later. No version can be dated after it."""
        today: date = self.database.column("select utc_today()")[0]
        return max(today, self.scope.as_of)

    @cached_property
    def flaws_named(self) -> list[FlawRow]:
        """The flaws that go by the scope's ids or aliases, once for each engine."""
        if not self.scope.vulns:
            return []
        asked = literal_list(each.strip().lower() for each in self.scope.vulns)
        return self.database.fetch(FlawRow, f"from core.flaws where list_has_any([lower(i) for i in ids], {asked})")

    @cached_property
    def vuln_names(self) -> list[str]:
        """The scope's flaws by their present names. One that is not known keeps the name that was given."""
        names = {each.lower(): flaw.vuln for flaw in self.flaws_named for each in flaw.ids}
        return [names.get(each.strip().lower(), each) for each in self.scope.vulns]

    @property
    def unknown_vulns(self) -> list[str]:
        active = {flaw.vuln for flaw in self.flaws_named if flaw.state == "active"}
        return [asked for asked, name in zip(self.scope.vulns, self.vuln_names, strict=True) if name not in active]

    @cached_property
    def engine_names(self) -> list[str]:
        return [self.engine(name).engine for name in self.scope.engines]

    @property
    def product_names(self) -> str:
        """As a list in SQL, or null for all."""
        return literal_list(self.scope.products) if self.scope.products else "null::varchar[]"

    @cached_property
    def _engines(self) -> set[str] | None:
        narrowed = []
        if self.scope.engines:
            narrowed.append(set(self.engine_names))
        if self.scope.vulns:
            narrowed.append({row.engine for row in self.flaws_named if row.engine})
        if self.scope.products:
            narrowed.append({engine for name in self.scope.products for engine in self._engines_of(name)})
        if self.scope.owners:
            narrowed.append(self._engines_of_owners())
        return set.intersection(*narrowed) if narrowed else None

    def _engines_of(self, name: str) -> list[str]:
        named = literal(name)
        subjects = f"select subject from core.terms where holder = {named}"
        held = f"product = {named} or coalesce(inventory, product) in ({subjects})"
        if not (own := self.database.column(f"select distinct engine from core.pins where {held}")):
            raise InputError(f"no product, host or inventory is named {name!r}")
        return own

    def _engines_of_owners(self) -> set[str]:
        """Of any time, so that an owner's past can be asked for."""
        owned = self.database.rows(
            "select coalesce(own_owner, default_owner) as owner, list(distinct engine) as engines "
            "from core.cohorts join core.terms using (subject, is_inventory) where owner is not null group by owner"
        )
        engines = {row["owner"]: row["engines"] for row in owned}
        if unknown := [owner for owner in self.scope.owners if owner not in engines]:
            raise InputError(f"no owner is named {unknown[0]!r} (known: {', '.join(sorted(engines)) or 'none'})")
        return {engine for owner in self.scope.owners for engine in engines[owner]}

    @property
    def of_engines(self) -> str:
        return "true" if self._engines is None else f"engine in {literal_list(self._engines)}"

    @property
    def of_vulns(self) -> str:
        return f"vuln in {literal_list(self.vuln_names)}" if self.scope.vulns else "true"

    @property
    def of_owners(self) -> str:
        return f"owner in {self._owner_names}" if self.scope.owners else "true"

    @property
    def _owner_names(self) -> str:
        return literal_list(self.scope.owners) if self.scope.owners else "null::varchar[]"

    @property
    def cohorts(self) -> str:
        """What the scope's products, hosts and owners hold on its day."""
        return f"(from cohorts_as_of({self.day}, {self.product_names}) where {self.of_owners})"

    @property
    def is_narrowed(self) -> bool:
        return bool(self.scope.products or self.scope.owners)

    @property
    def _unread_inventories(self) -> str:
        is_asked = f"inventory in {self.product_names}" if self.scope.products else "true"
        return f"select source from core.sources where inventory is not null and data_through is null and {is_asked}"

    @property
    def _of_holders(self) -> str:
        names = self.product_names
        return (
            f"(product in {names} or inventory in {names}) and {self.of_owners}"
            if self.scope.products
            else self.of_owners
        )

    @property
    def _of_pins(self) -> str:
        """The holders' own pins, and those of the products that they run inside."""
        if not self.is_narrowed:
            return "true"
        outer = f"select subject from {self.cohorts} where inherited_from is not null"
        return f"({self._of_holders} or (inventory is null and product in ({outer})))"

    def _select(self, row_type: type[R], relation: str, *conditions: str) -> Listing[R]:
        where = " and ".join([f"({self.of_engines} or engine = {literal(ANY_ENGINE)})", *conditions])
        return Listing(self.database, row_type, f"from {relation} where {where}")


def _of_products(watched_only: bool) -> str:
    return "inventory is null" if watched_only else "true"
