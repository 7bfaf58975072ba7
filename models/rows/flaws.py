"""Rows about flaws and their fixes."""

from datetime import date
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from models.classification import FlawClass, Qualifier
    from models.severity import Severity


class VulnRow(NamedTuple):
    vuln: str
    aliases: str | None
    engine: str
    flaw_class: "FlawClass"
    qualifier: "Qualifier | None"
    severity: "Severity | None"
    disclosed: date | None
    fixed_in: str | None
    days_to_patch: int | None
    days_to_patch_by_commit: int | None
    disclosure_model: str | None
    score: float | None
    needs_review: bool
    known_exploited: bool
    epss: float | None
    title: str | None
    url: str


class CadenceRow(NamedTuple):
    engine: str
    disclosure_model: str
    vulns: int | None
    wait_p50: float | None
    wait_p95: float | None
    min_days: int | None
    max_days: int | None


class ReviewRow(NamedTuple):
    vuln: str
    engine: str | None
    topic: str
    reason: str
    may_hide_exposure: bool
    url: str | None
    identity: str


class LeadRow(NamedTuple):
    published: date | None
    engine: str
    vuln: str | None
    mentions: str | None
    title: str
    link: str | None
    source: str
