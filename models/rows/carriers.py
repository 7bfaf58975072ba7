"""Rows about what carriers ship, and how soon."""

from datetime import date
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from models.classification import FlawClass


class CarrierRow(NamedTuple):
    carrier: str
    release: str
    released: date
    engine: str
    engine_version: str | None
    certainty: Literal["exact", "default"]
    line: str


class AdoptionRow(NamedTuple):
    name: str
    line: str | None
    engine: str
    vuln: str
    fixed_upstream: date
    release: str | None
    adopted: date | None
    days_to_adopt: int | None
    open: bool
    kind: Literal["carrier", "product"]
    flaw_class: "FlawClass"
    place: str | None


class AdoptionSummary(NamedTuple):
    name: str
    kind: Literal["carrier", "product"]
    adopted: int
    open: int
    days_p50: float | None
    days_p95: float | None
