"""The builds of RHEL, its clones and SUSE.

One release has several branches, each with its own fixes, so a higher number does not show that a build has a fix.
"""

import re
from collections.abc import Sequence

from models.versions.distro import RHEL_DISTROS, SUSE_DISTROS, DistroClaim, distro_of, release_name
from models.versions.packages.order import compare, upstream_of, without_epoch
from models.versions.packages.standing import Standing

# `.el9`, `.el9_6`, `.rhaos4.14.el9`, or a module's `.module+el8.9.0+1702+822f0675`
_TAG = re.compile(
    r"(?:\.rhaos(?P<openshift>[0-9]+\.[0-9]+)(?:\.git[0-9a-f]+)?)?"
    r"\.(?P<module>module[+_])?el(?P<major>[0-9]+)(?:[._](?P<minor>[0-9]+))?(?(module).*)"
)
# AlmaLinux and Rocky Linux began with this major release, and mark the builds that they change: `.el9_6.alma.1`
_FIRST_OF_THE_CLONES = 8
_CLONE_IN_REVISION = re.compile(r"\.(alma|rocky)\b")
_UNTAGGED = re.compile(r"[0-9][a-z0-9.~]*-[0-9]+(?:\.(?:rc)?[0-9]+)?")
_SUSE_VERSION = re.compile(r"[0-9][a-z0-9.+~]*-[a-z0-9_]+(?:\.[0-9_]+)+")
# The revision starts with the number of the code stream: 1.1.12-150000.61.2
_SUSE_CODE_STREAM = re.compile(r"-((?:lp|bp)?[0-9]{2,6})(?:\.[0-9]+){2,}$")


def is_rpm(build: str, stated: str | None) -> bool:
    if stated and distro_of(stated) in (*RHEL_DISTROS, *SUSE_DISTROS):
        return True
    return bool(_TAG.search(build) or (not stated and _code_stream(build)))


def releases_of(build: str, stated: str | None, claims: Sequence[DistroClaim]) -> set[str]:
    """The releases that the build may be from. `el9` names a release, but not the clone."""
    recorded = {claim.release for claim in claims}
    if tag := _TAG.search(build):
        builders = RHEL_DISTROS if int(tag["major"]) >= _FIRST_OF_THE_CLONES else ("Red Hat",)
        clones = {f"{distro}:{tag['major']}" for distro in builders}
        if stated:
            return clones & {stated}
        if tag["openshift"]:
            return clones & {f"Red Hat:{tag['major']}"}
        if signed := _CLONE_IN_REVISION.search(build):
            return clones & {release_name(f"{signed[1]} {tag['major']}")}
        return _clones_of_module(build, clones, claims) if tag["module"] else clones
    if stated and distro_of(stated) in RHEL_DISTROS:
        return recorded & {stated} if _UNTAGGED.fullmatch(build) else set()
    if not _SUSE_VERSION.fullmatch(build):
        return set()
    if stated:
        # A record for SUSE:12 is for each of its service packs.
        return recorded & {stated} or {
            each for each in recorded if _is_within(each, stated) or _is_within(stated, each)
        }
    suse = [claim for claim in claims if distro_of(claim.release) in SUSE_DISTROS]
    return {claim.release for claim in suse if _code_stream(claim.fixed or "") == _code_stream(build)}


def _is_within(service_pack: str, release: str) -> bool:
    return service_pack.startswith(f"{release}.")


def _clones_of_module(build: str, clones: set[str], claims: Sequence[DistroClaim]) -> set[str]:
    """Each clone counts its module builds itself, so another clone's count says nothing."""
    fixes = [(claim.release, without_epoch(claim.fixed or "")) for claim in claims if claim.release in clones]
    if built_it := {release for release, fixed in fixes if fixed == build}:
        return built_it
    return set() if any(_untagged(fixed) == _untagged(build) for _, fixed in fixes) else clones


def standing(build: str, claims: Sequence[DistroClaim]) -> Standing | None:
    """`claims` are those of one release. None if no record is for the build's stream."""
    claims = _of_its_stream(build, claims)
    if unfixed := [claim for claim in claims if not claim.fixed and not _precedes(build, claim)]:
        return Standing(True, unfixed[0])
    if own := _of_its_branch(build, claims):
        lacking = [claim for claim in own if _lacks(build, claim)]
        return Standing(bool(lacking), (lacking or own)[0])
    later = [claim for claim in claims if _lacks(build, claim) and _may_follow(build, claim)]
    return Standing(True, later[0], is_specific=False) if later else None


def _of_its_stream(build: str, claims: Sequence[DistroClaim]) -> list[DistroClaim]:
    tag = _TAG.search(build)
    if tag and tag["openshift"]:
        return [claim for claim in claims if claim.stream == f"OpenShift {tag['openshift']}"]
    extended = [claim for claim in claims if tag and claim.stream == f"EUS {tag['major']}.{tag['minor']}"]
    return extended or [claim for claim in claims if not claim.stream]


def _of_its_branch(build: str, claims: Sequence[DistroClaim]) -> list[DistroClaim]:
    """The fixes that are on one line of descent with the build, so that the order of versions decides."""
    fixes = [(claim, claim.fixed) for claim in claims if claim.fixed]
    if any(distro_of(claim.release) in SUSE_DISTROS for claim in claims):
        return [claim for claim, fixed in fixes if _code_stream(fixed) == _code_stream(build)]
    minor = _minor(build)
    same_minor = [(claim, fixed) for claim, fixed in fixes if _minor(fixed) == minor]
    same_upstream = [(claim, fixed) for claim, fixed in fixes if upstream_of(fixed) == upstream_of(build)]
    # A module's streams share a tag, and differ in their upstream version.
    if _is_module(build) or minor is None:
        same_minor = [each for each in same_minor if each in same_upstream]
    inherited = [(claim, fixed) for claim, fixed in same_upstream if minor is None or (_minor(fixed) or 0) <= minor]
    return [claim for claim, _ in same_minor or inherited]


def _may_follow(build: str, claim: DistroClaim) -> bool:
    """Whether a fix on another branch is what the build's own stream goes on to."""
    own, fixed = upstream_of(build), upstream_of(claim.fixed or "")
    if _is_module(build):
        return bool(own and fixed and own.line(2) == fixed.line(2))
    # Red Hat goes on patching even minor releases, in streams of their own.
    minor = _minor(build)
    return distro_of(claim.release) != "Red Hat" or minor is None or minor % 2 == 1


def _lacks(build: str, claim: DistroClaim) -> bool:
    fixed = claim.fixed or ""
    return compare(claim.release, build, fixed if _TAG.search(build) else _untagged(fixed)) < 0


def _precedes(build: str, claim: DistroClaim) -> bool:
    return claim.introduced is not None and compare(claim.release, build, claim.introduced) < 0


def _untagged(version: str) -> str:
    return _TAG.sub("", version)


def _minor(version: str) -> int | None:
    return int(tag["minor"]) if (tag := _TAG.search(version)) and tag["minor"] else None


def _is_module(version: str) -> bool:
    return bool((tag := _TAG.search(version)) and tag["module"])


def _code_stream(version: str) -> str | None:
    return found[1] if (found := _SUSE_CODE_STREAM.search(version)) else None
