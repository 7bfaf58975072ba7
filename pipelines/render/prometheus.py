"""Gauges in Prometheus's text format, for node_exporter's textfile collector."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import groupby
from operator import attrgetter

from models.alerting.overview import Overview, tally
from models.rows import ExposureGroup, PinGroup, SourceRow

Sample = tuple[dict[str, str], float | None]
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


def prometheus(overview: Overview, pending_alerts: int, now: datetime) -> str:
    exposures, pins, sources = overview.exposures, overview.pins, overview.sources
    breaches = Counter({row.subject: 0 for row in pins})
    by_subject = groupby(sorted(overview.breaches, key=attrgetter("subject")), key=attrgetter("subject"))
    breaches.update({subject: tally(rows).breaches for subject, rows in by_subject})
    frozen = Counter({row.subject: 0 for row in pins})
    frozen.update(row.subject for row in overview.frozen)
    gauges: list[tuple[str, str, Iterable[Sample]]] = [
        ("sla_breaches", "Breached exposures.", [({"product": name}, n) for name, n in breaches.items()]),
        ("frozen_pins", "Frozen pins that are not accepted.", [({"product": name}, n) for name, n in frozen.items()]),
        ("exposure_hosts", "Pins open to a flaw.", _hosts((_exposure(row), row) for row in exposures)),
        ("exposure_days", "Days exposed to an open flaw.", [(_exposure(row), row.days_exposed) for row in exposures]),
        ("pin_status", "Pins in each status.", _hosts((_pin(row) | {"status": row.status}, row) for row in pins)),
        ("pin_age_days", "Days since the pin changed.", [(_pin(row), row.pin_age_days) for row in pins]),
        ("pin_days_behind", "Days since the first newer release.", [(_pin(row), row.days_behind) for row in pins]),
        ("pin_releases_behind", "Newer stable releases.", [(_pin(row), row.releases_behind) for row in pins]),
        (
            "source_fresh",
            "1 if the source is fresh.",
            [(_source(row), int(row.state == "fresh")) for row in sources],
        ),
        (
            "source_last_success_timestamp_seconds",
            "Where the source's data ends; 0 if it has none.",
            [(_source(row), int(row.data_through.timestamp()) if row.data_through else 0) for row in sources],
        ),
        ("reviews", "Records that wait for review.", [({}, len(overview.reviews))]),
        ("alerts_pending", "Alerts that a channel has not accepted.", [({}, pending_alerts)]),
        ("export_timestamp_seconds", "When this file was written.", [({}, int(now.timestamp()))]),
    ]
    return "".join(f"{line}\n" for gauge in gauges for line in _lines(*gauge))


def _hosts(labelled: Iterable[tuple[dict[str, str], PinGroup | ExposureGroup]]) -> list[Sample]:
    """An inventory's pools add up. A product's places do not."""
    totals: Counter[tuple[tuple[str, str], ...]] = Counter()
    for labels, row in labelled:
        key = tuple(labels.items())
        totals[key] = totals[key] + row.hosts if row.is_inventory else row.hosts
    return [(dict(key), hosts) for key, hosts in totals.items()]


def _lines(name: str, description: str, samples: Iterable[Sample]) -> Iterator[str]:
    yield f"# HELP pinlag_{name} {description}"
    yield f"# TYPE pinlag_{name} gauge"
    # A pin's places may share their labels, and a series may stand only once.
    series: dict[str, list[float]] = {}
    for labels, value in samples:
        if value is not None:
            pairs = ",".join(f'{key}="{text.translate(_ESCAPES)}"' for key, text in labels.items())
            series.setdefault(f"{{{pairs}}}" if pairs else "", []).append(value)
    yield from (f"pinlag_{name}{labelled} {max(values)}" for labelled, values in series.items())


def _pin(row: PinGroup | ExposureGroup) -> dict[str, str]:
    return {"product": row.subject, "engine": row.engine, "version": row.build or ""}


def _exposure(row: ExposureGroup) -> dict[str, str]:
    return _pin(row) | {
        "vuln": row.vuln,
        "class": row.flaw_class,
        "verdict": row.verdict,
        "sla": row.sla,
        "inherited_from": row.inherited_from or "",
    }


def _source(row: SourceRow) -> dict[str, str]:
    return {"source": row.source}
