"""A cache of bare, blobless clones. It fetches only what has changed, and replaces a damaged clone."""

import io
import re
import shutil
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import accumulate
from pathlib import Path
from typing import TypeVar

from git import CommandError

from connectors import limits
from connectors.git.failures import RemoteError, as_remote_error, cause_of, is_remote_fault
from connectors.git.process import GitTimeoutError, run_git
from connectors.git.remotes import Remote, Remotes, bare_address
from models.digests import digest
from models.errors import SourceError, without_credentials

T = TypeVar("T")

HEAD = "refs/pinlag/head"
_FETCH_SECONDS = 1800
_FETCH = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head"]


class DamagedCloneError(Exception):
    pass


class Clone:
    def __init__(self, folder: Path, url: str) -> None:
        self.folder, self.url = folder, url
        self.remote = Remote(url)
        # The remote's refs that this clone follows, which tell whether anything is new.
        self.refs = ""

    def run(self, *arguments: str, lines: Iterable[str] = ()) -> str:
        return run_git(self.folder, arguments, _FETCH_SECONDS, lines).decode(errors="replace")

    @property
    def shallow_commits(self) -> set[str]:
        """The commits whose parents are cut off. A full history has none."""
        listed = self.folder / "shallow"
        return set(listed.read_text(errors="replace").split()) if listed.exists() else set()

    @property
    def tag_targets(self) -> dict[str, str]:
        """The commit of each of the remote's tags. ls-remote peels even a tag of a tag, on a second line."""
        # Not `splitlines`: a tag's name may hold one of Unicode's line separators.
        tags = re.findall(r"(?m)^(\w+)\trefs/tags/(.+)$", self.refs)
        return {name.removesuffix("^{}"): target for target, name in tags}

    def create(self) -> None:
        if not (self.folder / "HEAD").exists():
            self.run("init", "--quiet", "--bare", "--template=")

    def fetch(self, refspecs: Sequence[str]) -> None:
        # A remote that was shallow last time may have been deepened since.
        depth = "--unshallow" if self.shallow_commits else "--update-shallow"
        self._download(*_FETCH, "--filter=blob:none", "--force", "--prune", depth, "--", "origin", *refspecs)

    def fetch_tags(self, tags: Collection[str]) -> None:
        """Those that are missing or have moved: only their commits, with no history and no files."""
        if not tags:
            return
        held = set(self.run("for-each-ref", "--format=%(objectname)%09%(refname)", "refs/tags").split("\n"))
        current = {line.partition("\trefs/tags/")[2] for line in held.intersection(self.refs.split("\n"))}
        if refspecs := [f"+refs/tags/{tag}:refs/tags/{tag}" for tag in tags if tag not in current]:
            self._download(*_FETCH, "--filter=tree:0", "--depth=1", "--stdin", "origin", lines=refspecs)

    def fetch_objects(self, ids: Collection[str]) -> None:
        """Those that are missing, in one round trip. A tree comes with the trees below it."""
        if not ids:
            return
        listing = ["--objects", "--no-object-names", "--filter=tree:0", "--missing=allow-any", "--ignore-missing"]
        held = set(self.run("rev-list", *listing, "--stdin", lines=ids).split())
        if missing := [each for each in ids if each not in held]:
            options = [*_FETCH, "--filter=blob:none", "--stdin", "origin"]
            self._download("-c", "fetch.negotiationAlgorithm=noop", *options, lines=missing)

    def _download(self, *arguments: str, lines: Iterable[str] = ()) -> None:
        # Set each time, since the repository may have moved.
        self.run("config", "--", "remote.origin.url", self.remote.address)
        try:
            run_git(self.folder, arguments, _FETCH_SECONDS, lines, settings=self.remote.git_settings)
        except CommandError as error:
            if is_remote_fault(error):
                raise as_remote_error(error, self.remote.address, bool(self.remote.token)) from None
            raise

    def read_blobs(self, ids: Sequence[str]) -> Iterator[tuple[str, bytes]]:
        """Fetches the blobs in one round trip, where reading them one by one would cost one each."""
        self.fetch_objects(ids)
        sizes = self.sizes_of(ids)
        if max(sizes.values(), default=0) > limits.PIN_FILE_BYTES:
            raise SourceError(f"a pinned file is {limits.too_large(limits.PIN_FILE_BYTES)}")
        yield from self.contents_of(sizes)

    def sizes_of(self, ids: Sequence[str]) -> dict[str, int]:
        sizes = self.run("cat-file", "--batch-check=%(objectsize)", lines=ids).splitlines() if ids else []
        if not all(size.isdecimal() for size in sizes):
            raise DamagedCloneError("the clone lacks a file that it has fetched")
        return dict(zip(ids, map(int, sizes), strict=True))

    def contents_of(self, sizes: Mapping[str, int]) -> Iterator[tuple[str, bytes]]:
        """In batches, so that little is in memory at once."""
        batches: dict[int, list[str]] = {}
        for blob, total in zip(sizes, accumulate(sizes.values()), strict=True):
            batches.setdefault(total // limits.PIN_FILE_BYTES, []).append(blob)
        for batch in batches.values():
            output = io.BytesIO(run_git(self.folder, ["cat-file", "--batch=%(objectsize)"], _FETCH_SECONDS, batch))
            for blob in batch:
                yield blob, output.read(int(output.readline()) + 1)[:-1]


class Clones:
    """Hands out clones for one run. Safe to share between threads."""

    def __init__(self, folder: Path, github_token: str = "") -> None:
        self._folder, self.remotes = folder, Remotes(github_token)
        self._locks: dict[Path, threading.Lock] = {}

    def with_branch(self, url: str, branch: str | None, read: Callable[[Clone], T]) -> T:
        return self._read(url, [f"{f'refs/heads/{branch}' if branch else 'HEAD'}:{HEAD}"], read)

    def with_releases(self, url: str, read: Callable[[Clone], T]) -> T:
        return self._read(url, [f"HEAD:{HEAD}", "refs/tags/*:refs/tags/*"], read)

    def with_everything(self, url: str, read: Callable[[Clone], T]) -> T:
        return self._read(url, ["refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*"], read)

    def with_tags(self, url: str, read: Callable[[Clone], T]) -> T:
        """A clone that knows the remote's tags, and holds only those that `read` fetches."""
        return self._read(url, ["refs/tags/*"], read, is_on_demand=True)

    def _read(self, url: str, refspecs: list[str], read: Callable[[Clone], T], is_on_demand: bool = False) -> T:
        remote = self.remotes[url]
        refs = remote.refs_matching([refspec.split(":")[0] for refspec in refspecs])
        if not refs:
            raise SourceError(f"{without_credentials(url)} has no {refspecs[0].split(':')[0]}")
        clone = self._clone(bare_address(url), " ".join(refspecs))
        clone.remote, clone.refs = remote, refs

        def attempt() -> T:
            clone.create()
            if not is_on_demand:
                self._update(clone, refspecs)
            return read(clone)

        with self._locks.setdefault(clone.folder, threading.Lock()):
            try:
                if clone.folder.exists():
                    with suppress(CommandError, DamagedCloneError):
                        return attempt()
                with _set_aside(clone.folder):
                    return attempt()
            except (CommandError, DamagedCloneError) as error:
                raise SourceError(cause_of(error)) from None

    def _clone(self, url: str, purpose: str) -> Clone:
        self._folder.mkdir(parents=True, exist_ok=True)
        name = re.sub(r"[^\w-]", "", url.rstrip("/").removesuffix(".git").rsplit("/", 1)[-1])[:40]
        return Clone(self._folder / f"{digest(f'{url} {purpose}', 10)}-{name}", url)

    def _update(self, clone: Clone, refspecs: list[str]) -> None:
        marker = clone.folder / "pinlag-fetched"
        if marker.exists() and marker.read_text(errors="replace") == clone.refs:
            return
        marker.unlink(missing_ok=True)
        clone.fetch(refspecs)
        marker.write_text(clone.refs)


def remove_clones_with_credentials(folder: Path) -> None:
    """Those that an earlier release made, with a password in their address."""
    for config in folder.glob("*/config"):
        with suppress(FileNotFoundError):  # a sync is replacing it
            if re.search(rb"https?://[^/\s]+@", config.read_bytes()):
                shutil.rmtree(config.parent)


@contextmanager
def _set_aside(folder: Path) -> Iterator[None]:
    """Moves a clone aside while a new one is made. If that fails too, the old clone is put back."""
    aside = folder.with_name(f"{folder.name}.old")
    shutil.rmtree(aside, ignore_errors=True)
    if folder.exists():
        folder.rename(aside)
    try:
        yield
    except (CommandError, GitTimeoutError, RemoteError):
        shutil.rmtree(folder, ignore_errors=True)
        if aside.exists():
            aside.rename(folder)
        raise
    finally:
        shutil.rmtree(aside, ignore_errors=True)
