"""A package that a command installs, with a version or floating."""

import re
from collections.abc import Iterator, Mapping, Sequence

from connectors.discovery.sites import Candidate, SourceFile
from connectors.discovery.subjects import Subject

# The command with its continuation lines, up to the next command.
_INSTALL = re.compile(
    r"(?:\b(?:apt|apt-get|aptitude|t?dnf|microdnf|yum|zypper|rpm-ostree)\b[^\n&;|]{0,120}?\binstall|\bapk\b[^\n&;|]{0,60}?\badd"
    r"|\bpacman -S\w*|\b(?:clean|apt|pkg)[-_]install|\b[A-Z_]{0,30}(?:PACKAGES|PKGS)[ +:?]*=)"
    r"(?P<arguments>(?:\\\n|[^\n&;|]){0,4000})"
)
_ARGUMENT = re.compile(
    r"""(?<![^\s"'(=])(?P<name>[a-z][a-z0-9.+-]*?)(?:(?:=|-(?=[0-9$*]))(?P<version>[^\s"'\\]+))?(?![^\s"')\\])"""
)
_YAML_LIST = re.compile(r"packages:[ \t]*\n(?:[ \t]*[-#].*\n?){1,200}")
_ITEM = re.compile(
    r"""(?m)^[ \t]*- +[\["']{0,2}(?P<name>[a-z][a-z0-9.+-]*)(?:(?:=|["']?, *["']?)(?P<version>[^\s"'\]]+))?["'\]]*$"""
)
_INSTALL_WORDS = (b"install ", b"apk ", b"pacman ", b"packages=", b"packages ", b"packages:", b"pkgs")
# In a program's source such a line is advice to its user, and a workflow installs only its own tools.
_INSTALLS_NOTHING = re.compile(r"^\.github/(?:workflows|actions)/.*\.ya?ml$|\.(?:go|rs|ts|js)$")
_IS_PRINTED = re.compile(
    r"""\b(?:echo|print\w*|log\w*|warn\w*|error\w*|fatal\w*|die|hint|Errorf|Sprintf)\b|`""", re.IGNORECASE
)


def may_install(path: str, lowered: bytes) -> bool:
    return not _INSTALLS_NOTHING.search(path) and any(word in lowered for word in _INSTALL_WORDS)


def _commands(file: SourceFile) -> Iterator[re.Match[str]]:
    """The pattern is slow, so it is only tried near its words."""
    positions = sorted(found.start() for word in _INSTALL_WORDS for found in re.finditer(word, file.lowered))
    read_to = 0
    for position in positions:
        if position >= read_to:
            start = max(read_to, position - len(file.line_before(position)))
            verb = _INSTALL.search(file.text, start, position + 10)
            if command := verb and _INSTALL.match(file.text, verb.start()):
                yield command
            read_to = command.end() if command else read_to


def _listed(file: SourceFile, owners: Mapping[str, Subject]) -> Iterator[tuple[Subject, Candidate]]:
    """The packages of cloud-init, Ansible and the like."""
    # Elsewhere, a bare name may be a package that the repository builds itself.
    is_cloud_init = "#cloud-config" in file.text
    for block in _YAML_LIST.finditer(file.text) if b"packages:" in file.lowered else ():
        for item in _ITEM.finditer(file.text, *block.span()):
            if (subject := owners.get(item["name"])) and (item["version"] or is_cloud_init):
                position, written = item.start("name"), item["version"] or "latest"
                for each in file.candidates(position, written) or [Candidate(position, written)]:
                    yield subject, each


def installed(file: SourceFile, subjects: Sequence[Subject]) -> Iterator[tuple[Subject, Candidate]]:
    if not may_install(file.path, file.lowered):
        return
    owners = {name: subject for subject in subjects for name in subject.packages}
    yield from _listed(file, owners)
    for command in _commands(file):
        is_advice = _IS_PRINTED.search(file.line_before(command.start()))
        for argument in _ARGUMENT.finditer(file.text, *command.span("arguments")):
            if subject := owners.get(argument["name"]):
                written, position = argument["version"], argument.start()
                found = file.candidates(position, written) if written else [Candidate(position, "latest")]
                for each in found or [Candidate(position, written)]:
                    yield subject, each._replace(is_mention=bool(is_advice))
