"""osquery's and Fleet's results as JSON, turned into the table that their CSV would be."""

from collections.abc import Iterator
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any

from connectors import limits
from connectors.formats.dates import parse_moment
from connectors.formats.tables import Line, check_table_size, clean
from models.fleet.hosts import latest

Row = dict[str, Any]
_LOG_KEYS = ("columns", "snapshot", "diffResults", "rows")


def is_osquery(document: Any) -> bool:
    if isinstance(document, list):
        return all(isinstance(row, dict) for row in document)
    return isinstance(document, dict) and not document.keys().isdisjoint((*_LOG_KEYS, "results"))


def osquery_lines(path: Path, documents: list[Any]) -> Iterator[Line]:
    entries = [
        entry for each in documents for entry in (each if isinstance(each, list) else each.get("results", [each]))
    ]
    logged = [entry for entry in entries if not entry.keys().isdisjoint(_LOG_KEYS)]
    plain = (entry for entry in entries if entry.keys().isdisjoint(_LOG_KEYS))
    rows = list(limits.at_most(chain(plain, _replayed(logged)), limits.REPORTED_PACKAGES, "packages"))
    limits.check_count(max(map(len, rows), default=0), limits.COLUMN_VALUES, "columns")
    headings = list(dict.fromkeys(key for row in rows for key in row))
    check_table_size(str(path), len(rows), len(rows) * len(headings))
    yield Line(str(path), headings)
    for number, row in enumerate(rows, start=1):
        yield Line(f"{path}, row {number}", ["" if row.get(key) is None else clean(str(row[key])) for key in headings])


def _replayed(entries: list[Row]) -> Iterator[Row]:
    """What is installed at the end of a log, which holds the changes or snapshots of each host's queries."""
    current: dict[tuple[str, str], dict[tuple[str, ...], Row]] = {}
    # A log of changes is silent on a host where nothing changed, so its rows hold until the log's end.
    end = latest(map(_time, entries))
    snapshot_times: dict[tuple[str, str], datetime | None] = {}
    for entry in entries:
        named = (entry.get("decorations") or {}).get("hostname")
        host = named or entry.get("hostIdentifier") or entry.get("host_name") or entry["host"]
        rows = current.setdefault(key := (host, entry.get("name", "")), {})
        snapshot_times.pop(key, None)
        changes = entry.get("diffResults") or {}
        if "columns" in entry:
            changes = {entry.get("action", "added"): [entry["columns"]]}
        elif "diffResults" not in entry:
            rows.clear()
            snapshot_times[key] = _time(entry)
            changes = {"added": entry.get("snapshot") or entry.get("rows")}
        for row in changes.get("removed") or ():
            rows.pop(_identity(row), None)
        rows.update((_identity(row), row) for row in changes.get("added") or ())
        if entry.get("error"):
            rows[()] = {"name": "", "version": ""}
    for (host, query), rows in current.items():
        seen = snapshot_times.get((host, query), end)
        for row in rows.values():
            # The row of another kind of query, such as one of processes, is counted as left out.
            package = row if "version" in row and "name" in row else {"name": f"a row of {query}", "version": ""}
            kept = {key: value for key, value in package.items() if key not in ("host", "host_name", "node")}
            yield kept | {"hostname": host, "source": f"{row.get('source', '')} {query}", "observed_at": seen}


def _time(entry: Row) -> datetime | None:
    stated = (entry[key] for key in ("unixTime", "calendarTime", "last_fetched") if key in entry)
    return next(filter(None, map(parse_moment, stated)), None)


def _identity(row: Row) -> tuple[str, ...]:
    return tuple(f"{key}={value}" for key, value in sorted(row.items()))
