"""Names whom an alert is about: a product, or one owner's hosts in a pool."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from models.rows import ExposureGroup, PinGroup
from pipelines.render import words

Rows = Sequence[ExposureGroup] | Sequence[PinGroup]
Group = TypeVar("Group", ExposureGroup, PinGroup)

_MOST_HOST_NAMES = 5


def incident_of(topic: str, row: ExposureGroup | PinGroup, *parts: str) -> str:
    """It covers all places of a product's pin or all hosts of a pool, and outlives changes of version and owner."""
    return ":".join([topic, holder_name(row.subject, row.pool_key), row.engine, *parts])


def holder_name(subject: str, track: str | None) -> str:
    return f"hosts/{subject}/{track}" if track and not track.startswith("pin/") else subject


def by_part(rows: Iterable[Group], incident: Callable[[Group], str]) -> list[tuple[str, list[Group]]]:
    """Each incident with one owner's rows, in their order."""
    parts: defaultdict[tuple[str, str | None], list[Group]] = defaultdict(list)
    for row in rows:
        parts[incident(row), row.owner].append(row)
    return [(name, own) for (name, _), own in parts.items()]


def holder_fields(rows: Rows) -> dict[str, Any]:
    """The fields of an alert on these rows. The first is the most urgent, and gives the version."""
    first = rows[0]
    hosts = rows if first.is_inventory else []
    return {
        "product": first.subject,
        "engine": first.engine,
        "version": first.build,
        "owner": first.owner,
        "place": first.place,
        "pool": first.pool,
        "pool_key": first.pool_key,
        "hosts": sum(row.hosts for row in hosts) or first.hosts,
        "host_names": list(dict.fromkeys(name for row in hosts for name in row.examples))[:_MOST_HOST_NAMES],
    }


def also(rows: Rows) -> str:
    """A sentence on the rows after the first, if there are any."""
    if rows[0].is_inventory:
        others = [f"{words.count(row.hosts, 'host')} on {row.build}" for row in rows[1:]]
        return f" Also {', '.join(others)}." if others else ""
    places = sorted({row.place or "" for row in rows} - {rows[0].place or ""})
    return f" Also in {', '.join(places)}." if places else ""
