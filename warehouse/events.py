"""What happened once, kept with the change itself until a sync puts it in the outbox."""

from collections.abc import Iterable
from typing import NamedTuple

from models.alert_kinds import Kind
from warehouse.database import Database


class Event(NamedTuple):
    kind: Kind
    summary: str
    product: str | None = None


def store_events(database: Database, events: Iterable[Event]) -> None:
    database.insert("raw.events", (each._asdict() for each in events))


def take_events(database: Database) -> list[Event]:
    """Call within the transaction that enqueues them."""
    events = database.fetch(Event, "from raw.events order by rowid")
    database.execute("delete from raw.events")
    return events
