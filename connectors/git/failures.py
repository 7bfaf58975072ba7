"""Reads git's complaints: whether the remote or the clone is at fault, and what the user can do."""

import re

from models.errors import SourceError, without_credentials

_THROTTLED = re.compile(r"temporarily limiting|rate limit|(returned error:|HTTP) 429", re.IGNORECASE)
_UNAUTHORIZED = re.compile(
    r"could not read (Username|Password)|Authentication failed|(returned error:|HTTP) 40[13]|repository '.*' not found"
)
_SSH_REFUSAL = re.compile(r"Permission denied \(.*\)|Host key verification failed")
_OTHER_REMOTE_FAULT = re.compile(
    r"remote error: (?!upload-pack: not our ref)|unable to access 'http|RPC failed|Could not read from remote"
    r"|early EOF|unexpected disconnect|bad line length|is this a git repository\?"
)


class RemoteError(SourceError):
    """The remote refused or broke off. A new clone would fare no better."""

    def __init__(self, cause: str, advice: str = "") -> None:
        super().__init__(f"{cause.rstrip('.')}; {advice}" if advice else cause)
        self.cause, self.advice = cause, advice


def said_by(error: Exception) -> str:
    return str(getattr(error, "stderr", "") or error).strip().removeprefix("stderr: '").removesuffix("'")


def cause_of(error: Exception) -> str:
    said = said_by(error)
    lines = (
        re.findall(r"(?m)^ssh: .+", said) or _SSH_REFUSAL.findall(said) or re.findall(r"(?:fatal|error): (.+)", said)
    )
    return without_credentials(f"git: {(lines or [said])[0].strip()}")[:300]


def is_remote_fault(error: Exception) -> bool:
    return any(each.search(said_by(error)) for each in (_THROTTLED, _UNAUTHORIZED, _OTHER_REMOTE_FAULT))


def as_remote_error(error: Exception, url: str, has_token: bool) -> RemoteError:
    said, is_on_github = said_by(error), url.lower().startswith("https://github.com/")
    is_throttled, is_unauthorized = _THROTTLED.search(said), _UNAUTHORIZED.search(said)
    if _SSH_REFUSAL.search(said):
        advice = "pinlag answers no prompt, so put the host in known_hosts and the key in an agent"
    elif is_on_github and not has_token and (is_throttled or is_unauthorized):
        advice = (
            "set GITHUB_TOKEN, since GitHub limits anonymous git and hides private repositories; "
            "if sources.github names another host, use a git credential helper"
        )
    elif is_throttled:
        advice = "the host limits requests, so sync later or less often"
    elif is_unauthorized and has_token:
        advice = "check the address, and that GITHUB_TOKEN is valid and may read this repository"
    elif is_unauthorized:
        advice = "check the address; pinlag answers no prompt, so a private repository needs a git credential helper"
    else:
        advice = ""
    return RemoteError(cause_of(error), advice)
