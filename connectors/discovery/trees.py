"""The files of a working tree or of a commit. Nothing in the tree is run, and no link is followed."""

import os
import stat
import tempfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from git import CommandError

from connectors import limits
from connectors.discovery.roles import is_vendored
from connectors.git.clones import Clone
from connectors.git.process import run_git
from models.errors import InputError

_SUBMODULE, _LINK = "160000", "120000"
_SECONDS = 120
_SNIFFED_BYTES = 8192


class Tree(Protocol):
    paths: list[str]
    # The commit of each submodule, by its path.
    submodules: dict[str, str]
    # Why each file could not be read, by its path.
    unread: dict[str, str]

    def read(self, paths: Collection[str]) -> Iterator[tuple[str, bytes]]: ...


def git_in(folder: Path, git_dir: Path, *arguments: str) -> str:
    # A checkout's own settings may name a program for git to run as its file monitor.
    options = ["-C", str(folder), "-c", "core.fsmonitor=false", "--no-optional-locks"]
    return os.fsdecode(run_git(git_dir, [*options, *arguments], _SECONDS))


def checkout_of(folder: Path) -> Path | None:
    """The top of the git checkout that a folder is in."""
    return next((each for each in (folder, *folder.parents) if os.path.lexists(each / ".git")), None)


def path_prefix(folder: Path, top: Path) -> str:
    """How git's paths below the folder begin: with nothing for the top, and else with a slash at the end."""
    return "".join(f"{part}/" for part in folder.relative_to(top).parts)


def is_binary(path: str, content: bytes) -> bool:
    """A workbook may be an inventory, so it is read."""
    return (
        not path.endswith(".xlsx")
        and b"\0" in content[:_SNIFFED_BYTES]
        and not content.startswith((b"\xff\xfe", b"\xfe\xff"))
    )


@dataclass
class WorkingTree:
    """What git tracks below a folder, and what it would add. A folder that is no checkout is read the same way."""

    root: Path
    paths: list[str] = field(default_factory=list)
    submodules: dict[str, str] = field(default_factory=dict)
    unread: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        try:
            if top := checkout_of(self.root):
                self._list(top, top / ".git")
            if not (self.paths or self.submodules):  # no checkout, or a folder that its checkout ignores
                with tempfile.TemporaryDirectory(prefix="pinlag-") as scratch:
                    run_git(Path(scratch), ["init", "--quiet", "--bare", "--template="], _SECONDS)
                    self._list(self.root, Path(scratch))
        except CommandError as error:
            raise InputError(f"{self.root}: git cannot list its files: {str(error.stderr).strip()}") from None

    def _list(self, top: Path, git_dir: Path) -> None:
        command = [f"--work-tree={top}", "ls-files", "-z"]
        for entry in git_in(self.root, git_dir, *command, "--stage").split("\0")[:-1]:
            facts, _, path = entry.partition("\t")
            if facts.startswith(_SUBMODULE):
                self.submodules[path] = facts.split()[1]
            else:
                self.paths.append(path)
        for path in git_in(self.root, git_dir, *command, "--others", "--exclude-standard").split("\0")[:-1]:
            if not path.endswith("/"):
                self.paths.append(path)
            elif not is_vendored(path):
                self.unread[path] = "it is a repository of its own"
        self.paths = sorted(set(self.paths))

    def read(self, paths: Collection[str]) -> Iterator[tuple[str, bytes]]:
        folders = {os.path.dirname(path) for path in paths}  # noqa: PTH120 - Path is slow for so many
        # Git still lists a tracked file whose folder has been replaced by a link.
        linked = {each for each in folders if (self.root / each).resolve() != self.root / each}
        for path in (path for path in paths if path.rpartition("/")[0] not in linked):
            try:
                if content := self._content(path):
                    yield path, content
            except (FileNotFoundError, NotADirectoryError):
                continue  # deleted, and not yet committed
            except OSError as error:
                self.unread[path] = error.strerror or str(error)

    def _content(self, path: str) -> bytes | None:
        file = self.root / path
        if not stat.S_ISREG((facts := file.lstat()).st_mode):
            return None
        with file.open("rb") as stream:
            head = stream.read(_SNIFFED_BYTES)
            if is_binary(path, head):
                return None
            if facts.st_size > limits.SCANNED_FILE_BYTES:
                self.unread[path] = f"it is {limits.too_large(limits.SCANNED_FILE_BYTES)}"
                return None
            return head + stream.read()


class CommitTree:
    """A commit's files, or those below one of its folders. A partial clone fetches them in one round trip."""

    def __init__(self, clone: Clone, commit: str, folder: str = "", is_partial: bool = True) -> None:
        self._clone, self._is_partial = clone, is_partial
        self.blobs: dict[str, str] = {}
        self.submodules: dict[str, str] = {}
        self.unread: dict[str, str] = {}
        for entry in clone.run("ls-tree", "-r", "-z", "--full-tree", commit).split("\0")[:-1]:
            facts, _, path = entry.partition("\t")
            mode, _, blob = facts.split()
            if path.startswith(folder) and mode != _LINK:
                (self.submodules if mode == _SUBMODULE else self.blobs)[path.removeprefix(folder)] = blob
        self.paths = list(self.blobs)

    def read(self, paths: Collection[str]) -> Iterator[tuple[str, bytes]]:
        paths_of: dict[str, list[str]] = {}
        for path in paths:
            paths_of.setdefault(self.blobs[path], []).append(path)
        if self._is_partial:
            self._clone.fetch_objects(paths_of)
        sizes = self._clone.sizes_of(list(paths_of))
        for blob in [blob for blob, size in sizes.items() if size > limits.SCANNED_FILE_BYTES]:
            self.unread |= dict.fromkeys(paths_of[blob], f"it is {limits.too_large(limits.SCANNED_FILE_BYTES)}")
            del sizes[blob]
        for blob, content in self._clone.contents_of(sizes):
            yield from ((path, content) for path in paths_of[blob] if not is_binary(path, content))
