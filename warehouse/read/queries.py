"""The questions that commands, assets and reports ask of the metrics."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Generic, NamedTuple

from models.alerting.overview import Overview
from models.errors import InputError
from models.rows import (
    ANY_ENGINE,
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
    """Answers within a scope. A list with no product or flaw column is narrowed to their engines instead."""

    def __init__(self, database: Database, scope: Scope) -> None:
        self.database, self.scope = database, scope
        self.day = literal(scope.as_of)

    def vulns(self, since: date | None = None) -> Listing[VulnRow]:
        since = since or (date.min if self.scope.vulns else None)
        return self._select(VulnRow, f"vulns_as_of({self.day}, since := {literal(since)})", by_vuln=True)

    def cadence(self, since: date | None = None) -> Listing[CadenceRow]:
        return self._select(CadenceRow, f"cadence_as_of({self.day}, since := {literal(since)})")

    def pins(self, *, watched_only: bool = False) -> Listing[PinRow]:
        where = "inventory is null" if watched_only else "true"
        return self._select(PinRow, f"pins_as_of({self.day})", self._holder, where=where)

    def pin_history(self, *, watched_only: bool = False) -> Listing[PinChangeRow]:
        where = "inventory is null" if watched_only else "true"
        return self._select(PinChangeRow, f"pin_history_as_of({self.day})", self._holder, where=where)

    def exposures(self, *, closed_too: bool = False) -> Listing[ExposureRow]:
        where = "true" if closed_too else "open"
        return self._select(
            ExposureRow, f"exposures_as_of({self.day})", self._holder_or_heir, by_vuln=True, where=where
        )

    def exposure_spans(self) -> Listing[ExposureSpanRow]:
        return self._select(
            ExposureSpanRow, f"exposure_spans_as_of({self.day})", self._holder, by_vuln=True, where="inventory is null"
        )

    def posture(self, *, watched_only: bool = False) -> Listing[PostureRow]:
        where = "inventory is null" if watched_only else "true"
        return self._select(PostureRow, f"posture_as_of({self.day})", self._holder_or_heir, where=where)

    def exposure_groups(self) -> Listing[ExposureGroup]:
        return self._select(ExposureGroup, f"exposure_groups_as_of({self.day}, {self.product_names})", by_vuln=True)

    def pin_groups(self) -> Listing[PinGroup]:
        return self._select(PinGroup, f"pin_groups_as_of({self.day}, {self.product_names})")

    def reviews(self) -> Listing[ReviewRow]:
        return self._select(ReviewRow, f"reviews_as_of({self.day})", by_vuln=True)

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
        conditions = [f"{column} in {literal_list(values)}" for column, values in named.items() if values]
        return Listing(
            self.database,
            AlertRow,
            f"from alerts where {' and '.join([f'raised_at::date <= {self.day}', *conditions])}",
        )

    def sources(self, *, idle: bool = False) -> Listing[SourceRow]:
        """The sources that the answers in scope rest on; or else the carriers that nothing uses."""
        own = f"select source from core.pins where {self._holder}"
        where = f"product is null or source in ({own})" if self.scope.products else "true"
        if self.scope.products:
            held = f"select inventory from core.pins where inventory is not null and {self._holder}"
            others = f"select source from core.sources where inventory is not null and inventory not in ({held})"
            where = f"({where}) and source not in ({others})"
        where = f"({where}) and is_idle = {idle}"
        return Listing(
            self.database,
            SourceRow,
            f"from sources_as_of({self.day}) where (engine is null or {self.of_engines}) and ({where})",
        )

    def overview(self) -> Overview:
        return Overview(
            self.scope.as_of,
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
        return set.intersection(*narrowed) if narrowed else None

    def _engines_of(self, name: str) -> list[str]:
        if not (own := self.database.column(f"select distinct engine from core.pins where {_held_by([name])}")):
            raise InputError(f"no product, host or inventory is named {name!r}")
        return own

    @property
    def of_engines(self) -> str:
        return "true" if self._engines is None else f"engine in {literal_list(self._engines)}"

    @property
    def of_vulns(self) -> str:
        return f"vuln in {literal_list(self.vuln_names)}" if self.scope.vulns else "true"

    @property
    def _holder_or_heir(self) -> str:
        return f"(product in {self.product_names} or inventory in {self.product_names})"

    @property
    def _holder(self) -> str:
        return _held_by(self.scope.products)

    def _select(
        self, row_type: type[R], relation: str, by_product: str = "true", *, by_vuln: bool = False, where: str = "true"
    ) -> Listing[R]:
        conditions = [where, f"({self.of_engines} or engine = {literal(ANY_ENGINE)})"]
        if self.scope.products:
            conditions.append(by_product)
        if by_vuln:
            conditions.append(self.of_vulns)
        return Listing(self.database, row_type, f"from {relation} where {' and '.join(conditions)}")


def _held_by(products: Iterable[str]) -> str:
    """The products' own pins, and those of the products that they run inside."""
    names = literal_list(products)
    outer = f"select outer_product from core.layers where layers.product in {names}"
    return f"(product in {names} or inventory in {names} or (inventory is null and product in ({outer})))"
