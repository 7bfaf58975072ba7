"""One small question for each service, whose answer is read by the same code as in a sync.

Each returns what it read, or None if the answer is well formed but lacks the sample. The samples are old records
that every full copy of a service has.
"""

from collections.abc import Callable, Mapping
from typing import Any

from connectors import exploitation, feeds
from connectors.advisories import amazon, cve, github, nvd, osv
from connectors.advisories.records import MalformedRecordError, parse_record
from connectors.http import Service, list_in
from models.errors import SourceError
from pipelines.render import words
from pipelines.sources.records import Parser

Question = Callable[[Service], str | None]

# Only what to ask about: no verdict or class rests on these, and nothing in the answer is stored.
SAMPLE_CVE = "CVE-2024-21626"
_SAMPLE_CNA_RECORD = "CVE-2024-0132"
SAMPLE_SCORED_CVE = "CVE-2022-27225"
SAMPLE_REPOSITORY = "opencontainers/runc"


def _read(records: list[Any], parse: Parser) -> str | None:
    try:
        advisories = [parse_record(record, parse) for record in records]
    except MalformedRecordError as error:
        raise SourceError(f"a record is malformed: {error}") from None
    return _counted(len(advisories), "record")


def _counted(number: int, one: str, many: str | None = None) -> str | None:
    return words.count(number, one, many) if number else None


def _github(service: Service) -> str | None:
    first_page = service.get(service.address(f"/repos/{SAMPLE_REPOSITORY}/security-advisories?per_page=1"))
    return _read([each for each in list_in(first_page.json()) if not github.is_unpublished(each)], github.parse)


def _bulletins(service: Service) -> str:
    feeds.leads(service, {})
    return "a feed"


# By the service's key under `[sources]`.
QUESTIONS: Mapping[str, Question] = {
    "nvd": lambda service: _read(nvd.fetch_one(service, SAMPLE_CVE), nvd.parse),
    "cve": lambda service: _read(cve.fetch_one(service, _SAMPLE_CNA_RECORD), cve.parse),
    "github": _github,
    "osv": lambda service: _read(osv.fetch(service, "Go", f"github.com/{SAMPLE_REPOSITORY}"), osv.parse),
    "amazon_linux": lambda service: _counted(len(amazon.locate(service)), "list of notices", "lists of notices"),
    "kev": lambda service: _counted(len(exploitation.known_exploited(service)), "entry", "entries"),
    "epss": lambda service: _counted(len(exploitation.forecasts(service, [SAMPLE_SCORED_CVE])), "score"),
    "release_feeds": lambda service: _counted(len(feeds.release_tags(service, SAMPLE_REPOSITORY)), "release"),
    "bulletins": _bulletins,
}
