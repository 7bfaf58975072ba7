"""Which releases brought a flaw's fix."""

from dataclasses import dataclass
from itertools import pairwise

from models.flaws.runs import ReleaseVerdicts
from models.flaws.verdicts import EXPOSED
from models.versions.lineage import Lineage, Release
from models.versions.version import Version, parse_tag


@dataclass(frozen=True)
class Fix:
    version: Version
    # None where the tag has not been seen, or the fix is older than the first tag.
    release: Release | None
    is_whole: bool = True


def fixes_of(verdicts: ReleaseVerdicts) -> list[Fix]:
    affected, lineage = verdicts.affected, verdicts.lineage
    proofs = [lineage.proof_of(commit) for commit in affected.fix_commits]
    firsts = [parse_tag(proof.first_release or "") if proof else None for proof in proofs]
    released = sorted({version for version in firsts if version})
    if released and all(firsts):
        return [_fix(version, lineage, version == released[-1], is_named=False) for version in released]
    partial = [_fix(version, lineage, is_whole=False, is_named=False) for version in released]
    return partial + [_fix(version, lineage) for version in affected.fixes or _inferred(verdicts)]


def _inferred(verdicts: ReleaseVerdicts) -> list[Version]:
    """Where records name only the last affected version, the release after it brought the fix."""
    versions = verdicts.lineage.versions
    return [
        versions[run.positions.start]
        for before, run in pairwise(verdicts.runs(versions))
        if before.judgement.verdict in EXPOSED and run.judgement.verdict == "not_affected"
    ]


def _fix(version: Version, lineage: Lineage, is_whole: bool = True, is_named: bool = True) -> Fix:
    release = lineage.first_release_from(version)
    if release is None:
        return Fix(version, None, is_whole)
    is_exact = release.version == version
    if release is lineage.releases[0] and not (is_exact and is_named):
        return Fix(release.version, None, is_whole)
    if is_exact:
        return Fix(release.version, release, is_whole)
    # If the named fix was never tagged, the next release counts instead, but only on the same release line.
    if version.is_dated or release.version.line(lineage.line_parts) == version.line(lineage.line_parts):
        return Fix(release.version, release, is_whole)
    return Fix(version, None, is_whole)
