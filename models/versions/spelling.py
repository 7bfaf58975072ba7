"""Reads a pinned value as people, packagers and tools write it."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from models.versions.version import NUMBERS, PREFIX, PSEUDO, STAGE, Version, is_commit, parse_version

# Discovery ends a version with this if it stands beside a name in a form that no rule reads. It is then no version.
UNSURE = "?"
_LONGEST = 160
_NAMED = re.compile(
    rf"""(?!{PREFIX}[0-9])
    (?:[\w-]+[.:][\w.:-]+/(?:[\w.-]+/)*)?  # an image's registry and folders
    (?P<name>[a-z][\w.+-]*?(?:\ [a-z]+)*?)
    (?:
        [ \t]+version:?[ \t]+  # runc version 1.1.12
        | [ \t]+(?:[a-z]+\.[a-z]\S*[ \t]+)?  # Firecracker v1.13.1, containerd github.com/containerd/containerd v1.4.2
        | [ \t]*:(?://|[ \t]*)  # containerd://1.7.27, kata-runtime  : 3.24.0, container-toolkit:v1.17.5
        | [-_=]  # runc-1.1.12-5.el8.x86_64
    )
    (?P<rest>{PREFIX}[0-9].*?)(?:\ [0-9a-f]{{40}})?""",
    re.VERBOSE,
)
_TAG_FOLDER = re.compile(r"[a-z][\w-]*/(?=v[0-9])")
_ARCHITECTURE = re.compile(
    r"[._](?:x86_64|amd64|aarch64|arm64|ppc64[le]{2}|s390x|riscv64|i[36]86|armv7hl|armhf|src)(?:\.rpm|\.deb)?$"
)
_DESCRIBED = re.compile(r"(?P<label>.+)-(?P<distance>[0-9]+)-g(?P<commit>[0-9a-f]{7,40})")
# gnulib's git-version-gen, as crun uses it: 1.18.2.0.0.0.6-8399 is 6 commits after 1.18.2.
_COUNTED = re.compile(r"(?P<label>[0-9]+(?:\.[0-9]+){1,2}?)\.0\.0\.0\.[0-9]+-[0-9a-f]{4,40}(?P<revision>[-+~].+)?")
_LABELLED_BUILD = re.compile(r"(?P<label>.+?)[-_+@]g?(?P<commit>(?![0-9]{8}$)[0-9a-f]{7,40})")
# Azure Linux counts its own sources after a dot: 3.19.1.kata2-2.azl3, 3.2.0.azl2-6.cm2
_PACKAGED = re.compile(
    rf"(?:[0-9]+:)?(?:0\.0~)?(?P<label>{PREFIX}{NUMBERS}{STAGE})(?P<suffix>(?:[-+~_^]|\.kata|\.azl)[\w.+~^-]+)?"
)
# RPM keeps a release candidate in the revision: 1.0.0-69.rc10.el7
_RPM_CANDIDATE = re.compile(r"-(?:[0-9]+\.)+(rc|alpha|beta)\.?([0-9]{1,6})(?![0-9])")
# A revision that names a commit or its date: 1.0.0-7.git6394544.fc26, 1.0.0-2.20170101git6394544, 1.0.0-3.6394544git
_SNAPSHOT = re.compile(r"-.*?(?<![g-z])git(?![g-z])\.?(?:(?:20[0-9]{6}\.)?(?P<commit>[0-9a-f]{7,40})(?![0-9a-z]))?")
# Debian's ~ sorts before the release, except where it only marks repacked sources.
_BEFORE_RELEASE = re.compile(r"~(?!ds|dfsg)|[-_](?:snapshot|nightly|dev|alpha|beta|pre|rc)|-(?:[0-9]+\.)+(?:dev|pre)\b")
_AFTER_RELEASE = re.compile(r"\+(?:dev|git)|\^|_p[0-9]")


@dataclass(frozen=True)
class Spelling:
    """What can be read from a pinned value alone, with no git history."""

    label: Version | None = None
    commit: str | None = None
    # A distro, a vendor or uncommitted changes may have added patches.
    repackaged: bool = False
    # It is some commit after the labelled release, as `1.3.0+dev` and `v1.3.0-12-gabcdef0` are.
    is_after_label: bool = False
    # A package of some commit near the labelled release. Packagers name one after the last release, or the next.
    is_snapshot: bool = False
    # The program or package that the value names, if it names one.
    name: str | None = None
    # The value without that name or an architecture: what a distro's records call the build.
    bare: str = ""


@lru_cache(maxsize=4096)
def parse_spelling(text: str) -> Spelling:
    """Read a pinned value: a version, a commit, both, a package's version, or the first line of `--version`."""
    text = text.strip().partition("\n")[0].strip().lower().removeprefix("refs/tags/")
    if len(text) > _LONGEST:
        return Spelling()
    name = None
    if not is_commit(text.removesuffix("-dirty")) and (named := _NAMED.fullmatch(text)):
        name, text = named["name"], named["rest"]
    bare = _ARCHITECTURE.sub("", text)
    clean = re.sub(r"[-+]dirty$", "", bare)
    if folder := _TAG_FOLDER.match(clean):  # a fork's own tags, such as msft/v48.0.246
        clean = clean[folder.end() :]
    spelling = _read(clean)
    return replace(spelling, name=name, bare=bare, repackaged=spelling.repackaged or clean != bare)


def _read(text: str) -> Spelling:
    if is_commit(text):
        return Spelling(commit=text)
    if label := parse_version(text):
        pseudo = PSEUDO.match(text)
        return Spelling(label, pseudo["commit"] if pseudo else None)
    if (described := _DESCRIBED.fullmatch(text)) and (label := parse_version(described["label"])):
        return (
            Spelling(label, described["commit"], is_after_label=True) if int(described["distance"]) else Spelling(label)
        )
    if counted := _COUNTED.fullmatch(text):
        return Spelling(parse_version(counted["label"]), repackaged=bool(counted["revision"]), is_after_label=True)
    if (build := _LABELLED_BUILD.fullmatch(text)) and (label := parse_version(build["label"])):
        return Spelling(label, build["commit"])
    if packaged := _PACKAGED.fullmatch(text):
        return _read_package(packaged["label"], bool(packaged["stage"]), packaged["suffix"] or "")
    return Spelling()


def _read_package(label: str, has_stage: bool, suffix: str) -> Spelling:
    snapshot, stage = _SNAPSHOT.match(suffix), ""
    if not has_stage and (candidate := _RPM_CANDIDATE.match(suffix)):
        stage = f"-{candidate[1]}{candidate[2]}"
    elif not has_stage and (_BEFORE_RELEASE.match(suffix) or (snapshot and suffix.startswith("-0."))):
        stage = "-dev"
    return Spelling(
        parse_version(label + stage),
        snapshot["commit"] if snapshot and is_commit(snapshot["commit"] or "") else None,
        repackaged=True,
        is_after_label=bool(_AFTER_RELEASE.match(suffix)),
        is_snapshot=bool(snapshot) and stage != "-dev",
    )
