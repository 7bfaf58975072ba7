"""Distros' releases, and what their records say of a package."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

DEB_DISTROS = ("Debian", "Ubuntu")
RHEL_DISTROS = ("Red Hat", "AlmaLinux", "Rocky Linux")
SUSE_DISTROS = ("SUSE", "openSUSE")
AMAZON_LINUX, AZURE_LINUX = "Amazon Linux", "Azure Linux"
# As OSV spells them.
OSV_DISTROS = (*DEB_DISTROS, *RHEL_DISTROS, *SUSE_DISTROS, AZURE_LINUX)
# Those whose records are read.
DISTROS = (*OSV_DISTROS, AMAZON_LINUX)
# The remark of a notice that does not say what it fixes, as under an embargo.
NAMES_NO_FLAW = "names no flaw"

# The others are named too, so that a build of theirs is never judged by the records of a relative.
_SPELLINGS = {
    "Debian": r"debian",
    "Ubuntu": r"ubuntu",
    "AlmaLinux": r"alma(?:linux)?",
    "Rocky Linux": r"rocky(?:linux)?",
    "CentOS": r"centos",
    "Oracle Linux": r"ol|oracle(?:linux)?",
    "Fedora": r"fedora",
    "Red Hat": r"rhel|red ?hat|ubi",
    "openSUSE": r"opensuse|leap",
    "SUSE": r"suse|sle[sd]?|sl micro",
    "Amazon Linux": r"amzn|amazon(?:linux)?",
    "Azure Linux": r"azure ?linux|mariner",
    "Alpine": r"alpine",
}
_CODE_NAMES = {
    "jessie": "Debian:8",
    "stretch": "Debian:9",
    "buster": "Debian:10",
    "bullseye": "Debian:11",
    "bookworm": "Debian:12",
    "trixie": "Debian:13",
    "forky": "Debian:14",
    "trusty": "Ubuntu:14.04",
    "xenial": "Ubuntu:16.04",
    "bionic": "Ubuntu:18.04",
    "focal": "Ubuntu:20.04",
    "jammy": "Ubuntu:22.04",
    "kinetic": "Ubuntu:22.10",
    "lunar": "Ubuntu:23.04",
    "mantic": "Ubuntu:23.10",
    "noble": "Ubuntu:24.04",
    "oracular": "Ubuntu:24.10",
    "plucky": "Ubuntu:25.04",
    "questing": "Ubuntu:25.10",
    "resolute": "Ubuntu:26.04",
    "tumbleweed": "openSUSE:Tumbleweed",
}
_NUMBER = re.compile(r"(?P<major>[0-9]+)(?:(?:\.| ?sp)(?P<minor>[0-9]+))?")


@dataclass(frozen=True)
class DistroClaim:
    """What one record says of one source package in one distro release. No `fixed`: not fixed."""

    record: str
    release: str
    package: str
    introduced: str | None = None
    fixed: str | None = None
    versions: Sequence[str] = ()
    remark: str = ""
    # A part of the release that has fixes of its own, such as `EUS 9.2` or `OpenShift 4.14`.
    stream: str = ""
    # The newest build that it knows to lack a fix.
    last_affected: str | None = None

    @property
    def where(self) -> str:
        return f"{self.release} {self.stream}".strip()


@lru_cache(maxsize=4096)
def release_name(text: str) -> str | None:
    """`Debian:12`, `Red Hat:9` or `SUSE:15.5`, from any usual spelling. None if it names no known distro's release."""
    words = re.sub(r"[\s_:/-]+", " ", text.lower())
    if named := next((_CODE_NAMES[word] for word in re.findall("[a-z]+", words) if word in _CODE_NAMES), None):
        return named
    for distro, spelling in _SPELLINGS.items():
        if found := re.search(rf"\b(?:{spelling})(?![a-z])", words):
            number = _NUMBER.search(words, found.end())
            return _numbered(distro, number["major"], number["minor"], "micro" in words) if number else None
    return None


def _numbered(distro: str, major: str, minor: str | None, is_micro: bool) -> str | None:
    if distro == "Ubuntu":
        return f"Ubuntu:{major}.{minor}" if minor in ("04", "10") else None
    if distro in SUSE_DISTROS:
        return f"{distro}:{'Micro ' if is_micro else ''}{major}{f'.{minor}' if minor else ''}"
    return f"{distro}:{major}.{minor}" if distro == "Alpine" and minor else f"{distro}:{major}"


def distro_of(release: str) -> str:
    return release.partition(":")[0]


def authoritative(claims: Sequence[DistroClaim]) -> Sequence[DistroClaim]:
    """A notice (USN, DSA) outlives a revert of its fix. The tracker's record of the CVE is kept up to date."""
    tracked = {(claim.release, claim.package) for claim in claims if "CVE-" in claim.record}
    return [claim for claim in claims if "CVE-" in claim.record or (claim.release, claim.package) not in tracked]
