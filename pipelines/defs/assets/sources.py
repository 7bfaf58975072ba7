"""An asset for each kind of source, and for each kind of import.

A failed source fails its check, and the run goes on with its last good data.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import dagster as dg

from models.sources import IMPORTED, SourceState
from pipelines.defs.assets import metadata
from pipelines.defs.logs import shown_in_run
from pipelines.defs.resources import Listener, Runtime
from pipelines.home import refresh
from pipelines.render import freshness, words
from pipelines.sources.registry import KINDS, expected_sources, in_rounds, to_fetch
from warehouse.load import raw

# The step that rebuilds and publishes the warehouse.
REBUILD_STEP = "build_core"


class _Import(NamedTuple):
    asset: str
    table: str
    description: str
    # Which of the table's rows are imported ones.
    condition: str = "true"


_IMPORTS = (
    _Import("imported_records", "records", "Records from `pinlag import advisories`.", f"source = '{IMPORTED}'"),
    _Import("inventories", "inventory_changes", "Each version that a host has had, from `pinlag import inventory`."),
    _Import("measurements", "measurements", "Measured attack surface, from `pinlag import surface`."),
)


def filling(*tables: str) -> list[str]:
    """The assets that fill these tables of the schema `raw`."""
    return [each.asset for each in KINDS if each.table in tables] + [
        each.asset for each in _IMPORTS if each.table in tables
    ]


_SPECS = [
    *(
        dg.AssetSpec(
            kind.asset, description=kind.description, deps=filling(*kind.reads), group_name="sources", skippable=True
        )
        for kind in KINDS
    ),
    *(
        dg.AssetSpec(
            each.asset,
            description=f"{each.description} Materializing it counts what has been imported.",
            group_name="imports",
            skippable=True,
        )
        for each in _IMPORTS
    ),
]
_CHECKS = [dg.AssetCheckSpec("answered", asset=kind.asset, description="Red: its last fetch failed.") for kind in KINDS]


@dg.multi_asset(specs=_SPECS, check_specs=_CHECKS, can_subset=True)
def fetch_sources(
    context: dg.AssetExecutionContext, runtime: Runtime, listener: dg.ResourceParam[Listener]
) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
    """One step for all of them, so that slow services and clones are waited for side by side."""
    selected = {key.path[0] for key in context.selected_asset_keys}
    checked = {key.asset_key.path[0] for key in context.selected_asset_check_keys}
    kinds = [kind for kind in KINDS if kind.asset in selected]
    imports = [each for each in _IMPORTS if each.asset in selected]
    settings, workspace = runtime.settings(), runtime.workspace
    with shown_in_run(context):
        if runtime.offline:
            context.log.info("Offline: only inventories' files are read")
        if due := to_fetch(kinds, settings, offline=runtime.offline):
            refresh.fetch(workspace, settings, due, listener.on_outcome)
        if selected and not context.job_def.has_node(REBUILD_STEP):
            refresh.rebuild(workspace, settings)
    with refresh.seeded(workspace, settings, publish=False) as database:
        states = raw.source_states(database, expected_sources(settings))
        shapes = {table: metadata.shape(database, f"raw.{table}", 0) for table in {kind.table for kind in kinds}}
        imported = {i.asset: metadata.shape(database, f"(from raw.{i.table} where {i.condition})") for i in imports}
    for asset, shape in imported.items():
        yield metadata.materialized(context, shape, asset=asset)
    for kind in (kind for together in in_rounds(KINDS) for kind in together):  # Dagster wants upstream assets first
        own = [state for state in states if state.kind == kind.name]
        if kind.asset in selected:
            yield metadata.materialized(context, shapes[kind.table] | _counts(own), asset=kind.asset)
        if kind.asset in checked:
            failures = freshness.failures([each for each in own if not each.is_idle])
            yield metadata.check("answered", failures, asset=kind.asset)


def _counts(states: Sequence[SourceState]) -> dict[str, Any]:
    return {
        "dagster/row_count": sum(state.rows for state in states),
        "set_aside": sum(state.set_aside for state in states),
        "failed_sources": sum(bool(state.error) for state in states),
        "data_ends": metadata.bullets(
            [f"{state.source}: {words.text(state.data_through) or 'not synced'}" for state in states],
            "pinlag status --format json",
        ),
    }
