"""The report's facts: all of them, and each owner's part."""

from dataclasses import dataclass, replace

from models.alerting.overview import Overview
from models.rows import (
    AdoptionSummary,
    CadenceRow,
    ComplianceRow,
    PinGroup,
    PostureRow,
    ReviewRow,
    SourceRow,
    TrendRow,
)
from models.sources import INVENTORY, Source
from pipelines.render.charts.lanes import Lane, lanes_of
from pipelines.render.report.findings import Finding, Findings
from warehouse.read import carriers, evidence, record
from warehouse.read.queries import Queries

MOST_OWNERS = 30


@dataclass(frozen=True)
class View:
    # Its class in the page.
    key: str
    owner: str | None
    overview: Overview
    actions: list[Finding]
    accepted: list[Finding]
    unjudged: list[Finding]
    trend: list[TrendRow]
    compliance: list[ComplianceRow]
    lanes: list[Lane]
    adoption: list[AdoptionSummary]
    cadence: list[CadenceRow]
    postures: list[PostureRow]

    @property
    def frozen(self) -> list[PinGroup]:
        return sorted(self.overview.frozen, key=lambda row: not row.is_own)

    @property
    def blind_spots(self) -> list[PinGroup]:
        return sorted(self.overview.blind_spots, key=lambda row: not row.is_own)

    @property
    def sources(self) -> list[SourceRow]:
        return self.overview.sources

    @property
    def reviews(self) -> list[ReviewRow]:
        return self.overview.reviews


def views_of(queries: Queries) -> tuple[list[View], int]:
    """The whole, and then the owners with the most urgent work; and how many owners have no view."""
    whole = _whole(queries)
    lists = (whole.overview.actions, whole.overview.exposures, whole.overview.pins, whole.compliance)
    owners = list(dict.fromkeys(queries.scope.owners or [row.owner for rows in lists for row in rows]))
    if len(owners) < 2:
        return [whole], 0
    outer = evidence.outer_products(queries)
    chosen = sorted(owners[:MOST_OWNERS], key=lambda owner: (owner is None, (owner or "").lower()))
    parts = [
        _part(whole, f"o{number}", owner, {product for whose, product in outer if whose == owner})
        for number, owner in enumerate(chosen)
    ]
    return [whole, *parts], len(owners) - len(chosen)


def _whole(queries: Queries) -> View:
    overview = queries.overview()
    findings = Findings(overview)
    return View(
        "all",
        None,
        overview,
        findings.actions(),
        findings.accepted(),
        findings.unjudged(),
        record.trend(queries).rows,
        record.compliance(queries).rows,
        lanes_of(queries),
        carriers.adoption_summary(queries).rows,
        queries.cadence().rows,
        queries.posture(watched_only=not queries.scope.products).rows,
    )


def _part(whole: View, key: str, owner: str | None, outer_products: set[str]) -> View:
    """Narrows rows that are already read, since asking again for each owner would take as long each time."""
    overview = whole.overview
    pins = [
        row for row in overview.pins if row.owner == owner or (row.subject in outer_products and not row.is_inventory)
    ]
    products = {row.subject for row in pins if not row.is_inventory}
    inventories = {Source(INVENTORY, inventory=row.subject).name for row in pins if row.is_inventory}
    engines = {None, *(row.engine for row in pins)}

    def rests_on(row: SourceRow) -> bool:
        # An inventory that could never be read has no hosts to tell whose it is.
        is_of_others = row.kind == INVENTORY and row.data_through and row.source not in inventories
        return row.engine in engines and row.product in (None, *products) and not is_of_others

    return View(
        key,
        owner,
        replace(
            overview,
            actions=[row for row in overview.actions if row.owner == owner],
            exposures=[row for row in overview.exposures if row.owner == owner],
            pins=pins,
            reviews=[row for row in overview.reviews if row.engine in engines],
            sources=list(filter(rests_on, overview.sources)),
        ),
        [row for row in whole.actions if row.owner == owner],
        [row for row in whole.accepted if row.owner == owner],
        [row for row in whole.unjudged if row.owner == owner],
        [row for row in whole.trend if row.owner == owner],
        [row for row in whole.compliance if row.owner == owner],
        [lane for lane in whole.lanes if lane.product in products],
        [row for row in whole.adoption if row.kind == "product" and row.name in products],
        [row for row in whole.cadence if row.engine in engines],
        [row for row in whole.postures if row.owner == owner],
    )
