"""Asks the records of every distro release that a build may be from."""

from collections.abc import Sequence
from dataclasses import dataclass

from models.versions.distro import DISTROS, DistroClaim, authoritative, distro_of, release_name
from models.versions.packages import cloud, deb, rpm
from models.versions.packages.order import compare, oldest_first, without_epoch
from models.versions.packages.standing import Standing


@dataclass(frozen=True)
class DistroAnswer:
    is_affected: bool
    reason: str
    # The lowest later build that the same records clear.
    fixed: str | None = None
    is_specific: bool = True


def why_unread(distro: str) -> str | None:
    """Why no record can clear a build of this distro."""
    if not (release := release_name(distro)):
        return f"{distro!r} is not understood as a distro's release"
    return None if distro_of(release) in DISTROS else f"the records of {distro_of(release)} are not read"


def ask_distro(build: str, distro: str | None, claims: Sequence[DistroClaim]) -> DistroAnswer | None:
    """None if no record covers this build, or if the releases that it may be from disagree."""
    build, stated, claims = without_epoch(build), release_name(distro or ""), authoritative(claims)
    if distro and why_unread(distro):
        # A relative's record may raise the alarm, but cannot clear the build.
        answer = ask_distro(build, None, claims) if not rpm.is_rpm(build, None) else None
        return DistroAnswer(True, answer.reason, None, answer.is_specific) if answer and answer.is_affected else None
    if not (standing := _standing(build, stated, claims)):
        return None
    claim = standing.claim
    if not standing.is_affected:
        is_fixed = claim.fixed not in (None, "0") and not (
            claim.introduced and compare(claim.release, build, claim.introduced) < 0
        )
        return DistroAnswer(False, _said(claim, _fixed_in(claim) if is_fixed else "says that this build never had it"))
    if fix := _first_fix(build, stated, claim, claims):
        moved = f", from the source package {fix.package}" if fix.package != claim.package else ""
        return DistroAnswer(True, _said(fix, _fixed_in(fix) + moved), fix.fixed, standing.is_specific)
    remark = f", marked {claim.remark}" if claim.remark else ""
    outcome = _fixed_in(claim) if claim.fixed else f"has not fixed it{remark}"
    return DistroAnswer(True, _said(claim, outcome), None, standing.is_specific)


def _standing(build: str, stated: str | None, claims: Sequence[DistroClaim]) -> Standing | None:
    family = cloud if cloud.is_cloud(build, stated) else rpm if rpm.is_rpm(build, stated) else deb
    releases, recorded = family.releases_of(build, stated, claims), {claim.release for claim in claims}
    standings: list[Standing | None] = [
        family.standing(build, [claim for claim in claims if claim.release == release])
        for release in sorted(releases & recorded)
    ]
    if len({each and each.is_affected for each in standings}) != 1 or not (standing := standings[0]):
        return None
    # One release's record can raise the alarm, but clearing takes the word of all that the build may be from.
    is_unsure = releases - recorded or (family is deb and deb.is_only_guessed(build, stated, standing.claim))
    return None if is_unsure and not standing.is_affected else standing


def _first_fix(
    build: str, stated: str | None, lacking: DistroClaim, claims: Sequence[DistroClaim]
) -> DistroClaim | None:
    """It may come from another source package, where the distro has moved the program to one."""
    by_fix = {claim.fixed: claim for claim in claims if claim.fixed and claim.where == lacking.where}
    for fixed in oldest_first(lacking.release, by_fix):
        if compare(lacking.release, fixed, build) > 0:
            standing = _standing(without_epoch(fixed), stated, claims)
            if standing and not standing.is_affected:
                return by_fix[fixed]
    return None


def _fixed_in(claim: DistroClaim) -> str:
    return f"fixed it in {claim.fixed}"


def _said(claim: DistroClaim, outcome: str) -> str:
    return f"{claim.where} {outcome} ({claim.record})"
