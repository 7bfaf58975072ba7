"""The work to do, which is the UI's first page, and how it has gone."""

from collections import Counter
from typing import Any

import dagster as dg

from models.alerting.overview import Overview
from models.rows import SourceRow
from pipelines.defs.assets import columns, metadata, teams
from pipelines.defs.assets.metadata import link
from pipelines.defs.assets.table import Page, Published
from pipelines.defs.assets.views import view
from pipelines.render import charts, first_screen, freshness, layouts, words
from warehouse.read import record

_MOST_AGES = 3
_FURTHER = (
    f"{link('compliance', 'The trend')}, {link('changes', 'what changed')}, {link('exposures', 'every exposure')}, "
    f"{link('pin_lag', 'pins and their commits')}, {link('source_ages', 'sources')}, {link('alerts')}"
)


@view()
def actions(now: Published) -> Page:
    """The upgrades to make, your own first. For each owner, the reasons, the commits and the hosts."""
    by_owner = teams.pages(now.overview, record.hosts(now.queries))
    tally = now.overview.tally
    plotted = {"open_exposures": tally.open, "open_escapes": tally.escapes, "breaches": tally.breaches}
    return Page(_first_page(now.overview) | by_owner | plotted)


def _first_page(overview: Overview) -> dict[str, Any]:
    rows, shown = overview.actions, _warning(overview.sources)
    shown["summary"] = first_screen.headline(overview)
    shown["actions"] = metadata.glance(columns.ACTIONS, rows, "below, also by owner") if rows else words.NO_ACTION
    if notes := [*words.action_legend(rows), *words.without_action(overview.tally)]:
        shown["notes"] = metadata.notice(notes, "under *all actions*")
    if rows:
        notes += words.product_notes(overview.pins, overview.exposures)
        shown["all actions"] = metadata.table(layouts.ACTIONS, rows, "pinlag actions", notes)
    return shown | {"see also": dg.MetadataValue.md(_FURTHER)}


def _warning(sources: list[SourceRow]) -> dict[str, Any]:
    """What a page starts with while a source is stale or has failed."""
    trouble = [*_old_data(sources), *freshness.failures(sources)]
    return {"sources": metadata.notice(trouble, f"in {link('source_ages')}")} if trouble else {}


def _old_data(sources: list[SourceRow]) -> list[str]:
    if not (stale := [row for row in sources if row.is_stale]):
        return []
    ages = freshness.source_ages(stale)
    if len(ages) > _MOST_AGES:  # all of them would push the actions off the screen
        oldest = f"the oldest {freshness.data_age(stale)}"
        ages = [f"{len(stale):,} of {len(sources):,} sources are stale or not synced", oldest]
    return [f"Data is old, so this may be incomplete: {'; '.join(ages)}."]


@view()
def changes(now: Published) -> Page:
    """What opened, breached, closed, was accepted or went out of sight in the last seven days."""
    queries = now.queries
    rows = record.changes(queries).rows
    counts = Counter(row.change for row in rows)
    shown = {
        "period": f"From {record.changes_start(queries)} through {queries.scope.as_of}",
        "latest": metadata.glance(columns.CHANGES, rows, "under *all changes*"),
        "all changes": metadata.table(layouts.CHANGES, rows, "pinlag changes"),
        **{change: counts[change] for change in ("opened", "breached", "closed", "accepted", "out_of_sight")},
    }
    return Page(_warning(queries.sources().rows) | shown)


@view()
def compliance(now: Published) -> Page:
    """Whether things are getting better, and how well each owner kept the SLAs, over the last 90 days."""
    queries = now.queries
    rows, trend = record.compliance(queries).rows, record.trend(queries).rows
    legend = words.compliance_legend(rows)
    shown = {
        "period": f"From {record.period_start(queries)} through {queries.scope.as_of}",
        "trend": metadata.chart("Trend", charts.trend(trend)),
        "by owner": metadata.glance(columns.COMPLIANCE, rows, "under *all figures*"),
        "notes": metadata.notice(legend, "under *all figures*"),
        "all figures": metadata.table(layouts.COMPLIANCE, rows, "pinlag compliance", legend),
        "met": sum(row.met for row in rows),
        "missed": sum(row.missed for row in rows),
    }
    return Page(_warning(queries.sources().rows) | shown)


TABLES = [actions, changes, compliance]
