"""The last step of every run."""

from typing import Any

import dagster as dg

from pipelines.alerting.dispatch import alert_on_news
from pipelines.defs.assets import metadata
from pipelines.defs.assets.metadata import Result
from pipelines.defs.logs import shown_in_run
from pipelines.defs.resources import Listener, Runtime
from pipelines.render import layouts

_DELIVERED = "Red: a channel has not accepted its alerts. Yellow: an owner has no channel, or a route no owner."
_NO_CHANNEL = "No channel is set, so nobody is alerted. Add webhooks or apprise under [alerts] in the settings."


@dg.asset(
    group_name="alerts",
    deps=["exposures", "pin_lag", "vulns", "source_ages"],
    check_specs=[dg.AssetCheckSpec("delivered", asset="alerts", description=_DELIVERED)],
)
def alerts(context: dg.AssetExecutionContext, runtime: Runtime, listener: dg.ResourceParam[Listener]) -> Result:
    """What is new since the last run, sent through the outbox to each channel."""
    settings = runtime.settings()
    with shown_in_run(context):
        dispatch = alert_on_news(runtime.workspace, settings, context.job_name)
    context.log.info(f"Alerts raised: {dispatch.raised}. Channels that failed: {len(dispatch.failures)}.")
    for retirement in dispatch.retirements:
        context.log.warning(retirement)
    listener.on_dispatch(dispatch)
    with runtime.queries() as queries:
        shown: dict[str, Any] = {
            "raised": dispatch.raised,
            "latest": metadata.table(layouts.ALERTS, queries.alerts().rows, "pinlag alerts"),
        }
        shape = metadata.shape(queries.database, "alerts")
    failures = [f"{channel}: {error}" for channel, error in dispatch.failures.items()]
    gaps = dispatch.gaps if settings.alerts.routes_by_key else [_NO_CHANNEL]
    yield metadata.materialized(context, shown | shape, metadata.check("delivered", failures, gaps))
