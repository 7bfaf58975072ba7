"""Alert channels. `send` returns once the receiver has accepted, and raises SourceError otherwise."""

import json
import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, Literal, Protocol, cast
from urllib.parse import urlencode

from tenacity import RetryError, Retrying, retry_if_result, stop_after_attempt, wait_incrementing

from connectors.alerts.messages import body, headline, items_of, packed
from connectors.http import Service
from models.alerting.deliveries import Pending
from models.alerting.payload import WebhookMessage
from models.digests import digest
from models.errors import SourceError

if TYPE_CHECKING:
    from apprise.plugins.pagerduty import NotifyPagerDuty

_ATTEMPTS = 3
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
        return [batch]

    def send(self, message: Sequence[Pending]) -> None:
        alerts = tuple(each.alert for each in message)
        key = digest(" ".join(alert.key for alert in alerts), 24)
        payload = WebhookMessage(key=key, summary=headline(alerts), alerts=alerts)
        self.service.post(self.service.base, json.loads(payload.to_json()), {"Idempotency-Key": key})


@dataclass(frozen=True)
class Chat:
    """Slack, Teams, mail, or any other Apprise address."""

    form: ClassVar[Form] = "items"
    name: str
    address: str = field(repr=False)
    retry_seconds: float
    most_characters: int

    def messages(self, batch: Sequence[Pending]) -> list[Sequence[Pending]]:
        messages = packed(items_of(batch), self.most_characters)
        return [[each for item in items for each in item.pending] for items in messages]

    def send(self, message: Sequence[Pending]) -> None:
        items = items_of(message)
        title = headline(item.worst for item in items)
        _notify(self.address, title, body(items, self.most_characters), self.retry_seconds)


@dataclass(frozen=True)
class Pager:
    """PagerDuty: one event for each item, under the key that its delivery names."""

    form: ClassVar[Form] = "pages"
    name: str
    address: str = field(repr=False)
    retry_seconds: float

    def messages(self, batch: Sequence[Pending]) -> list[Sequence[Pending]]:
        events: defaultdict[object, list[Pending]] = defaultdict(list)
        for each in batch:
            events[each.delivery, each.delivery.action or each.alert.key].append(each)
        return list(events.values())

    def send(self, message: Sequence[Pending]) -> None:
        from apprise import Apprise

        (item,) = items_of(message)
        kind = item.worst.kind
        options = {"dedup": message[0].delivery.page, "image": "no"}
        if "severity=" not in self.address:
            options["severity"] = _PAGER_SEVERITIES.get(kind, "warning")
        summary = item.text(_PAGER_SUMMARY_CHARACTERS)[:_PAGER_SUMMARY_CHARACTERS]
        for action in {"resolved": ["resolve"], "test": ["trigger", "resolve"]}.get(kind, ["trigger"]):
            address = f"{self.address}{'&' if '?' in self.address else '?'}{urlencode(options | {'action': action})}"
            plugin = cast("NotifyPagerDuty", Apprise.instantiate(address))
            plugin.details["ticket"] = item.text(_PAGER_TICKET_CHARACTERS)  # outside text stays out of the address
            _notify(plugin, "", summary, self.retry_seconds)


def apprise_channel(suffix: str, address: str, retry_seconds: float) -> Channel | None:
    """None if Apprise does not know the address."""
    from apprise import Apprise  # slow to import, and many homes never use it

    if (plugin := Apprise.instantiate(address)) is None:
        return None
    service = type(plugin).__name__.removeprefix("Notify").lower()
    if service == "pagerduty":
        return Pager(f"{service}-{suffix}", address, retry_seconds)
    limit = _MAIL_CHARACTERS if service == "email" else _CHAT_CHARACTERS
    return Chat(f"{service}-{suffix}", address, retry_seconds, limit)


def _notify(receiver: "str | NotifyPagerDuty", title: str, text: str, retry_seconds: float) -> None:
    from apprise import Apprise, NotifyFormat

    retrying = Retrying(
        retry=retry_if_result(lambda is_accepted: not is_accepted),
        stop=stop_after_attempt(_ATTEMPTS),
        wait=wait_incrementing(start=retry_seconds, increment=retry_seconds),
    )
    try:
        # Declared as text, it is escaped for Slack and for HTML mail.
        retrying(lambda: Apprise(receiver).notify(text, title, body_format=NotifyFormat.TEXT))
    except RetryError:
        raise SourceError("the receiver did not accept it") from None
