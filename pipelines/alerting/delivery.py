"""Sends what waits in the outbox. The store is locked to read it and to record an attempt, but not while sending."""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from filelock import FileLock

from connectors.alerts.channels import Channel
from connectors.http import RefusedError, TooLargeError
from models.alerting.deliveries import Pending
from models.errors import SourceError
from pipelines.clock import utc_now
from warehouse import outbox
from warehouse.store import store_path, writing


def deliver(home: Path, channels: Sequence[Channel]) -> dict[str, str]:
    """Serves the channels side by side. Returns the error of each that still has alerts waiting."""
    # One sender at a time, or two runs would both send what waits.
    with FileLock(store_path(home).with_name("delivery.lock")):
        with writing(home, publish=False) as database:
            waiting = [outbox.pending_batches(database, channel.name) for channel in channels]
        with ThreadPoolExecutor(max(len(channels), 1)) as pool:
            errors = list(pool.map(_drain, [home] * len(channels), channels, waiting))
        with writing(home):  # publishes the attempts
            pass
    return {channel.name: error for channel, error in zip(channels, errors, strict=True) if error}


def _drain(home: Path, channel: Channel, batches: list[list[Pending]]) -> str | None:
    """Sends in order and stops at a failure, so that no resolution overtakes its alert."""
    last_error = None
    refused: set[str] = set()
    waiting = deque(each for batch in batches for each in channel.messages(batch))
    while waiting:
        message = [e for e in waiting.popleft() if e.alert.kind != "resolved" or e.alert.incident not in refused]
        if not message:
            continue
        failure = _failure_to_send(channel, message)
        if isinstance(failure, TooLargeError) and (middle := len(message) // 2):
            waiting.extendleft([message[middle:], message[:middle]])
            continue
        with writing(home, publish=False) as database:
            outbox.record_attempt(database, message, str(failure) if failure else None, utc_now())
        if failure:
            last_error = str(failure)
            if not isinstance(failure, RefusedError):
                break
            # A receiver that refuses one message may take the next. The refused one stays in the outbox.
            refused.update(each.alert.incident for each in message)
    return last_error


def _failure_to_send(channel: Channel, message: Sequence[Pending]) -> SourceError | None:
    try:
        channel.send(message)
    except SourceError as error:
        return error
    return None
