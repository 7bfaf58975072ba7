"""How an asset is declared: the table or view that it stands for, and the page that the UI shows of it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from models.alerting.overview import Overview
from models.digests import digest
from models.settings.schema import Settings
from models.sources import SourceState
from pipelines.alerting.dispatch import Dispatch
from pipelines.sources.registry import expected_sources
from warehouse.load import raw
from warehouse.load.inputs import is_built_from
from warehouse.read.queries import Queries


@dataclass
class Published:
    """The warehouse as a run has left it. What several pages need is computed once, when the first asks."""

    queries: Queries
    settings: Settings
    dispatch: Dispatch
    _digests: dict[str, str] = field(default_factory=dict)

    @cached_property
    def overview(self) -> Overview:
        inputs, of_alerts = self.dispatch.overview or ("", None)
        # An import may have been published while the alerts were delivered.
        return of_alerts if of_alerts and is_built_from(self.queries.database, inputs) else self.queries.overview()

    @cached_property
    def source_states(self) -> list[SourceState]:
        return raw.source_states(self.queries.database, expected_sources(self.settings))

    def digest_of(self, relation: str) -> str:
        """Pages show days, so a source or host that was merely seen again on the same day is no change."""
        if relation not in self._digests:
            database = self.queries.database
            columns = database.columns_of(relation).items()
            values = ", ".join(f'"{name}"::date' if kind == "TIMESTAMP" else f'"{name}"' for name, kind in columns)
            # As text, since DuckDB's hash of a row stays the same when a value moves from one list to the next.
            self._digests[relation] = str(database.column(f"select sum(hash(row({values})::text)) from {relation}"))
        return self._digests[relation]


class Findings(NamedTuple):
    """A check is red for problems, and yellow for doubts: what is not known to be wrong, and is not ruled out."""

    problems: Sequence[str]
    doubts: Sequence[str] = ()
    # The number to plot, where a line stands for several problems.
    plotted: int | None = None


class Page(NamedTuple):
    entries: Mapping[str, Any] = {}
    checks: Mapping[str, Findings] = {}


@dataclass(frozen=True, kw_only=True)
class Table:
    asset: str
    group: str
    description: str
    # Its name in the warehouse, or a query in brackets for a part of a table.
    relation: str
    deps: Sequence[str] = ()
    # What the page rests on: the tables, if they are not just the relation, and anything else.
    reads: Iterable[str] = ()
    rests_on: Callable[[Published], object] = lambda _: None
    draw: Callable[[Published], Page] = lambda _: Page()
    # The name and description of each check.
    checks: Mapping[str, str] = field(default_factory=dict)

    def version(self, now: Published) -> str:
        """Changes whenever the rows, the page or a check's result do, and costs far less than they do."""
        tables = [now.digest_of(each) for each in sorted(self.reads or [self.relation])]
        return digest(f"{tables} {self.rests_on(now)} {[*self.checks]}", 16)
