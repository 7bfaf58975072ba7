"""The alerts that were raised, and whether the channels accepted them."""

from pipelines.defs.assets import metadata
from pipelines.defs.assets.table import Findings, Page, Published, Table
from pipelines.render import layouts

_DELIVERED = "Red: a channel has not accepted its alerts. Yellow: an owner has no channel, or a route no owner."
_NO_CHANNEL = "No channel is set, so nobody is alerted. Add webhooks or apprise under [alerts] in the settings."


def _delivery(now: Published) -> Findings:
    failures = [f"{channel}: {error}" for channel, error in now.dispatch.failures.items()]
    return Findings(failures, now.dispatch.gaps if now.settings.alerts.routes_by_key else [_NO_CHANNEL])


def _draw(now: Published) -> Page:
    latest = metadata.table(layouts.ALERTS, now.queries.alerts().rows, "pinlag alerts")
    return Page({"raised": now.dispatch.raised, "latest": latest}, {"delivered": _delivery(now)})


TABLE = Table(
    asset="alerts",
    group="alerts",
    description="What is new since the last run, sent through the outbox to each channel.",
    relation="alerts",
    deps=["actions", "exposures", "pin_lag", "vulns", "source_ages"],
    reads=["raw.alerts", "raw.deliveries"],
    rests_on=_delivery,
    draw=_draw,
    checks={"delivered": _DELIVERED},
)
