"""Facts read from git history. They are stored, so that reading needs no clone."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Tag:
    name: str
    commit: str
    committed_at: datetime
    tagged_at: datetime | None = None


@dataclass(frozen=True)
class ReleaseDate:
    tag: str
    published_at: datetime


@dataclass(frozen=True)
class PinnedValue:
    pinned: str
    resolved: str | None
    via: str | None = None


@dataclass(frozen=True)
class PinChange:
    """A commit that changed one place of a pin. `pinned` is its lowest version, or None if it has none any more."""

    # None for the oldest value that a shallow repository shows: it may have been there from the start.
    changed_at: datetime | None
    commit: str
    pinned: str | None
    path: str | None
    # The engine's version. It differs from `pinned` where the pin leads through another project.
    resolved: str | None
    via: str | None = None
    # The path that the file has now.
    place: str = ""
    others: tuple[PinnedValue, ...] = ()
    # The file was deleted while other places remain. Otherwise a pin with no version has vanished.
    is_removed: bool = False
    # The commit's own date where that was in the future. `changed_at` is then the last credible date before it.
    dated: datetime | None = None
    # The engine or carrier of a discovered pin. A declared pin has a source of its own, which names it.
    subject: str | None = None

    @property
    def values(self) -> list[str]:
        return [self.pinned, *(each.pinned for each in self.others)] if self.pinned else []


@dataclass(frozen=True)
class UnreadFile:
    """A file that discovery could not read, and that may therefore hide a pin."""

    path: str
    reason: str


@dataclass(frozen=True)
class CommitProof:
    """Where a commit lies among an engine's releases. `repo` is None if it was not found."""

    commit: str
    repo: str | None = None
    # The highest release that the commit contains, and how many commits it adds to that.
    base: str | None = None
    distance: int = 0
    # The lowest release that contains the commit, and the higher ones that do not.
    first_release: str | None = None
    lacking: tuple[str, ...] = ()
    # Which of the engine's linked fix commits it was found to contain, and to lack.
    has_fixes: tuple[str, ...] = ()
    lacks_fixes: tuple[str, ...] = ()


def same_commit(one: str, other: str) -> bool:
    return one.startswith(other) or other.startswith(one)
