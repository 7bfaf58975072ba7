"""Assembles the Dagster definitions, and runs their jobs in this process."""

from collections.abc import Iterable
from contextlib import AbstractContextManager

import dagster as dg
from dagster._core.definitions.definitions_load_context import (
    DefinitionsLoadContext,
    DefinitionsLoadType,
    StateBackedDefinitionsLoader,
)

from models.errors import InputError
from models.settings.schema import Settings
from pipelines.defs import automation
from pipelines.defs.assets import metadata, metrics, record
from pipelines.defs.assets.alerts import alerts
from pipelines.defs.assets.core import build_core
from pipelines.defs.assets.exposures import exposures_asset
from pipelines.defs.assets.sources import fetch_sources
from pipelines.defs.history import thin_history
from pipelines.defs.resources import Listener, Runtime
from pipelines.home.last_good import last_good_settings

_PAGES = (
    "actions",
    "changes",
    "compliance",
    "exposures",
    "timeline",
    "pin_lag",
    "vulns",
    "cadence",
    "carriers",
    "adoption",
    "posture",
    "leads",
    "source_ages",
    "alerts",
)
_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
_NOBODY = Listener()


class CodeLocation(StateBackedDefinitionsLoader[list[str]]):
    """Gives a run the checks of the products that were watched when the code location was loaded.

    Each run loads the definitions again, and Dagster refuses it if they have other checks than the UI asked for.
    """

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._settings = _settings_to_load(runtime)

    @property
    def defs_key(self) -> str:
        return "pinlag/products"

    def fetch_state(self) -> list[str]:
        return list(self._settings.products)

    def defs_from_state(self, state: list[str]) -> dg.Definitions:
        return build_definitions(self._runtime, self._settings, state)


def _settings_to_load(runtime: Runtime) -> Settings:
    """A mistake fails each run. The code location still loads, or no sensor would be left to alert on that."""
    try:
        return automation.checked_settings(runtime)
    except InputError:
        if DefinitionsLoadContext.get().load_type == DefinitionsLoadType.RECONSTRUCTION:
            raise
        return last_good_settings(runtime.workspace)


def build_definitions(
    runtime: Runtime, settings: Settings | None = None, products: Iterable[str] | None = None
) -> dg.Definitions:
    """`products` get an SLA check of their own. By default they are those of the settings."""
    settings = settings or runtime.settings()
    return dg.Definitions(
        assets=_assets(settings.products if products is None else products),
        jobs=automation.JOBS.values(),
        schedules=automation.schedules(settings.schedules),
        sensors=automation.sensors(settings.schedules),
        resources={"runtime": runtime, "listener": _NOBODY},
        # A process for each step would take twenty times as long.
        executor=dg.in_process_executor,
    )


def _assets(products: Iterable[str]) -> list[dg.AssetsDefinition]:
    read = [*record.ASSETS, exposures_asset(products), *metrics.ASSETS, alerts]
    return [fetch_sources, build_core, *(each.map_asset_specs(_with_links) for each in read)]


def _with_links(spec: dg.AssetSpec) -> dg.AssetSpec:
    """An asset's first page shows its columns before its results, so its description leads to the results."""
    links = " | ".join(map(metadata.link, _PAGES))
    own = f"**{metadata.link(spec.key.path[0], 'See the latest results')}**"
    return spec.replace_attributes(description=f"{spec.description}\n\n{own}\n\n{links}")


def run_job(runtime: Runtime, name: str, listener: Listener = _NOBODY) -> None:
    """Defines only this job: the other jobs, the schedules and the sensors would be resolved for nothing."""
    settings = runtime.settings()
    automation.schedules(settings.schedules)  # refuses a bad cron expression before `serve` meets it
    definitions = dg.Definitions(
        assets=_assets(settings.products),
        jobs=[automation.JOBS[name]],
        resources={"runtime": runtime, "listener": listener},
    )
    with _instance(runtime) as instance:
        if instance.is_persistent:  # first, so that runs that keep failing are thinned too
            thin_history(runtime.workspace.dagster_home)
        definitions.resolve_job_def(name).execute_in_process(run_config=_QUIET, instance=instance)


def _instance(runtime: Runtime) -> AbstractContextManager[dg.DagsterInstance]:
    """Once `serve` has been used, a run from the command line shows in its UI too."""
    home = runtime.workspace.dagster_home
    if (home / "dagster.yaml").exists():
        return dg.DagsterInstance.from_config(str(home))
    return dg.DagsterInstance.ephemeral(settings={"telemetry": {"enabled": False}})
