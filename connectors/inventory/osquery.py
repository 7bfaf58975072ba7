"""osquery's and Fleet's results as JSON, turned into the table that their CSV would be."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from connectors.formats.tables import Line, check_table_size, clean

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
    rows = [entry for entry in entries if entry.keys().isdisjoint(_LOG_KEYS)] + list(_replayed(logged))
    headings = list(dict.fromkeys(key for row in rows for key in row))
    check_table_size(str(path), len(rows), len(rows) * len(headings))
    yield Line(str(path), headings)
    for number, row in enumerate(rows, start=1):
        yield Line(f"{path}, row {number}", ["" if row.get(key) is None else clean(str(row[key])) for key in headings])


def _replayed(entries: list[Row]) -> Iterator[Row]:
    """What is installed at the end of a log, which holds the changes or snapshots of each host's queries."""
    current: dict[tuple[str, str], dict[tuple[str, ...], Row]] = {}
    for entry in entries:
        named = (entry.get("decorations") or {}).get("hostname")
        host = named or entry.get("hostIdentifier") or entry.get("host_name") or entry["host"]
        rows = current.setdefault((host, entry.get("name", "")), {})
        changes = entry.get("diffResults") or {}
        if "columns" in entry:
            changes = {entry.get("action", "added"): [entry["columns"]]}
        elif "diffResults" not in entry:
            rows.clear()
            changes = {"added": entry.get("snapshot") or entry.get("rows")}
        for row in changes.get("removed") or ():
            rows.pop(_identity(row), None)
        rows.update((_identity(row), row) for row in changes.get("added") or ())
        if entry.get("error"):
            rows[()] = {"name": "", "version": ""}
    for (host, query), rows in current.items():
        for row in rows.values():
            # The row of another kind of query, such as one of processes, is counted as left out.
            package = row if "version" in row and "name" in row else {"name": f"a row of {query}", "version": ""}
            kept = {key: value for key, value in package.items() if key not in ("host", "host_name", "node")}
            yield kept | {"hostname": host, "source": f"{row.get('source', '')} {query}"}


def _identity(row: Row) -> tuple[str, ...]:
    return tuple(f"{key}={value}" for key, value in sorted(row.items()))
