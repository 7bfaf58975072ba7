"""Debian's and Ubuntu's builds."""

import re
from collections.abc import Sequence

from models.versions.distro import DEB_DISTROS, DistroClaim, distro_of
from models.versions.packages.order import compare, upstream_of, without_epoch
from models.versions.packages.standing import Standing

_RELEASE_IN_VERSION = [
    (re.compile(r"[+~]deb([0-9]+)"), "Debian"),
    (re.compile(r"ubuntu.*?[~.]([0-9]{2}\.(?:04|10))(?![0-9])"), "Ubuntu"),
]
_VERSION = re.compile(r"[0-9][a-z0-9.+~-]*-[0-9][a-z0-9.+~]*")
_RPM_REVISION = re.compile(r"[.+_](?:el|fc|amzn|azl|cm)[0-9]")


def releases_of(build: str, stated: str | None, claims: Sequence[DistroClaim]) -> set[str]:
    """The releases that the build may be from. One named in the version counts before the host's."""
    if not _VERSION.fullmatch(build) or _RPM_REVISION.search(build):
        return set()
    for pattern, distro in _RELEASE_IN_VERSION:
        if found := pattern.search(build):
            return {f"{distro}:{found[1]}"}
    # A backport is another release's package, and is judged by that one's records.
    if stated and "bpo" not in build:
        return {stated}
    is_ubuntu = "ubuntu" in build
    own = [claim for claim in claims if distro_of(claim.release) == ("Ubuntu" if is_ubuntu else "Debian")]
    return (
        {claim.release for claim in own if _lists(claim, build)}
        or {claim.release for claim in own if _shares_upstream(build, claim.versions if is_ubuntu else (), claim.fixed)}
        # Ubuntu takes many builds from Debian unchanged.
        or {claim.release for claim in claims if distro_of(claim.release) in DEB_DISTROS and _lists(claim, build)}
    )


def is_only_guessed(build: str, stated: str | None, claim: DistroClaim) -> bool:
    """1.1.5-2 sorts above Debian 12's fix 1.1.5-1+deb12u1, but is no update of it: that would name the release too."""
    fix_names_it, build_names_it = (
        any(pattern.search(version) for pattern, _ in _RELEASE_IN_VERSION) for version in (claim.fixed or "", build)
    )
    return fix_names_it and not (stated or build_names_it or _lists(claim, build))


def standing(build: str, claims: Sequence[DistroClaim]) -> Standing | None:
    """`claims` are those of one release."""
    claims = _of_its_source_package(build, claims)
    if covering := [claim for claim in claims if _covers(claim, build)]:
        # A release may have the fix only in a paid package; any fix is worth naming.
        claim = next((each for each in covering if each.fixed), covering[0])
        return Standing(True, claim, not all(_is_of_older_builds(each, build) for each in covering))
    return Standing(False, claims[0]) if claims else None


def _of_its_source_package(build: str, claims: Sequence[DistroClaim]) -> Sequence[DistroClaim]:
    """A release may build one engine from several source packages, each with versions of its own."""
    packages = (
        {claim.package for claim in claims if _lists(claim, build)}
        or {claim.package for claim in claims if _shares_upstream(build, claim.versions, claim.fixed)}
        or {claim.package for claim in claims if not _is_of_older_builds(claim, build)}
    )
    return [claim for claim in claims if claim.package in packages] or claims


def _lists(claim: DistroClaim, build: str) -> bool:
    return build in map(without_epoch, (*claim.versions, claim.fixed or ""))


def _shares_upstream(build: str, versions: Sequence[str], fixed: str | None) -> bool:
    return upstream_of(build) in [upstream_of(each) for each in (*versions, fixed) if each]


def _is_of_older_builds(claim: DistroClaim, build: str) -> bool:
    """It has no fix, and every build that it lists is of an older upstream version."""
    own, listed = upstream_of(build), [upstream_of(each) for each in claim.versions]
    return bool(not claim.fixed and listed and all(each and own and each < own for each in listed))


def _covers(claim: DistroClaim, build: str) -> bool:
    is_before = claim.introduced and compare(claim.release, build, claim.introduced) < 0
    is_after = claim.fixed and compare(claim.release, build, claim.fixed) >= 0
    return not (is_before or is_after)
