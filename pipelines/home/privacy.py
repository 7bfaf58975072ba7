"""Keeps the home from other users: it lists exposed hosts, and has clones of private repositories."""

import stat
from contextlib import suppress
from pathlib import Path

from connectors.git.clones import remove_clones_with_credentials

_OTHERS = stat.S_IRWXG | stat.S_IRWXO


def make_private(home: Path) -> None:
    """Closes a home whose store is new or open. Its user may later open the folder, to share the published copy."""
    store = home / "store"
    if not store.exists() or store.stat().st_mode & _OTHERS:
        store.mkdir(parents=True, exist_ok=True)
        _close(home)
    for name in ("store", "cache", "dagster"):
        _close(home / name)
    remove_clones_with_credentials(home / "cache" / "git")
    # An earlier release's copy of the whole settings file, which it left behind if it was killed.
    (home / "dagster" / "last-good-settings.toml").unlink(missing_ok=True)


def _close(folder: Path) -> None:
    """A folder that is another user's, or is everyone's as /tmp is, stays as it is."""
    with suppress(FileNotFoundError, PermissionError):
        if (mode := folder.stat().st_mode) & _OTHERS and not mode & stat.S_ISVTX:
            folder.chmod(stat.S_IMODE(mode) & ~_OTHERS)
