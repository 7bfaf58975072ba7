"""One message through Apprise. Apprise answers only true or false, so this finds out what really happened."""

import logging
import re
from typing import TYPE_CHECKING, NamedTuple

from connectors.http import RefusedError, TransientError
from models.errors import SourceError

if TYPE_CHECKING:
    from apprise import NotifyBase

# The receiver's status is only in Apprise's log. That log also has addresses and payloads, so it goes nowhere else.
logging.getLogger("apprise").propagate = False
logging.getLogger("apprise").setLevel(logging.DEBUG)
_HTTP_STATUS = re.compile(r"(?:Failed|Could not) .*error=([345]\d\d)\b")
_SMTP_REFUSAL = re.compile(r"Socket Exception: \((55\d),")


class Note(NamedTuple):
    title: str
    body: str
    notify_type: str


def plugin_for(address: str) -> "NotifyBase | None":
    from apprise import Apprise, AppriseAsset  # slow to import, and many homes never use it

    # Apprise's own deadline leaves a thread behind that keeps the process from ending.
    return Apprise.instantiate(address, asset=AppriseAsset(service_timeout=0))


def notify(plugin: "NotifyBase", note: Note) -> None:
    """Returns only if a request was made and accepted."""
    from apprise import Apprise

    plugin.optional = False  # an optional service reports success when it fails
    throttle, requests = plugin.throttle, []

    def counting(*arguments: object, **options: object) -> None:
        """A plugin calls `throttle` before each request. One that finds nothing to do still reports success."""
        requests.append(arguments)
        throttle(*arguments, **options)  # type: ignore[no-untyped-call]

    plugin.throttle = counting  # type: ignore[method-assign]
    # Declared as text, it is escaped for Slack, for markdown and for HTML mail.
    with Apprise(plugin).notify(note.body, note.title, note.notify_type, "text", log_level=logging.DEBUG) as result:
        log = [entry.message for entry in result.logs()]
        if not result:
            raise _failure_in(log)
    if not requests and not any(line.startswith("Sent ") for line in log):
        raise SourceError("Apprise made no request; check the address's options")


def _failure_in(log: list[str]) -> SourceError:
    for line in log:
        if found := _SMTP_REFUSAL.match(line):
            return RefusedError(f"SMTP {found[1]}")
        if found := _HTTP_STATUS.match(line):
            status = int(found[1])
            if status in (400, 413, 422):
                return RefusedError(f"HTTP {status}")
            return (TransientError if status in (408, 429) or status >= 500 else SourceError)(f"HTTP {status}")
    return TransientError("the receiver did not accept it")
