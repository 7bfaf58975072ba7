"""Follows a pin's places from commit to commit: files that appear, move, stop matching and are deleted."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from fnmatch import fnmatch

from models.versions.history import PinChange, PinnedValue

Files = Mapping[str, Sequence[str]]


class Places:
    """`changes` is the history so far. Each change is filed under the path that its place has now."""

    def __init__(self, paths: Sequence[str], known: Sequence[PinChange]) -> None:
        self._paths, self.changes = paths, list(known)
        self._latest = {change.place: change for change in known}

    def record(self, files: Files, commit: str, changed_at: datetime | None, dated: datetime | None) -> None:
        """`files` has every file that the paths match after this commit, with its versions."""
        in_use = min((entry_of(path, self._paths) for path, values in files.items() if values), default=None)
        holding = {path: values for path, values in files.items() if values and entry_of(path, self._paths) == in_use}
        # These have been deleted, or another entry of `paths` has taken over from them.
        left = [
            place
            for place, latest in self._latest.items()
            if holding and not latest.is_removed and (place not in files or entry_of(place, self._paths) != in_use)
        ]
        self._follow_moves(left, holding)
        self._follow_handovers(holding)
        for place in sorted({*self._latest, *holding}):
            first, others = (holding[place][0], holding[place][1:]) if place in holding else (None, ())
            change = PinChange(
                changed_at,
                commit,
                first,
                place if first else None,
                first,
                place=place,
                others=tuple(PinnedValue(each, each) for each in others),
                is_removed=place in left,
                dated=dated,
            )
            before = self._latest.get(place)
            if before and before.is_removed and not first:
                continue
            if not before or (set(before.values), before.is_removed) != (set(change.values), change.is_removed):
                self.changes.append(change)
                self._latest[place] = change

    def _follow_moves(self, left: list[str], holding: Files) -> None:
        """Pairs the places that left with new files: by their versions, or else if there is only one of each."""
        new = [path for path in holding if path not in self._latest or self._latest[path].is_removed]
        for place in list(left):
            if moved := next((path for path in new if set(holding[path]) == set(self._latest[place].values)), None):
                left.remove(place)
                new.remove(moved)
                self._rename(place, moved)
        if len(left) == len(new) == 1:
            self._rename(left.pop(), new.pop())

    def _follow_handovers(self, holding: Files) -> None:
        """A file that stays may lose its versions to a new place in the same commit."""
        for place, latest in list(self._latest.items()):
            if latest.values and place not in holding:
                heirs = (path for path in holding if path not in self._latest)
                if heir := next((path for path in heirs if set(holding[path]) == set(latest.values)), None):
                    self._rename(place, heir)

    def _rename(self, old: str, new: str) -> None:
        self.changes = [replace(change, place=new) if change.place == old else change for change in self.changes]
        self._latest[new] = self._latest.pop(old)


def entry_of(path: str, entries: Sequence[str]) -> int:
    """The index of the first entry of `paths` that matches a file."""
    matching = (n for n, each in enumerate(entries) if path == each or fnmatch(path, each.replace("**/", "*")))
    return next(matching, len(entries))


def pathspecs(entries: Sequence[str]) -> list[str]:
    return [f":(glob){each}" if "*" in each or "?" in each else f":(literal){each}" for each in entries]
