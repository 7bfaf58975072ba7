"""Runs one git command, so that neither it nor anything that it starts can outlive its time limit."""

import atexit
import os
import signal
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, TimeoutExpired

from git import Git, GitCommandError

from models.errors import SourceError

_ENVIRONMENT = {
    # Git would fetch each missing object on its own, and such a fetch can start another without end.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_HTTP_LOW_SPEED_LIMIT": "1000",
    "GIT_HTTP_LOW_SPEED_TIME": "60",
}
# Nobody is there to answer a prompt. An empty GIT_ASKPASS also overrides core.askPass, and ssh has no terminal in
# git's own session. An ssh before 8.4 does not know SSH_ASKPASS_REQUIRE.
_ENVIRONMENT |= {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "", "GCM_INTERACTIVE": "never"}
_ENVIRONMENT |= {"SSH_ASKPASS_REQUIRE": "never", "SSH_ASKPASS": "false"}
_OPTIONS = ["-c", "gc.autoDetach=false", "-c", "maintenance.autoDetach=false", "-c", "core.quotePath=false"]
# The user's own git settings apply, except where they would change what is read.
_OPTIONS += ["-c", "protocol.version=2", "-c", "i18n.logOutputEncoding=UTF-8"]
_ENVIRONMENT |= {f"GIT_{mode}_PATHSPECS": "0" for mode in ("LITERAL", "GLOB", "NOGLOB", "ICASE")}

_running_groups: set[int] = set()


class GitTimeoutError(SourceError):
    pass


def run_git(
    git_dir: Path,
    arguments: Sequence[str],
    seconds: float,
    lines: Iterable[str] = (),
    *,
    settings: Mapping[str, str] | None = None,
    gives_warnings: bool = False,
) -> bytes:
    """Its standard output, or with `gives_warnings` its standard error. Raises GitCommandError or GitTimeoutError.

    `lines` are its standard input, and `settings` may be secret.
    """
    command = ["git", f"--git-dir={git_dir}", *_OPTIONS, *arguments]
    process = Git(git_dir.parent).execute(
        command, istream=PIPE, as_process=True, env=_ENVIRONMENT | _as_variables(settings or {}), start_new_session=True
    )
    _running_groups.add(process.pid)
    try:
        output, errors = process.communicate("".join(f"{line}\n" for line in lines).encode(), timeout=seconds)
    except TimeoutExpired:
        raise GitTimeoutError("git: timed out") from None
    finally:
        if process.returncode is None:
            _end_group(process.pid)
        _running_groups.discard(process.pid)
    if process.returncode:
        raise GitCommandError(command, process.returncode, errors)
    return bytes(errors if gives_warnings else output)


def _as_variables(settings: Mapping[str, str]) -> dict[str, str]:
    """Other users can read a command's arguments, but not its environment. These come after the user's own."""
    own = os.environ.get("GIT_CONFIG_COUNT", "").strip()
    variables: dict[str, str] = {}
    for index, (key, value) in enumerate(settings.items(), start=int(own) if own.isdecimal() else 0):
        variables |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        variables["GIT_CONFIG_COUNT"] = str(index + 1)
    return variables


def _end_group(group: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(group, signal.SIGKILL)


@atexit.register
def _end_running_groups() -> None:
    """Each git is in a session of its own, which Ctrl-C does not reach."""
    for group in list(_running_groups):
        _end_group(group)
