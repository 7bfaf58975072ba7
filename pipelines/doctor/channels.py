"""Checks the form of each channel's address. No receiver is contacted, and no address is shown."""

import re
from collections.abc import Iterator

import httpx

from models.answers import DoctorRow
from models.errors import InputError
from models.settings.alerts import Alerts
from models.settings.schema import Settings
from pipelines.alerting.receivers import check_addresses
from pipelines.secrets import expand

# Apprise's short form for Teams, with one of the hosts that Microsoft has retired.
_OLD_TEAMS = re.compile(r"workflows?://(?![^/]+\.powerplatform\.com[:/])(?!.*[?&](pa|powerautomate)=)")


def checked(settings: Settings) -> Iterator[DoctorRow]:
    alerts = settings.alerts
    for route_key, route in alerts.routes_by_key.items():
        for index, address in enumerate(route.webhooks):
            yield _checked(settings, f"{route_key}.webhooks[{index}]", address, is_web=True)
        for index, address in enumerate(route.apprise):
            yield _checked(settings, f"{route_key}.apprise[{index}]", address, is_web=False)
    if alerts.heartbeat:
        yield _checked(settings, "alerts.heartbeat", alerts.heartbeat, is_web=True)
    if not alerts.routes_by_key:
        advice = "set alerts.webhooks or alerts.apprise, or nobody hears of an exposure"
        yield DoctorRow("channel", "alerts", "warning", "there is none", advice)


def _checked(settings: Settings, key: str, address: str, *, is_web: bool) -> DoctorRow:
    """Each address on its own, since a sync stops at the first that is bad."""
    alone = Alerts(webhooks=(address,)) if is_web else Alerts(apprise=(address,))
    try:
        check_addresses(settings.model_copy(update={"alerts": alone}))
    except InputError as error:
        _, _, cause = str(error).partition(": ")
        advice = "set it where pinlag runs" if "environment variable" in cause else "correct the address"
        return DoctorRow("channel", key, "failed", cause, advice)
    expanded = expand(address, key)
    if is_web and not _names_a_host(expanded):
        return DoctorRow("channel", key, "failed", "its host or port is not valid", "correct the address")
    if _OLD_TEAMS.match(expanded):
        return DoctorRow(
            "channel", key, "warning", "it posts to a retired path of Teams", "give the workflow's own URL"
        )
    return DoctorRow("channel", key, "ok", "well formed")


def _names_a_host(address: str) -> bool:
    try:
        url = httpx.URL(address)
        return bool(url.host) and "%" not in url.host and (url.port or 0) < 2**16
    except (httpx.InvalidURL, ValueError):
        return False
