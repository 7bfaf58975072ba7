"""Sends what waits in the outbox. The store is locked to read it and to record an attempt, but not while sending."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from filelock import FileLock

from connectors.alerts.channels import Channel
from connectors.http import RefusedError, ServiceDownError
from models.alerting.deliveries import Notice, Pending
from models.alerting.payload import Alert
from models.digests import digest
from models.errors import SourceError
from pipelines.clock import utc_now
from warehouse import outbox
from warehouse.files import Files
from warehouse.store import writing

# A message that has failed in so many runs may itself be the cause, so later ones go ahead of it.
_RUNS_IN_ORDER = 3

Message = Sequence[Pending]
Failures = list[tuple[Message, str]]


def deliver(home: Path, channels: Sequence[Channel]) -> dict[str, str]:
    """Serves the channels side by side. Returns the error of each that still has alerts waiting."""

    def record(message: Message) -> None:
        with writing(home, publish=False) as database:
            outbox.record_attempt(database, message, None, utc_now())

    # One sender at a time, or two runs would both send what waits.
    with FileLock(Files(home).delivery_lock):
        with writing(home, publish=False) as database:
            waiting = [outbox.pending_batches(database, channel.name) for channel in channels]
        with ThreadPoolExecutor(max(len(channels), 1)) as pool:
            failed = list(pool.map(drain, channels, waiting, [record] * len(channels)))
        with writing(home) as database:
            for message, error in (each for failures in failed for each in failures):
                outbox.record_attempt(database, message, error, utc_now())
    return {channel.name: failures[-1][1] for channel, failures in zip(channels, failed, strict=True) if failures}


def deliver_unstored(notice: Notice, channels: Sequence[Channel]) -> dict[str, str]:
    """For when the outbox cannot be written, as on a full disk. Nothing is tried again."""
    (condition, deliveries), now = notice, utc_now()
    fields = condition.details.model_dump(exclude_unset=True)
    fields["summary"] += " This alert could not be stored, so no resolution will follow."
    key, raised_at = digest(f"{condition.incident} {now}", 24), f"{now:%Y-%m-%dT%H:%M:%SZ}"
    alert = Alert(key=key, incident=condition.incident, kind=condition.kind, raised_at=raised_at, **fields)
    return {
        channel.name: error
        for channel in channels
        for _, error in drain(channel, [[Pending(alert, each) for each in deliveries if each.channel == channel.name]])
    }


def drain(
    channel: Channel, batches: list[list[Pending]], on_accepted: Callable[[Message], None] = lambda _: None
) -> Failures:
    """Sends in order. An outage ends the attempt, but a message that is refused holds up only its own resolution."""
    failures: Failures = []
    undelivered: set[str] = set()
    waiting = deque(each for batch in batches for each in channel.messages(batch))
    while waiting:
        message = [e for e in waiting.popleft() if e.alert.kind != "resolved" or _subject(e) not in undelivered]
        if not message:
            continue
        try:
            channel.send(message)
        except SourceError as error:
            is_refused = isinstance(error, RefusedError)
            if is_refused and (middle := len(message) // 2):
                waiting.extendleft([message[middle:], message[:middle]])
                continue
            failures.append((message, str(error)))
            if isinstance(error, ServiceDownError) or (not is_refused and message[0].attempts < _RUNS_IN_ORDER):
                break
            undelivered.update(map(_subject, message))
        else:
            on_accepted(message)
    return failures


def _subject(pending: Pending) -> str:
    return pending.delivery.page or pending.alert.incident
