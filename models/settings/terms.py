"""The part of the settings by which the past is judged: what is watched, by whom, under which limits and acceptances.

Every change of it is stored in this form, so a field can be added but not renamed.
"""

from models.base import Frozen
from models.settings.policy import Acceptance, SlaPolicy


class WatchedPin(Frozen):
    """Where a product's history for one engine is stored, so that it can be read after the product is removed."""

    engine: str
    kind: str = "git"
    source: str | None = None
    own_numbering: bool = False
    # The carrier that the pin names, or else the one that its `via` leads through.
    carrier: str | None = None
    names_carrier: bool = False
    # What a discovered pin names. A pin with `unseen` stands for those that discovery may have missed.
    subject: str | None = None
    unseen: str | None = None


class Holder(Frozen):
    """A product, or an inventory of the settings."""

    owner: str | None = None
    alert: bool = True
    sla: SlaPolicy = SlaPolicy()
    # False for a product that only comes with pinlag.
    is_own: bool = True
    runs_inside: tuple[str, ...] = ()
    pins: tuple[WatchedPin, ...] = ()


class Terms(Frozen):
    sla: SlaPolicy
    accept: tuple[Acceptance, ...]
    products: dict[str, Holder]
    inventories: dict[str, Holder]
