"""Puts the news in the outbox, and has it delivered."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from connectors.http import new_client
from models.alerting.incidents import Condition, news
from models.alerting.overview import Overview
from models.alerting.payload import Details
from models.errors import InputError, SourceError
from models.rows import PinGroup
from models.settings.schema import Settings
from pipelines.alerting.conditions import conditions_of, held_by_unknown_hosts, summary_of
from pipelines.alerting.delivery import deliver
from pipelines.alerting.reach import ReachRow, gaps, holdings_of, reach_of
from pipelines.alerting.receivers import Receiver, receivers_of, web_service
from pipelines.alerting.resolutions import resolution
from pipelines.clock import today, utc_now
from pipelines.home.paths import Workspace
from pipelines.home.refresh import say_waiting
from warehouse import outbox
from warehouse.database import Database
from warehouse.read.queries import Queries, Scope
from warehouse.store import writing

SYNC_JOB = "sync"


@dataclass(frozen=True)
class Dispatch:
    raised: int
    # The error of each channel that still has alerts waiting.
    failures: dict[str, str]
    # A sentence for each owner whom no channel reaches, and for each route that matches nothing.
    gaps: Sequence[str] = ()


def alert_on_news(workspace: Workspace, settings: Settings, job: str) -> Dispatch:
    """Ends a run of `job`: raises its news, delivers what waits, and if all is well pings the heartbeat."""
    with new_client() as client:
        receivers = receivers_of(settings, client)
        channels = [each.channel for each in receivers]
        with writing(workspace.home, on_wait=say_waiting) as database:
            database.set_today(today())
            overview = Queries(database, Scope(today())).overview()
            with database.transaction():
                raised = _enqueue_news(database, overview, receivers, job)
            is_waiting = outbox.has_pending(database, [channel.name for channel in channels])
        failures = deliver(workspace.home, channels) if is_waiting else {}
        if settings.alerts.heartbeat and not failures and not overview.has_lost_an_essential_source:
            heartbeat = web_service(client, settings, settings.alerts.heartbeat, "alerts.heartbeat")
            try:
                heartbeat.get(heartbeat.base)
            except SourceError as error:
                failures["heartbeat"] = str(error)
    return Dispatch(raised, failures, gaps(settings, holdings_of(settings, overview.pins)))


def _enqueue_news(database: Database, overview: Overview, receivers: Sequence[Receiver], job: str) -> int:
    before, conditions = outbox.open_incidents(database), conditions_of(overview)
    # A scheduled job's failure stays open until that job succeeds. A failed `sync` ends with any good run.
    other_jobs = [
        replace(c, level=0) for c in before.values() if c.kind == "run_failed" and c.details.job not in (job, SYNC_JOB)
    ]
    held = [*other_jobs, *held_by_unknown_hosts(overview, before)]
    told, still_open = news(before, [*conditions, *held], partial(resolution, database, overview))
    is_first = not outbox.has_baseline(database)
    newcomers = outbox.register_channels(database, (each.name for each in receivers))
    items = [(each, _takers(receivers, each)) for each in told if not is_first or each.details.was]
    if is_first or newcomers:
        summary = summary_of(overview, conditions)
        items.append((summary, [name for name in _takers(receivers, summary) if name in newcomers]))
    outbox.enqueue(database, items, utc_now())
    outbox.set_open_incidents(database, still_open)
    return len(items)


def _takers(receivers: Sequence[Receiver], condition: Condition) -> list[str]:
    return [
        each.name
        for each in receivers
        if each.channel.wants(condition.kind)
        and (condition.kind == "test" or each.takes(condition.details.was or condition.kind, condition.details))
    ]


def alert_on_failure(workspace: Workspace, settings: Settings, job: str, cause: str) -> Dispatch:
    details = Details(summary=f"Run failed: {job}: {cause}. Its results are not current.", job=job)
    return _raise_one(workspace, settings, Condition(f"run:{job}", "run_failed", 1, details))


def send_test(workspace: Workspace, settings: Settings, pins: Sequence[PinGroup]) -> tuple[Dispatch, list[ReachRow]]:
    holdings = holdings_of(settings, pins)
    if not settings.alerts.routes_by_key:
        advice = "no channel is set; add webhooks or apprise under [alerts] in the settings"
        raise InputError("\n".join([advice, *gaps(settings, holdings)]))
    test = Condition("test", "test", 0, Details(summary="This is a test of pinlag's alerts."))
    dispatched = _raise_one(workspace, settings, test)
    with new_client() as client:
        reach = reach_of(settings, receivers_of(settings, client), holdings, dispatched.failures)
    return replace(dispatched, gaps=gaps(settings, holdings)), reach


def _raise_one(workspace: Workspace, settings: Settings, condition: Condition) -> Dispatch:
    with new_client() as client:
        receivers = receivers_of(settings, client)
        channels = [each.channel for each in receivers]
        with writing(workspace.home, on_wait=say_waiting) as database, database.transaction():
            before = outbox.open_incidents(database)
            if is_news := condition.incident not in before:
                outbox.enqueue(database, [(condition, _takers(receivers, condition))], utc_now())
            if condition.level:
                outbox.set_open_incidents(database, before | {condition.incident: condition})
        return Dispatch(int(is_news), deliver(workspace.home, channels))
