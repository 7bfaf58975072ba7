"""What the installed git is, and whether pinlag can work with it."""

import re
import tempfile
from pathlib import Path

from git import CommandError, GitCommandNotFound

from connectors.git.failures import cause_of, said_by
from connectors.git.process import run_git
from models.errors import SourceError

_OLDEST = (2, 39)
_SECONDS = 30


class UnfitGitError(SourceError):
    """Git is missing or too old."""


def checked_version() -> str:
    """Raises UnfitGitError, or SourceError if git fails in some other way."""
    with tempfile.TemporaryDirectory(prefix="pinlag-") as folder:
        try:
            said = run_git(Path(folder), ["version"], _SECONDS).decode(errors="replace")
            version = said.strip().removeprefix("git version ")
            if tuple(map(int, re.findall(r"[0-9]+", version)[:2])) < _OLDEST:
                raise UnfitGitError(f"{version} is too old")
            if _fetches_lazily(Path(folder)):
                raise UnfitGitError(f"{version} ignores GIT_NO_LAZY_FETCH")
        except GitCommandNotFound:
            raise UnfitGitError("not on the PATH") from None
        except CommandError as error:
            raise SourceError(cause_of(error)) from None
    return version


def _fetches_lazily(scratch: Path) -> bool:
    """Tried out, since distributions backport the switch and keep their version number."""
    run_git(scratch, ["init", "--quiet", "--bare", "--template="], _SECONDS)
    settings = {"remote.origin.promisor": "true", "remote.origin.url": str(scratch / "no-such-remote")}
    try:
        run_git(scratch, ["cat-file", "-e", "1" * 40], _SECONDS, settings=settings)
    except CommandError as error:
        return "no-such-remote" in said_by(error)
    return False
