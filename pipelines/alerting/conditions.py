"""What is worth an alert, and the words for it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from models.alert_kinds import Kind
from models.alerting.incidents import Condition
from models.alerting.overview import Overview
from models.alerting.payload import Details, OpenIncident
from models.rows import ANY_ENGINE, ExposureGroup, PinGroup, SourceRow
from pipelines.render import words
from pipelines.sources.registry import KIND_NAMED

_STAGES: dict[str, tuple[Kind, int, str]] = {
    "breached": ("breach", 3, "SLA breached"),
    "due_soon": ("due_soon", 2, "SLA deadline near"),
}


def conditions_of(overview: Overview) -> list[Condition]:
    return [*_exposures(overview), *_pins(overview), *_reviews(overview), *_sources(overview)]


def _incident(topic: str, row: ExposureGroup | PinGroup, *parts: str) -> str:
    """A product's incident covers all places of its pin, and outlives a change of version.

    An inventory has one for each version.
    """
    subject = f"inventory/{row.subject}/{row.build}" if row.is_inventory else row.subject
    return ":".join([topic, subject, row.engine, *parts])


def _exposures(overview: Overview) -> Iterator[Condition]:
    alerting = {row.subject for row in overview.pins if row.alert}
    places: defaultdict[tuple[str, str, str], set[str]] = defaultdict(set)
    for row in overview.exposures:
        places[row.subject, row.engine, row.identity].add(row.place or "")
    for row in overview.exposures:
        if not row.alert or row.inherited_from in alerting or row.sla == "accepted":
            continue
        is_news = row.flaw_class == "escape" and row.sla != "unknown"
        kind, level, opening = _STAGES.get(row.sla, ("exposure", int(is_news), "New exposure"))
        if row.waiting_for_carrier and row.sla == "breached":
            opening = f"SLA breached by the vendor of {row.carrier}"
        if row.verdict == "possibly_affected":
            opening = f"Not certain. If the build has the flaw, {opening.replace('New', 'a new')}"
        files = places[row.subject, row.engine, row.identity]
        also = f" Also in {', '.join(sorted(files - {row.place or ''}))}." if len(files) > 1 else ""
        details = Details(
            summary=f"{opening}: {words.exposure(row)}{also}",
            place=row.place,
            product=row.subject,
            engine=row.engine,
            version=row.build,
            owner=row.owner,
            hosts=row.hosts,
            vuln=row.vuln,
            identity=row.identity,
            title=row.title,
            url=row.url,
            flaw_class=row.flaw_class,
            severity=row.severity,
            known_exploited=row.known_exploited,
            verdict=row.verdict,
            days_exposed=row.days_exposed,
            days_assumed=row.days_assumed,
            sla=row.sla,
            due=row.due,
            upgrade_to=row.upgrade_to,
            carrier=row.carrier,
            carrier_version=row.carrier_version,
            engine_version=row.engine_version,
            carrier_upgrade_to=row.carrier_upgrade_to,
            waiting_for_carrier=row.waiting_for_carrier,
        )
        yield Condition(_incident("exposure", row, row.identity), kind, level, details)


def _pins(overview: Overview) -> Iterator[Condition]:
    for row in (row for row in overview.pins if row.alert):
        if row.frozen_hosts or row.blind_spot:
            summary = f"Frozen pin: {words.frozen(row)}{words.owner(row)}"
            yield Condition(_incident("frozen", row), "frozen", int(bool(row.frozen_hosts)), _of_pin(row, summary))
        # Only a pin that has been read can become unknown. One that was never read alerts through its source.
        was_read = row.basis or (row.engine == ANY_ENGINE and row.observed_at)
        if row.blind_spot and was_read and row.status in ("opaque", "unknown"):
            summary = f"Cannot be told: {words.blind_spot(row)}.{words.owner(row)}"
            level = 2 if row.basis == "vanished" else 1
            yield Condition(_incident("pin_unknown", row), "pin_unknown", level, _of_pin(row, summary))


def _of_pin(row: PinGroup, summary: str) -> Details:
    return Details(
        summary=summary,
        product=row.subject,
        engine=row.engine,
        version=row.build,
        owner=row.owner,
        hosts=row.hosts,
        place=row.place,
    )


def _reviews(overview: Overview) -> Iterator[Condition]:
    for row in overview.reviews:
        summary = f"To review: {row.vuln} ({row.engine or row.topic}): {row.reason}."
        details = Details(summary=summary, engine=row.engine, vuln=row.vuln, url=row.url)
        yield Condition(f"review:{row.engine}:{row.identity}:{row.topic}", "review", 1, details)


def _sources(overview: Overview) -> Iterator[Condition]:
    """One service is one incident, however many engines it serves."""
    stale: defaultdict[str, list[SourceRow]] = defaultdict(list)
    for row in overview.sources:
        if row.is_stale and row.state != "not_synced":
            stale[row.source if KIND_NAMED[row.kind].has_own_incidents else row.kind].append(row)
    for name, rows in stale.items():
        error = next((row.error for row in rows if row.error), None)
        summary = f"Stale source: {name}: {words.data_age(rows)}." + (f" Last error: {error}" if error else "")
        details = Details(
            summary=summary, source=name, is_snapshot=all(row.from_snapshot for row in rows) and not error
        )
        # The first summary states a snapshot's age. The higher level alerts again if its source then fails.
        yield Condition(f"source:{name}", "source_stale", 1 if details.is_snapshot else 2, details)


def held_by_unknown_hosts(overview: Overview, before: dict[str, Condition]) -> Iterator[Condition]:
    """Keeps an incident open when its hosts move to an unreadable version, which may still have the flaw."""
    lost = {(r.subject, r.identity) for r in overview.exposures if r.sla == "unknown" and r.days_exposed is not None}
    for each in before.values():
        if (each.details.product, each.details.identity) in lost:
            yield replace(each, level=0)


def summary_of(overview: Overview, conditions: list[Condition]) -> Condition:
    listed = [each for each in conditions if each.level and each.kind != "source_stale"]
    escapes = sum(row.flaw_class == "escape" for row in overview.exposures if row.alert)
    kinds = Counter(each.kind for each in listed)
    text = (
        f"Open when alerts began: {words.count(kinds['breach'], 'SLA breach', 'SLA breaches')}, "
        f"{words.count(escapes, 'exposure')} to escapes, {words.count(kinds['frozen'], 'frozen pin')}. "
        f"{words.ages(overview.sources)}"
    )
    incidents = tuple(OpenIncident(kind=each.kind, **each.details.model_dump(exclude_unset=True)) for each in listed)
    return Condition("summary", "summary", 1, Details(summary=text, open=incidents))
