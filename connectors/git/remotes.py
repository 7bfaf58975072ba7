"""Lists each repository once in a run, and finds how to reach it: with the token or without, and where it has moved."""

import base64
import os
import re
import threading
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import unquote

from git import CommandError

from connectors.git.failures import RemoteError, as_remote_error, said_by
from connectors.git.process import GitTimeoutError, run_git
from models.errors import without_credentials

GITHUB = "https://github.com/"
_FIRST_TRY_SECONDS, _PROBE_SECONDS, _LIST_SECONDS = 5, 15, 180
_NO_REPOSITORY = Path(os.devnull)
_ALL_REFS = ("HEAD", "refs/heads/*", "refs/tags/*")
_REDIRECTED = re.compile(r"returned error: 30[0-9]")
_DENIED = re.compile(r"returned error: 40[0-4]|could not read (Username|Password)|Authentication failed|not found")
_NEW_ADDRESS = re.compile(r"redirecting to (\S+)")
_CREDENTIALS = re.compile(r"(https?://)([^/]+)@([^/@]+)")
# Git runs a helper through a shell, whose arguments other users can read, so this one asks git for the secret.
_HELPER = '!f() { test "$1" != get || git config pinlag.credentials; }; f'


def bare_address(url: str) -> str:
    """Without the user and password of an HTTP address. In an ssh address, the user is no secret."""
    return found[1] + url[found.start(3) :] if (found := _CREDENTIALS.match(url)) else url


@dataclass(frozen=True)
class Remote:
    url: str = field(repr=False)
    token: str = field(default="", repr=False)
    # As ls-remote prints them.
    refs: str = field(default="", repr=False)

    @property
    def address(self) -> str:
        """What may go in a file or an argument. Its credentials are in `git_settings`."""
        return bare_address(self.url)

    @property
    def git_settings(self) -> Mapping[str, str]:
        if found := _CREDENTIALS.match(self.url):
            user, has_password, password = map(unquote, found[2].partition(":"))
            if not has_password:  # a token, or a name for which the user's own helper has the password
                return {f"url.{self.url}.insteadOf": self.address}
            # The empty helper keeps the user's own helpers from storing the password.
            return {
                "credential.helper": "",
                f"credential.{found[1]}{found[3]}.helper": _HELPER,
                "pinlag.credentials": f"username={user}\npassword={password}",
            }
        if not self.token:
            return {}
        # A header, since git asks for credentials only after a 401, and GitHub also throttles without one.
        basic = base64.b64encode(f"x-access-token:{self.token}".encode()).decode()
        return {
            f"http.{GITHUB}.extraHeader": f"Authorization: Basic {basic}",
            # Git would go on sending the header to whichever host a redirect names. The longest address wins,
            # so the second key also overrides the user's own setting.
            f"http.{GITHUB}.followRedirects": "false",
            f"http.{self.address}.followRedirects": "false",
            # If the token is refused, git would tell the user's helper to erase a password that was never tried.
            f"credential.{GITHUB}.helper": "",
        }

    def refs_matching(self, patterns: Iterable[str]) -> str:
        lines = self.refs.split("\n")
        return "".join(
            f"{line}\n" for line in lines if any(fnmatchcase(line.partition("\t")[2], each) for each in patterns)
        )


class Remotes:
    """For the length of one run. Safe to share between threads."""

    def __init__(self, github_token: str = "", *, only_branches: bool = False) -> None:
        self._token, self._flags = github_token, ["--heads"] if only_branches else []
        # The repositories for which GitHub refused the token, and which answered without it.
        self.read_without_token: set[str] = set()
        self._locks: dict[str, threading.Lock] = {}
        self._listed: dict[str, Remote | RemoteError] = {}
        self._answering_hosts: set[str] = set()
        self._silent_repositories: defaultdict[str, set[str]] = defaultdict(set)

    def __getitem__(self, url: str) -> Remote:
        with self._locks.setdefault(url, threading.Lock()):
            if url not in self._listed:
                try:
                    self._listed[url] = self._reach(url)
                except RemoteError as error:
                    self._listed[url] = error
                except GitTimeoutError as error:
                    self._listed[url] = RemoteError(str(error))
        if isinstance(listed := self._listed[url], RemoteError):
            raise listed
        return listed

    def _reach(self, url: str) -> Remote:
        remote = self._with_token(url)
        try:
            return self._listing(remote)
        except CommandError as error:
            refusal = as_remote_error(error, url, has_token=bool(remote.token))
            has_moved, is_denied = _REDIRECTED.search(said_by(error)), _DENIED.search(said_by(error))
        if not remote.token or not (has_moved or is_denied):
            raise refusal
        try:
            if has_moved:
                remote = self._with_token(self._new_address(url))
                return self._listing(remote)
            # The user's own credentials may reach what the token does not.
            listed = self._listing(Remote(url))
        except CommandError as error:
            raise (as_remote_error(error, remote.address, bool(remote.token)) if has_moved else refusal) from None
        self.read_without_token.add(url)
        return listed

    def _with_token(self, url: str) -> Remote:
        is_wanted = self._token and url.lower().startswith(GITHUB) and not _has_own_authorization(url)
        return Remote(url, self._token if is_wanted else "")

    def _new_address(self, url: str) -> str:
        """Asked without the token. Git names the address even if GitHub then refuses the anonymous download."""
        try:
            said = run_git(_NO_REPOSITORY, ["ls-remote", "--heads", "--", url], _LIST_SECONDS, gives_warnings=True)
            found = _NEW_ADDRESS.search(said.decode(errors="replace"))
        except CommandError as error:
            found = _NEW_ADDRESS.search(said_by(error))
        if not found:
            raise RemoteError(f"{without_credentials(url)} has moved", "put its new address in the settings")
        return found[1].rstrip("/")

    def _listing(self, remote: Remote) -> Remote:
        """Git would wait minutes for a silent host, so one that has not answered yet gets little time."""
        host = host_of(remote.address)
        silent = RemoteError(f"{host} does not answer")
        if host not in self._answering_hosts:
            # One silent repository says nothing of the others on its host.
            if len(self._silent_repositories[host]) > 1:
                raise silent
            if (refs := self._briefly(remote, self._flags, _FIRST_TRY_SECONDS)) is not None:
                return replace(remote, refs=refs)
            # The whole list may only be long: the server sends every pull request with it.
            if self._briefly(remote, ["--heads"], _PROBE_SECONDS) is None:
                self._silent_repositories[host].add(remote.address)
                raise silent
        return replace(remote, refs=_ls_remote(remote, self._flags, _LIST_SECONDS))

    def _briefly(self, remote: Remote, flags: Sequence[str], seconds: float) -> str | None:
        try:
            refs = _ls_remote(remote, flags, seconds)
        except GitTimeoutError:
            return None
        self._answering_hosts.add(host_of(remote.address))
        return refs


def host_of(url: str) -> str:
    """A repository on disk is its own host."""
    if url.startswith(("/", "file:")):
        return url
    # Not `urlsplit`, which knows no `git@host:path` and raises on a stray bracket. An IPv6 address has colons.
    return re.split(r"/|:(?![0-9a-f:]*\])", url.rpartition("@")[2].split("://")[-1].lower())[0]


def _ls_remote(remote: Remote, flags: Sequence[str], seconds: float) -> str:
    arguments = ["ls-remote", *flags, "--", remote.address, *_ALL_REFS]
    return run_git(_NO_REPOSITORY, arguments, seconds, settings=remote.git_settings).decode(errors="replace")


def _has_own_authorization(url: str) -> bool:
    """GitHub refuses a request with two such headers."""
    try:
        header = run_git(_NO_REPOSITORY, ["config", "--get-urlmatch", "http.extraHeader", url], _PROBE_SECONDS)
    except CommandError:
        return False
    return header.lower().startswith(b"authorization:")
