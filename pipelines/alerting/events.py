"""Alerts on what happened once. They open no incident, and so are never resolved."""

from collections.abc import Iterator, Sequence
from uuid import uuid4

from models.alerting.deliveries import Delivery, Notice
from models.alerting.incidents import Condition
from models.alerting.payload import Details
from pipelines.alerting.news import page_key
from pipelines.alerting.receivers import Receiver
from warehouse.database import Database
from warehouse.events import take_events


def event_notices(database: Database, receivers: Sequence[Receiver]) -> Iterator[Notice]:
    for event in take_events(database):
        # A name of its own, or a pager would add it to an earlier one that is still open.
        name = f"{event.kind}:{uuid4().hex[:12]}"
        condition = Condition(name, event.kind, 1, Details(summary=event.summary, product=event.product))
        deliveries = [
            Delivery(each.name, page=page_key(name) if each.channel.form == "pages" else None)
            for each in receivers
            if each.takes(condition)
        ]
        yield Notice(condition, deliveries)
