"""Puts the news in the outbox, and has it delivered."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from connectors.http import new_client
from models.alerting.deliveries import Delivery, Notice
from models.alerting.incidents import Condition, held, strongest
from models.alerting.overview import Overview
from models.alerting.payload import Details
from models.errors import InputError, SourceError, without_credentials
from models.rows import PinGroup
from models.settings.schema import Settings
from pipelines.alerting.carried_over import carried_over
from pipelines.alerting.conditions import conditions_of
from pipelines.alerting.delivery import deliver, deliver_unstored
from pipelines.alerting.departures import departures
from pipelines.alerting.events import event_notices
from pipelines.alerting.handovers import handed_over
from pipelines.alerting.news import alerts_on, page_key, resolutions_of
from pipelines.alerting.reach import ReachRow, gaps, holdings_of, reach_of
from pipelines.alerting.receivers import Receiver, receivers_of, web_service
from pipelines.alerting.resolutions import resolution
from pipelines.alerting.summaries import summaries
from pipelines.clock import today, utc_now
from pipelines.home.paths import Workspace
from pipelines.home.refresh import say_waiting
from warehouse import outbox
from warehouse.read.queries import Queries, Scope
from warehouse.store import writing

SYNC_JOB = "sync"
_HEARTBEAT = "heartbeat"


@dataclass(frozen=True)
class Dispatch:
    raised: int
    # The error of each channel that still has alerts waiting.
    failures: dict[str, str]
    # A sentence for each owner whom no channel reaches, and for each route that matches nothing.
    gaps: Sequence[str] = ()
    # A sentence for each channel that has left the settings with alerts still waiting.
    retirements: Sequence[str] = ()

    @property
    def has_undelivered(self) -> bool:
        return any(channel != _HEARTBEAT for channel in self.failures)


def alert_on_news(workspace: Workspace, settings: Settings, job: str) -> Dispatch:
    """Ends a run of `job`: raises its news, delivers what waits, and if all is well pings the heartbeat."""
    with new_client() as client:
        receivers = receivers_of(settings, client)
        names = [each.name for each in receivers]
        with writing(workspace.home, on_wait=say_waiting) as database:
            database.set_today(today())
            queries = Queries(database, Scope(today()))
            overview = queries.overview()
            with database.transaction():
                outbox.reinstate(database, names)
                retired = outbox.retire_others(database, names)
                raised = _enqueue_news(queries, overview, receivers, job, missed=set().union(*retired.values()))
            is_waiting = outbox.has_pending(database, names)
        failures = deliver(workspace.home, [each.channel for each in receivers]) if is_waiting else {}
        if settings.alerts.heartbeat and not failures and not overview.has_lost_an_essential_source:
            heartbeat = web_service(client, settings, settings.alerts.heartbeat, "alerts.heartbeat")
            try:
                heartbeat.get(heartbeat.base)
            except SourceError as error:
                failures[_HEARTBEAT] = str(error)
    retirements = [
        f"Retired {channel}, since the settings no longer name it. `pinlag alerts` lists what it never got."
        for channel in retired
    ]
    return Dispatch(raised, failures, gaps(settings, holdings_of(settings, overview.pins)), retirements)


def _enqueue_news(
    queries: Queries, overview: Overview, receivers: Sequence[Receiver], job: str, missed: set[str]
) -> int:
    database = queries.database
    stored = outbox.open_incidents(database)
    # What a product inherits is an incident of its own only where a route asks for it.
    now = strongest(
        each
        for each in conditions_of(overview)
        if not each.repeats or each.part in stored or any(receiver.takes(each) for receiver in receivers)
    )
    before = carried_over(stored, now)
    # A scheduled job's failure stays open until that job succeeds. A failed `sync` ends with any good run.
    other_jobs = [
        held(each.condition)
        for each in before.values()
        if each.condition.kind == "run_failed" and each.condition.details.job not in (job, SYNC_JOB)
    ]
    now |= strongest([*other_jobs, *handed_over(queries, overview, before, now)])
    is_first = not outbox.has_baseline(database)
    newcomers = outbox.register_channels(database, (each.name for each in receivers))
    alerts, after = alerts_on(before, now, receivers, newcomers, is_first=is_first, missed=missed)
    departed = departures(queries, overview, [each.condition for part, each in before.items() if part not in after])
    notices = [
        *event_notices(database, receivers),
        *alerts,
        *resolutions_of(before, after, receivers, partial(resolution, database, overview, departed)),
        *summaries(
            overview, list(now.values()), [each for each in receivers if each.name in newcomers], is_first=is_first
        ),
    ]
    outbox.enqueue(database, notices, utc_now())
    outbox.set_open_incidents(database, after.values())
    return len(notices)


def alert_on_failure(workspace: Workspace, settings: Settings, job: str, cause: str) -> Dispatch:
    details = Details(summary=f"Run failed: {job}: {without_credentials(cause)}. Its results are not current.", job=job)
    failure = Condition(f"run:{job}", "run_failed", 1, details)
    with new_client() as client:
        # The cause may be one channel's missing secret, which must not silence the others.
        receivers = receivers_of(settings, client, only_usable=True)
        channels = [each.channel for each in receivers]
        try:
            with writing(workspace.home, on_wait=say_waiting) as database, database.transaction():
                before = outbox.open_incidents(database)
                alerts, after = alerts_on(before, {failure.part: failure}, receivers)
                outbox.enqueue(database, alerts, utc_now())
                outbox.set_open_incidents(database, (before | after).values())
            return Dispatch(len(alerts), deliver(workspace.home, channels))
        except Exception:  # whatever broke the run, such as a full disk, may break the outbox too
            (alert,), _ = alerts_on({}, {failure.part: failure}, receivers)
            return Dispatch(1, deliver_unstored(alert, channels))


def send_test(workspace: Workspace, settings: Settings, pins: Sequence[PinGroup]) -> tuple[Dispatch, list[ReachRow]]:
    holdings = holdings_of(settings, pins)
    if not settings.alerts.routes_by_key:
        advice = "no channel is set; add webhooks or apprise under [alerts] in the settings"
        raise InputError("\n".join([advice, *gaps(settings, holdings)]))
    test = Condition("test", "test", 0, Details(summary="This is a test of pinlag's alerts."))
    with new_client() as client:
        receivers = receivers_of(settings, client)
        with writing(workspace.home, on_wait=say_waiting) as database, database.transaction():
            deliveries = [Delivery(each.name, page=page_key(test.incident)) for each in receivers]
            outbox.enqueue(database, [Notice(test, deliveries)], utc_now())
        failures = deliver(workspace.home, [each.channel for each in receivers])
    return Dispatch(1, failures, gaps(settings, holdings)), reach_of(settings, receivers, holdings, failures)
