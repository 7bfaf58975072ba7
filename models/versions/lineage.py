"""An engine's releases in version order, and what is known of the builds among them."""

import json
from bisect import bisect_left
from dataclasses import dataclass
from datetime import date
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Self

from models.versions.history import CommitProof, same_commit
from models.versions.spelling import parse_spelling
from models.versions.version import Version, parse_tag, parse_version


@dataclass(frozen=True, order=True)
class Release:
    version: Version
    tag: str
    commit: str
    # The commit's time in the form of a Go pseudo-version: 20250111035124.
    stamp: str


@dataclass(frozen=True)
class StatedBuild:
    """What the settings say of the builds that a glob matches."""

    pattern: str
    reason: str
    contains: str | None = None

    def matches(self, pinned: str) -> bool:
        pattern, spellings = self.pattern.lower().removeprefix("v"), (pinned.lower(), parse_spelling(pinned).bare)
        return any(fnmatchcase(each.removeprefix("v"), pattern) for each in spellings)


@dataclass(frozen=True)
class Lineage:
    engine: str
    line_parts: int
    releases: tuple[Release, ...] = ()
    proofs: tuple[CommitProof, ...] = ()
    named_fixes: tuple[Version, ...] = ()
    repo: str = ""
    # Every name of the engine and of its packages, in lower-case letters and digits.
    names: tuple[str, ...] = ()
    stated_builds: tuple[StatedBuild, ...] = ()
    # The versions at which advisories' ranges start or end, and that have no tag.
    named_bounds: tuple[Version, ...] = ()
    # The last day on which the tags count as fresh, and so as the whole list of releases.
    fresh_until: date = date.min
    # How the project's own packages and images write a release.
    spellings: tuple[str, ...] = ()
    # The program that prints its version.
    program: str | None = None

    def to_json(self) -> str:
        fields = {
            "engine": self.engine,
            "line_parts": self.line_parts,
            "releases": [[release.tag, release.commit, release.stamp] for release in self.releases],
            "proofs": [vars(proof) for proof in self.proofs],
            "named_fixes": [str(fix) for fix in self.named_fixes],
            "repo": self.repo,
            "names": self.names,
            "stated_builds": [vars(build) for build in self.stated_builds],
            "named_bounds": [str(bound) for bound in self.named_bounds],
            "fresh_until": self.fresh_until.isoformat(),
            "spellings": self.spellings,
            "program": self.program,
        }
        return json.dumps(fields)

    @classmethod
    def from_json(cls, text: str) -> Self:
        stored = json.loads(text)
        return cls(
            stored["engine"],
            stored["line_parts"],
            tuple(Release(version, *row) for row in stored["releases"] if (version := parse_tag(row[0]))),
            tuple(CommitProof(**proof) for proof in stored["proofs"]),
            tuple(filter(None, map(parse_version, stored["named_fixes"]))),
            stored["repo"],
            tuple(stored["names"]),
            tuple(StatedBuild(**build) for build in stored["stated_builds"]),
            tuple(filter(None, map(parse_version, stored["named_bounds"]))),
            date.fromisoformat(stored["fresh_until"]),
            tuple(stored["spellings"]),
            stored["program"],
        )

    @cached_property
    def tagged(self) -> dict[Version, Release]:
        return {release.version: release for release in self.releases}

    @cached_property
    def versions(self) -> list[Version]:
        return [release.version for release in self.releases]

    @cached_property
    def pre_releases(self) -> list[Release]:
        return [release for release in self.releases if not release.version.is_stable]

    @cached_property
    def known_versions(self) -> list[Version]:
        """The tags, and the named fixes whose tag has not been seen, in order."""
        return sorted({*self.tagged, *self.named_fixes})

    @property
    def newest_known(self) -> Version | None:
        return self.known_versions[-1] if self.known_versions else None

    def on_line(self, line: tuple[int, ...]) -> list[Version]:
        return [version for version in self.known_versions if version.line(self.line_parts) == line]

    def proof_of(self, commit: str) -> CommitProof | None:
        found = (proof for proof in self.proofs if proof.repo and same_commit(proof.commit, commit))
        return next(found, None)

    def release_at(self, commit: str) -> Release | None:
        """Of several tags on one commit, the highest stable one, or else the first."""
        tagged = [release for release in self.releases if same_commit(release.commit, commit)]
        return next(
            (release for release in reversed(tagged) if release.version.is_stable), tagged[0] if tagged else None
        )

    def first_release_from(self, version: Version) -> Release | None:
        """The first release that is at least this version, or that follows this untagged commit."""
        if version.is_zero and version.stamp:
            return next((release for release in self.releases if release.stamp >= version.stamp), None)
        position = bisect_left(self.versions, version)
        return self.releases[position] if position < len(self.releases) else None
