"""The core tables. They are rebuilt and published together, so a reader never sees half of a sync."""

import dagster as dg

from pipelines.defs.assets import metadata
from pipelines.defs.assets.metadata import Result
from pipelines.defs.assets.sources import REBUILD_STEP, filling
from pipelines.defs.logs import shown_in_run
from pipelines.defs.resources import Runtime
from pipelines.home.refresh import rebuild

# What a verdict on a pin rests on.
JUDGED = ["flaws", "releases", "pin_spans", "verdicts"]
_SPECS = [
    dg.AssetSpec(
        "flaws",
        deps=filling("records", "tags", "release_dates", "commit_proofs", "known_exploited", "forecasts"),
        description="Records joined by their aliases, attributed to an engine and classified.",
    ),
    dg.AssetSpec(
        "pin_spans",
        deps=filling("pin_changes", "inventory_changes"),
        description="Each value that a product or an imported host has pinned, and for how long.",
    ),
    dg.AssetSpec(
        "releases",
        # Pinned versions that no release has take a rank in the same order.
        deps=[*filling("tags", "release_dates"), "flaws", "pin_spans"],
        description="Each engine's releases in version order, and named fixes that have no tag yet.",
    ),
    dg.AssetSpec(
        "carrier_releases",
        deps=[*filling("shipments", "commit_proofs"), "flaws", "releases"],
        description="Each stable release of a carrier, with the flaws that it has and is clear of.",
    ),
    dg.AssetSpec(
        "verdicts",
        deps=[*filling("commit_proofs"), "carrier_releases", "flaws", "releases", "pin_spans"],
        description="Whether each distinct pinned value has each flaw, and why.",
    ),
]


@dg.multi_asset(name=REBUILD_STEP, specs=_SPECS, group_name="core")
def build_core(context: dg.AssetExecutionContext, runtime: Runtime) -> Result:
    with shown_in_run(context):
        was_rebuilt = rebuild(runtime.workspace, runtime.settings())
    shown = {"rebuild": "Done" if was_rebuilt else "Skipped: nothing is new"}
    with runtime.queries() as queries:
        for spec in _SPECS:
            name = spec.key.path[0]
            yield metadata.materialized(context, shown | metadata.shape(queries.database, f"core.{name}"), asset=name)
