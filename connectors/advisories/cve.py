"""CVE JSON 5 records."""

from typing import Any
from urllib.parse import quote

from connectors.advisories.affected import claims
from connectors.advisories.ratings import rating
from connectors.http import NotFoundError, Service
from models.advisories.record import FIRST_CVE_YEAR, Advisory, Origin
from models.versions.ranges import says_nothing


def fetch_one(service: Service, cve_id: str) -> list[Any]:
    """From CVE Services. An id that is only reserved has no record."""
    try:
        return [service.get(service.address(f"/api/cve/{quote(cve_id)}")).json()]
    except NotFoundError:
        return []


def parse(record: dict[str, Any]) -> Advisory:
    meta, cna = record["cveMetadata"], record["containers"]["cna"]
    containers: list[tuple[Origin, dict[str, Any]]] = [("cna", cna)]
    containers += [("nvd", added) for added in record["containers"].get("adp") or []]
    problems = [
        description
        for _, container in containers
        for problem in container.get("problemTypes") or []
        for description in problem.get("descriptions") or []
    ]
    # Some CNAs state the impact only here, as "Remote Code Execution".
    impacts = [p["description"] for p in problems if not p.get("cweId") and p.get("description")]
    description = english(cna.get("descriptions") or cna.get("rejectedReasons") or [])
    return Advisory(
        id=meta["cveId"],
        database="cve",
        url=f"https://www.cve.org/CVERecord?id={meta['cveId']}",
        published=min(filter(None, [meta.get("datePublished"), cna.get("datePublic")]), key=_if_credible, default=None),
        modified=meta.get("dateUpdated"),
        is_withdrawn=meta.get("state") == "REJECTED",
        title=cna.get("title") or "",
        description="\n".join([description, *(text for text in impacts if not says_nothing(text))]),
        workarounds=tuple(text for _, each in containers for text in _in_english(each.get("workarounds") or [])),
        claims=tuple(c for origin, each in containers for c in claims(each.get("affected") or [], origin)),
        ratings=tuple(
            rating(origin, data.get("baseSeverity"), data.get("baseScore"), data.get("vectorString"))
            for origin, container in containers
            for metric in container.get("metrics") or []
            for kind, data in metric.items()
            if kind.startswith("cvss")
        ),
        cwes=tuple(dict.fromkeys(p["cweId"] for p in problems if p.get("cweId"))),
        links=tuple(dict.fromkeys(reference["url"] for reference in cna.get("references") or [])),
    )


def english(descriptions: list[dict[str, str]]) -> str:
    return next(iter(_in_english(descriptions)), "")


def _in_english(texts: list[dict[str, str]]) -> list[str]:
    """All of them, if none is in English."""
    preferred = [each for each in texts if each.get("lang", "").lower().startswith("en")]
    return [each["value"] for each in preferred or texts]


def _if_credible(moment: str) -> tuple[bool, str]:
    """Some CNAs write 1970 for "not known"."""
    return moment < str(FIRST_CVE_YEAR), moment
