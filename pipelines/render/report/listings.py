"""Writes a row once, however many of the report's views show it."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from models.rows import ExposureGroup
from pipelines.render.report.views import View

# How many rows show before "Show all"; and the least that an owner gets, however many owners share the page.
FIRST_ROWS = 8
# Together, the owners' views get this many times the rows of the whole.
_OWNERS_SHARE = 4


class Entry(NamedTuple):
    row: Any
    # The keys of the views that show it, and of those in which it is not among the first.
    shown_in: list[str]
    late_in: list[str]


class Count(NamedTuple):
    view: View
    shown: int
    left_out: int


class Listed(NamedTuple):
    entries: list[Entry]
    counts: list[Count]


def listing(views: Sequence[View], field: str, most: int) -> Listed:
    """The first view is the whole. The others' rows are among its own, and in its order."""
    entries = {id(row): Entry(row, [], []) for row in getattr(views[0], field)}
    for_an_owner = min(most, max(FIRST_ROWS, most * _OWNERS_SHARE // len(views)))
    counts = []
    for view in views:
        rows = getattr(view, field)
        shown = rows[: most if view is views[0] else for_an_owner]
        for position, row in enumerate(shown):
            entries[id(row)].shown_in.append(view.key)
            if position >= FIRST_ROWS:
                entries[id(row)].late_in.append(view.key)
        counts.append(Count(view, len(shown), len(rows) - len(shown)))
    return Listed([entry for entry in entries.values() if entry.shown_in], counts)


def workarounds(listings: Iterable[Listed]) -> list[Entry]:
    """Each flaw that has any, for the views in which a finding has it."""
    found: dict[str, tuple[ExposureGroup, set[str]]] = {}
    for entry in (entry for listed in listings for entry in listed.entries):
        for flaw in entry.row.flaws:
            if flaw.workarounds:
                found.setdefault(flaw.vuln, (flaw, set()))[1].update(entry.shown_in)
    return [Entry(flaw, sorted(keys), []) for flaw, keys in found.values()]
