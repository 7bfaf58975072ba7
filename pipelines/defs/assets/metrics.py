"""The assets that people read. Each shows one view of the warehouse as of today."""

from typing import Any

import dagster as dg

from pipelines.defs.assets import columns, metadata
from pipelines.defs.assets.core import JUDGED
from pipelines.defs.assets.metadata import Result
from pipelines.defs.assets.sources import filling
from pipelines.defs.resources import Runtime
from pipelines.render import charts, freshness, layouts, words
from pipelines.render import posture as posture_notes
from pipelines.sources.registry import KINDS
from warehouse.read import carriers as vendors


@dg.asset(
    group_name="metrics",
    deps=JUDGED,
    check_specs=[
        dg.AssetCheckSpec("no_pin_vanished", asset="pin_lag", description="Red: a pin has left its repository.")
    ],
)
def pin_lag(context: dg.AssetExecutionContext, runtime: Runtime) -> Result:
    """How far each pin is behind upstream, and for how long it has not changed."""
    with runtime.queries() as queries:
        groups = queries.pin_groups().rows
        shape = metadata.shape(queries.database, "pins", sum(row.hosts for row in groups))
    vanished = [words.blind_spot(row) for row in groups if row.basis == "vanished" and row.alert]
    plotted = {
        metadata.label("days_behind", f"{row.subject}_{row.engine}"): row.days_behind
        for row in groups
        if not row.is_inventory and row.days_behind is not None
    }
    shown = {
        "pins": metadata.table(columns.PINS, groups, "pinlag pins"),
        "chart": metadata.chart("Pin lag", charts.pin_lag(groups)),
    }
    yield metadata.materialized(context, shown | plotted | shape, metadata.check("no_pin_vanished", vanished))


@dg.asset(group_name="metrics", deps=JUDGED)
def timeline(context: dg.AssetExecutionContext, runtime: Runtime) -> Result:
    """Each product's pins over 24 months, against disclosures and the days on which it was exposed."""
    with runtime.queries() as queries:
        chart = metadata.chart("Timeline", charts.timeline(queries))
        yield metadata.materialized(context, {"chart": chart} | metadata.shape(queries.database, "exposure_spans"))


@dg.asset(
    group_name="metrics",
    deps=["flaws", "releases", "pin_spans"],
    check_specs=[dg.AssetCheckSpec("nothing_to_review", asset="vulns", description="Red: records wait for review.")],
)
def vulns(context: dg.AssetExecutionContext, runtime: Runtime) -> Result:
    """The engines' flaws of the last 24 months, with their class and days to patch."""
    with runtime.queries() as queries:
        rows, reviews = queries.vulns().rows, queries.reviews().rows
        shape = metadata.shape(queries.database, "vulns", len(rows))
    waiting = [f"{row.vuln} ({row.engine}): {row.reason}" for row in reviews]
    shown = {
        "flaws": metadata.table(layouts.VULNS, rows, "pinlag vulns"),
        "to_review": metadata.table(layouts.REVIEWS, reviews, "pinlag reviews"),
    }
    escapes = sum(row.flaw_class == "escape" for row in rows)
    yield metadata.materialized(
        context, shown | {"escapes": escapes} | shape, metadata.check("nothing_to_review", waiting)
    )


@dg.asset(group_name="metrics", deps=["flaws", "releases"])
def cadence(context: dg.AssetExecutionContext, runtime: Runtime) -> Result:
    """How long each engine takes from a disclosure to a fixed release, for each disclosure model."""
    with runtime.queries() as queries:
        rows = queries.cadence().rows
        shape = metadata.shape(queries.database, "cadence", len(rows))
    yield metadata.materialized(context, {"cadence": metadata.table(layouts.CADENCE, rows, "pinlag cadence")} | shape)


@dg.asset(group_name="metrics", deps=["carrier_releases", "source_ages"])
def carriers(context: dg.AssetExecutionContext, runtime: Runtime) -> Result:
    """Which engine version each stable release of a carrier ships."""
    with runtime.queries() as queries:
        rows, ages = vendors.shipments(queries).rows, freshness.carrier_ages(vendors.sources(queries))
        shape = metadata.shape(queries.database, "carriers", len(rows))
    newest_first = sorted(rows, key=lambda row: row.released, reverse=True)
    yield metadata.materialized(
        context, {"releases": metadata.table(layouts.CARRIERS, newest_first, "pinlag carriers", ages)} | shape
    )


@dg.asset(group_name="metrics", deps=[*JUDGED, "carrier_releases"])
def adoption(context: dg.AssetExecutionContext, runtime: Runtime) -> Result:
    """How long each carrier's release lines, and each watched product, take to ship an upstream fix."""
    with runtime.queries() as queries:
        rows, summary = vendors.adoption_and_summary(queries)
        shape = metadata.shape(queries.database, "adoption", len(rows))
    shown: dict[str, Any] = {
        "by_vendor": metadata.table(layouts.ADOPTION_SUMMARY, summary, "pinlag adoption --summary"),
        "chart": metadata.chart("Days to adopt", charts.adoption(summary)),
        "by_flaw": metadata.table(layouts.ADOPTION, rows, "pinlag adoption"),
        "still_open": sum(row.open for row in rows),
    }
    yield metadata.materialized(context, shown | shape)


@dg.asset(group_name="metrics", deps=[*JUDGED, *filling("measurements")])
def posture(context: dg.AssetExecutionContext, runtime: Runtime) -> Result:
    """Six axes and four questions for each product, joined with measured attack surface. There is no total score."""
    with runtime.queries() as queries:
        rows = queries.posture(watched_only=True).rows
        shape = metadata.shape(queries.database, "posture", len(rows))
    shown = {
        "questions 1 and 2": metadata.table(columns.FIRST_QUESTIONS, rows, "pinlag posture"),
        "questions 3 and 4": metadata.table(columns.LAST_QUESTIONS, rows, "pinlag posture"),
        "axes": metadata.table(layouts.POSTURE_AXES, rows, "pinlag posture", posture_notes.notes(rows)),
    }
    yield metadata.materialized(context, shown | shape)


@dg.asset(group_name="metrics", deps=["flaws", *filling("leads")])
def leads(context: dg.AssetExecutionContext, runtime: Runtime) -> Result:
    """Vendors' bulletins that name an engine. Flaws of the host's kernel, which no pin shows, surface here."""
    with runtime.queries() as queries:
        rows = queries.leads().rows
        shape = metadata.shape(queries.database, "leads", len(rows))
    yield metadata.materialized(context, {"leads": metadata.table(layouts.LEADS, rows, "pinlag leads")} | shape)


@dg.asset(
    group_name="metrics",
    deps=[*(kind.asset for kind in KINDS), "verdicts"],
    check_specs=[
        dg.AssetCheckSpec("all_fresh", asset="source_ages", description="Red: a source is stale, failed or not synced.")
    ],
)
def source_ages(context: dg.AssetExecutionContext, runtime: Runtime) -> Result:
    """Where each source's data ends. Staleness is judged from its last success, not from the last run."""
    with runtime.queries() as queries:
        rows = queries.sources().rows
        shape = metadata.shape(queries.database, "sources", len(rows))
    problems = [*freshness.failures(rows), *freshness.source_ages([row for row in rows if row.is_stale])]
    shown: dict[str, Any] = {
        "sources": metadata.table(layouts.SOURCES, rows, "pinlag status --format json"),
        "oldest_days": max((r.age_days or 0 for r in rows), default=0),
    }
    yield metadata.materialized(context, shown | shape, metadata.check("all_fresh", problems))


ASSETS = [pin_lag, timeline, vulns, cadence, carriers, adoption, posture, leads, source_ages]
