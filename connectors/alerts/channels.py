"""Alert channels. `send` returns once the receiver has accepted, and raises SourceError otherwise."""

import json
import logging
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple, Protocol, cast
from urllib.parse import urlencode

from tenacity import RetryError, Retrying, retry_if_result, stop_after_attempt, wait_incrementing

from connectors.alerts.messages import body, headline, items_of, packed
from connectors.deadline import within
from connectors.http import Service, TooLargeError
from models.alerting.deliveries import Pending
from models.alerting.payload import Alert, WebhookMessage
from models.digests import digest
from models.errors import SourceError

if TYPE_CHECKING:
    from apprise import NotifyBase
    from apprise.plugins.pagerduty import NotifyPagerDuty

_ATTEMPTS = 3
# With its envelope, a message stays under the 100 kB that many web frameworks take by default.
_WEBHOOK_BYTES = 90_000
# Slack rejects a section of more than 3,000 characters, and escaping makes a text longer.
_CHAT_CHARACTERS = 2400
_MAIL_CHARACTERS = 200_000
_PAGER_SUMMARY_CHARACTERS = 1000
_PAGER_TICKET_CHARACTERS = 20_000
_PAGER_SEVERITIES = {"breach": "critical", "exposure": "error", "review": "info", "test": "info"}

# Apprise logs addresses and payloads.
logging.getLogger("apprise").disabled = True


# An entry for each flaw, an item for each action, or an item for each action that stays open until it is resolved.
Form = Literal["entries", "items", "pages"]


class Channel(Protocol):
    form: ClassVar[Form]

    @property
    def name(self) -> str: ...

    def messages(self, batch: Sequence[Pending]) -> list[Sequence[Pending]]: ...

    def send(self, message: Sequence[Pending]) -> None: ...


@dataclass(frozen=True)
class Webhook:
    form: ClassVar[Form] = "entries"
    name: str
    service: Service = field(repr=False)

    def messages(self, batch: Sequence[Pending]) -> list[Sequence[Pending]]:
        messages: list[list[Pending]] = []
        room = 0
        for each in batch:
            if (size := _size(each.alert)) > room:
                messages.append([])
                room = _WEBHOOK_BYTES
            messages[-1].append(each)
            room -= size
        return list(messages)

    def send(self, message: Sequence[Pending]) -> None:
        if len(message) == 1:
            self._post_in_parts(message[0].alert)
        else:
            self._post(*(each.alert for each in message))

    def _post_in_parts(self, alert: Alert) -> None:
        """A summary is one alert, however much is open, so its list is what gets split."""
        if len(alert.open) < 2:
            return self._post(alert)
        if _size(alert) <= _WEBHOOK_BYTES:
            with suppress(TooLargeError):
                return self._post(alert)
        middle = len(alert.open) // 2
        for number, half in enumerate((alert.open[:middle], alert.open[middle:])):
            part = {"key": digest(f"{alert.key} {number}", 24), "part_of": alert.part_of or alert.key, "open": half}
            self._post_in_parts(alert.model_copy(update=part))
        return None

    def _post(self, *alerts: Alert) -> None:
        key = digest(" ".join(alert.key for alert in alerts), 24)
        payload = WebhookMessage(key=key, summary=headline(alerts), alerts=alerts)
        self.service.post(self.service.base, json.loads(payload.to_json()), {"Idempotency-Key": key})


def _size(alert: Alert) -> int:
    return len(alert.to_json().encode()) + len(",")


class Patience(NamedTuple):
    deadline_seconds: float
    retry_seconds: float


@dataclass(frozen=True)
class Chat:
    """Slack, Teams, mail, or any other Apprise address."""

    form: ClassVar[Form] = "items"
    name: str
    address: str = field(repr=False)
    patience: Patience
    most_characters: int

    def messages(self, batch: Sequence[Pending]) -> list[Sequence[Pending]]:
        messages = packed(items_of(batch), self.most_characters)
        return [[each for item in items for each in item.pending] for items in messages]

    def send(self, message: Sequence[Pending]) -> None:
        items = items_of(message)
        title = headline(item.worst for item in items)
        _notify(_plugin(self.address), title, body(items, self.most_characters), self.patience)


@dataclass(frozen=True)
class Pager:
    """PagerDuty: one event for each item, under the key that its delivery names."""

    form: ClassVar[Form] = "pages"
    name: str
    address: str = field(repr=False)
    patience: Patience

    def messages(self, batch: Sequence[Pending]) -> list[Sequence[Pending]]:
        events: defaultdict[object, list[Pending]] = defaultdict(list)
        for each in batch:
            events[each.delivery, each.delivery.action or each.alert.key].append(each)
        return list(events.values())

    def send(self, message: Sequence[Pending]) -> None:
        (item,) = items_of(message)
        kind = item.worst.kind
        options = {"dedup": message[0].delivery.page, "image": "no"}
        if "severity=" not in self.address:
            options["severity"] = _PAGER_SEVERITIES.get(kind, "warning")
        summary = item.text(_PAGER_SUMMARY_CHARACTERS)[:_PAGER_SUMMARY_CHARACTERS]
        for action in {"resolved": ["resolve"], "test": ["trigger", "resolve"]}.get(kind, ["trigger"]):
            address = f"{self.address}{'&' if '?' in self.address else '?'}{urlencode(options | {'action': action})}"
            plugin = cast("NotifyPagerDuty", _plugin(address))
            plugin.details["ticket"] = item.text(_PAGER_TICKET_CHARACTERS)  # outside text stays out of the address
            _notify(plugin, "", summary, self.patience)


def apprise_channel(suffix: str, address: str, patience: Patience) -> Channel | None:
    """None if Apprise does not know the address."""
    if (plugin := _plugin(address)) is None:
        return None
    service = type(plugin).__name__.removeprefix("Notify").lower()
    if service == "pagerduty":
        return Pager(f"{service}-{suffix}", address, patience)
    limit = _MAIL_CHARACTERS if service == "email" else _CHAT_CHARACTERS
    return Chat(f"{service}-{suffix}", address, patience, limit)


def _plugin(address: str) -> "NotifyBase | None":
    from apprise import Apprise, AppriseAsset  # slow to import, and many homes never use it

    # Apprise's own deadline leaves a thread behind that keeps the process from ending.
    return Apprise.instantiate(address, asset=AppriseAsset(service_timeout=0))


def _notify(plugin: "NotifyBase | None", title: str, text: str, patience: Patience) -> None:
    from apprise import Apprise, NotifyFormat

    retrying = Retrying(
        retry=retry_if_result(lambda is_accepted: not is_accepted),
        stop=stop_after_attempt(_ATTEMPTS),
        wait=wait_incrementing(start=patience.retry_seconds, increment=patience.retry_seconds),
    )
    # Declared as text, it is escaped for Slack and for HTML mail.
    notify = partial(Apprise(plugin).notify, text, title, body_format=NotifyFormat.TEXT)
    try:
        retrying(within, patience.deadline_seconds, notify)
    except TimeoutError:
        raise SourceError("timed out") from None
    except RetryError:
        raise SourceError("the receiver did not accept it") from None
