"""What an alert says. The webhook sends these models as JSON, and the outbox stores them so."""

from datetime import date

from pydantic import Field

from models.alert_kinds import Kind
from models.base import Frozen


class _Payload(Frozen, validate_by_name=True, serialize_by_alias=True):
    def to_json(self) -> str:
        """A field that an alert's kind does not have is left out, where one with no value is null."""
        return self.model_dump_json(exclude_unset=True)


class Details(_Payload):
    summary: str
    # Of a pin or an exposure
    product: str | None = None
    engine: str | None = None
    version: str | None = None
    owner: str | None = None
    hosts: int | None = None
    place: str | None = None
    # Of an exposure or a review
    vuln: str | None = None
    identity: str | None = None
    title: str | None = None
    url: str | None = None
    flaw_class: str | None = Field(None, validation_alias="class", serialization_alias="class")
    severity: str | None = None
    known_exploited: bool | None = None
    verdict: str | None = None
    days_exposed: int | None = None
    days_assumed: int | None = None
    sla: str | None = None
    due: date | None = None
    upgrade_to: str | None = None
    carrier: str | None = None
    carrier_version: str | None = None
    engine_version: str | None = None
    carrier_upgrade_to: str | None = None
    waiting_for_carrier: bool | None = None
    # Of a stale source
    source: str | None = None
    is_snapshot: bool | None = None
    # Of a failed run
    job: str | None = None
    # Of a resolution: the kind of the incident's last alert
    was: Kind | None = None
    # Of a summary
    open: tuple["OpenIncident", ...] = ()


class OpenIncident(Details):
    kind: Kind


class Alert(Details):
    key: str
    incident: str
    kind: Kind
    raised_at: str


class WebhookMessage(_Payload):
    key: str
    summary: str
    alerts: tuple[Alert, ...]
