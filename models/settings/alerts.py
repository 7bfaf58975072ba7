"""Where alerts go."""

from models.base import Frozen
from models.settings.addresses import Address


class Alerts(Frozen):
    webhooks: tuple[Address, ...] = ()
    apprise: tuple[str, ...] = ()
    heartbeat: Address | None = None
