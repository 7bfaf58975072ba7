"""Follows a repository's discovered pins back through its history, and on from one sync to the next."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path

from connectors.discovery.dismissals import Dismissal
from connectors.discovery.find import Discovery, Finder, with_dismissals
from connectors.discovery.pins import Found
from connectors.discovery.references import telling_name
from connectors.discovery.sites import COMMIT, TooManyNamesError
from connectors.git.clones import HEAD, Clone
from connectors.git.extractors import UnreadableFileError, lowest_first
from connectors.git.pins import Cursor, Reader, replay
from connectors.git.places import Places
from connectors.git.renames import earlier_paths
from connectors.git.tags import moment
from models.digests import digest
from models.errors import InputError
from models.versions.history import PinChange


def rules_digest() -> str:
    """Changes with discovery's own code, since a newer pinlag may find more in the same commit."""
    return digest(repr([file.read_bytes() for file in sorted(Path(__file__).parent.rglob("*.py"))]), 16)


def follow(
    clone: Clone,
    subject: str,
    finder: Finder,
    discovery: Discovery,
    known: Sequence[PinChange],
    cursor: Cursor,
    now: datetime,
) -> tuple[list[PinChange], Cursor]:
    """The history of one engine's or carrier's pins: those found at the head, and those that were ever known."""
    dismissals = [each for each in discovery.dismissals if each.subject == subject]
    found = _shipped(subject, discovery.found, dismissals)
    at_head = {
        path: lowest_first([each.value for each in found if each.path == path]) for path in {e.path for e in found}
    }
    # A place that holds only what is dismissed never was one. Any other pin that is lost has vanished.
    last_values = {change.place or "": change.values for change in known if change.values}
    no_places = {
        place
        for place, values in last_values.items()
        if place not in at_head and all(any(each.covers(place, subject, v) for each in dismissals) for v in values)
    }
    known = [change for change in known if change.place not in no_places]
    paths = {path for change in known for path in (change.path, change.place) if path}
    if new := at_head.keys() - paths:
        paths |= new | earlier_paths(clone, new)
        # A new file's pin may be older than the cursor. A shallow history would only lose by being read again.
        cursor = cursor if clone.shallow_commits else Cursor()
    if not paths:
        return [], Cursor()
    cursor = replace(cursor, values={path: held for path, held in cursor.values.items() if path not in no_places})
    pathspecs = [f":(literal){path}" for path in sorted(paths)]
    reader = Reader(subject, pathspecs, partial(_values_in, finder, subject, dismissals))
    changes, cursor = replay(clone, reader, known, cursor, now)
    # Rewritten history may no longer show a pin, and that does not make it fixed.
    replayed = {path for change in changes for path in (change.path, change.place)}
    changes = [*(change for change in known if change.place not in replayed), *changes]
    changes = _ending_as_found(clone, changes, at_head, discovery.unread, cursor, now)
    return [replace(change, subject=subject) for change in changes], cursor


def _shipped(subject: str, found: Sequence[Found], dismissals: Sequence[Dismissal]) -> list[Found]:
    return [each for each in with_dismissals(found, dismissals) if (each.subject, each.role) == (subject, "shipped")]


def _values_in(finder: Finder, subject: str, dismissals: Sequence[Dismissal], path: str, text: str) -> list[str]:
    if re.fullmatch(COMMIT, text):  # a submodule
        return [text]
    try:
        values = [each.value for each in _shipped(subject, finder.pins_in(path, text.encode()), dismissals)]
    except (TooManyNamesError, InputError) as error:
        raise UnreadableFileError(f"{path}: {error}", may_hold_pin=False) from None
    # Another file may have set such a variable. For today's pins, `_ending_as_found` knows.
    return lowest_first([each for each in values if not telling_name(each)] or values)


def _ending_as_found(
    clone: Clone,
    changes: Sequence[PinChange],
    at_head: Mapping[str, list[str]],
    unread: Collection[str],
    cursor: Cursor,
    now: datetime,
) -> list[PinChange]:
    """Discovery sees the whole tree and the replay one file at a time, so discovery decides what is pinned today."""
    latest = {change.place or "": change for change in changes}
    standing = {place: change.values for place, change in latest.items() if not change.is_removed}
    places = Places((), changes)
    # A pin whose start cannot be followed counts as always there.
    places.record({path: at_head[path] for path in at_head.keys() - latest.keys()} | standing, cursor.head, None, None)
    files = {path: standing.get(path, []) if path in unread else [] for path in cursor.values} | dict(at_head)
    committed_at = moment(clone.run("rev-list", "--timestamp", "--max-count=1", HEAD).split()[0])
    places.record(files, cursor.head, min(committed_at, now), None)
    return places.changes
