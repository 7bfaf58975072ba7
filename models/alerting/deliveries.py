"""An alert on its way to a channel."""

from typing import NamedTuple

from models.alerting.incidents import Condition
from models.alerting.payload import Alert


class Delivery(NamedTuple):
    """A webhook gets an alert whole. The other channels get it once for each of its actions."""

    channel: str
    # The key of the action.
    action: str | None = None
    # The pager's key that it triggers or resolves.
    page: str | None = None


class Notice(NamedTuple):
    """An alert that is about to be stored. One with no delivery is only listed."""

    condition: Condition
    deliveries: list[Delivery]


class Pending(NamedTuple):
    alert: Alert
    delivery: Delivery
    # In how many runs it has failed.
    attempts: int = 0
