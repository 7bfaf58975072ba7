"""The relation `ships`: a carrier's stable releases, and the builds of other components that each of them holds."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import date, datetime
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

from models.versions.version import Version

# `default`: the component is installed apart from the carrier, and may differ.
Certainty = Literal["exact", "default"]
# The releases that a build can move to: the variants of a node image, and its line of Kubernetes. None is all.
Track = tuple[frozenset[str], str | None] | None
_BARE = r"v?(?P<version>[0-9]+(?:\.[0-9]+){1,2})"


class Build(NamedTuple):
    """One version of a component, as a pin, a host or a carrier's release spells it."""

    component: str
    version: str
    distro: str | None = None
    # Whether its vendor applies patches, and the ids of the flaws that the vendor says it has fixed.
    is_patched: bool = False
    fixes: tuple[str, ...] = ()
    # What a host shows of the components inside it, as in `containerd=1.7.27`.
    seen_with: str | None = None
    # The distro of the node that showed this version. Its package may print no more than upstream's number.
    printed_on: str | None = None
    # The day of the first node image that held it.
    shipped_on: date | None = None

    @property
    def seen(self) -> dict[str, str]:
        return {name: version for name, _, version in (each.partition("=") for each in (self.seen_with or "").split())}

    def is_shown_as(self, seen: str) -> bool:
        """Whether a host that has this build may show that version. What follows a `+` only names the builder."""
        if self.shipped_on:  # an image's package prints another revision than its own, or none
            return seen == "unknown" or upstream_numbers(seen) == upstream_numbers(self.version)
        return seen.removeprefix("v").partition("+")[0] in (self.version, "unknown")


def upstream_numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall("[0-9]{1,9}", re.split("[-+~]", version)[0])))


@dataclass(frozen=True)
class Shipment:
    """One build of the component `engine` that one tag ships. `engine_version` is None where the tag does not tell."""

    release: str
    commit: str
    released_at: datetime
    engine: str
    engine_version: str | None
    read_from: str | None = None
    distro: str | None = None
    is_patched: bool = False
    fixes: tuple[str, ...] = ()

    def condensed(self) -> list[Any]:
        day = self.released_at.date().isoformat()
        return [self.release, day, self.engine, self.engine_version, self.distro, self.is_patched, self.fixes]


class CarrierRelease(NamedTuple):
    # Its text is the tag, and its fourth number the revision.
    version: Version
    released: date
    ships: dict[str, list[Build]]
    # The components that only other variants hold.
    lacks: Collection[str] = ()

    def mismatch(self, build: Build, telltales: Collection[str]) -> str | None:
        for child, seen in (each for each in build.seen.items() if each[0] in telltales):
            if not (shipped := self.ships.get(child)):
                return f"has not been read for the {child} that it ships"
            if not any(each.is_shown_as(seen) for each in shipped):
                return f"ships {child} {' or '.join(each.version for each in shipped)}, but the host runs {seen}"
        return None


class Route(NamedTuple):
    """How a carrier comes to hold an engine. `through` are the components that it ships on the way there."""

    certainty: Certainty
    through: list[str]


def routes_from(name: str, ships: Mapping[str, Mapping[str, Certainty]], engines: Collection[str]) -> dict[str, Route]:
    """To each engine that a carrier holds, at any depth. A default counts only where no route is exact."""
    children = ships.get(name, {})
    links = [(child, child, certainty) for child, certainty in children.items() if child in engines]
    links += [
        (engine, child, route.certainty if certainty == "exact" else certainty)
        for child, certainty in children.items()
        for engine, route in routes_from(child, ships, engines).items()
    ]
    routes: dict[str, Route] = {}
    for engine, first_child, _ in links:
        exact = [child for each, child, certainty in links if (each, certainty) == (engine, "exact")]
        routes.setdefault(engine, Route("exact", exact) if exact else Route("default", [first_child]))
    return routes


def release_named(tag: str, pattern: str) -> Version | None:
    """The stable release that a tag is, by a carrier's `tags` pattern."""
    found = re.fullmatch(pattern, tag)
    return Version((*_numbers(found), _revision(found) or 0), text=tag) if found else None


def _numbers(found: re.Match[str]) -> tuple[int, ...]:
    return (*map(int, re.findall(r"[0-9]{1,9}", found["version"] or "")), 0, 0, 0)[:3]


def _revision(found: re.Match[str]) -> int | None:
    digits = re.search(r"[0-9]{1,9}", found.groupdict().get("revision") or "")
    return int(digits[0]) if digits else None


@dataclass(frozen=True)
class CarrierHistory:
    """What a component ships. It is empty for one that ships nothing."""

    children: Mapping[str, Certainty]
    routes: Mapping[str, Route]
    # The pattern of its tags, and then those of its other spellings. Empty if it has no releases to read.
    patterns: Sequence[str] = ()
    # Condensed, so that a command parses only the carriers that it is asked about.
    shipments: Sequence[list[Any]] = ()
    # A host that shows another version of one of these does not run the release.
    telltales: Sequence[str] = ()

    def to_json(self) -> str:
        return json.dumps([getattr(self, field.name) for field in fields(self)])

    @classmethod
    def from_json(cls, text: str) -> Self:
        children, routes, *rest = json.loads(text)
        return cls(children, {engine: Route(*route) for engine, route in routes.items()}, *rest)

    @cached_property
    def releases(self) -> list[CarrierRelease]:
        """In version order."""
        by_tag: dict[str, CarrierRelease] = {}
        for tag, day, child, child_version, distro, is_patched, fixes in self.shipments:
            if version := release_named(tag, self.patterns[0]):
                release = by_tag.setdefault(tag, CarrierRelease(version, date.fromisoformat(day), {}))
                if child_version:
                    build = Build(child, child_version.removeprefix("v"), distro, is_patched, tuple(fixes))
                    release.ships.setdefault(child, []).append(build)
        return sorted(by_tag.values(), key=lambda release: release.version)

    def fitting(self, spelled: str) -> list[CarrierRelease]:
        """The releases that a spelling can mean: every revision of a version, and every release of a line."""
        matches = (re.fullmatch(pattern, spelled.strip()[:200], re.IGNORECASE) for pattern in (*self.patterns, _BARE))
        if not (found := next(filter(None, matches), None)):
            return []
        parts, revision = (found["version"] or "").count(".") + 1, _revision(found)
        fitting = [
            release
            for release in self.releases
            if release.version.numbers[:3][:parts] == _numbers(found)[:parts]
            and revision in (None, release.version.numbers[3])
        ]
        # Two numbers name a line, as `docker:28.2` does, unless a tag is spelled so too.
        tags = ((each, re.fullmatch(self.patterns[0], str(each.version))) for each in fitting)
        return [each for each, tag in tags if tag and tag["version"] == found["version"]] or fitting

    def releases_of(self, build: Build) -> list[CarrierRelease]:
        """Those that fit its version, and that ship what its host shows."""
        return [release for release in self.fitting(build.version) if not release.mismatch(build, self.telltales)]

    def name_of(self, build: Build) -> str:
        releases = self.releases_of(build)
        return str(releases[0].version) if len(releases) == 1 else build.version

    def lines(self, parts: int) -> Iterator[tuple[str, CarrierRelease]]:
        """Each release, with the name of its line."""
        return ((".".join(map(str, release.version.line(parts))), release) for release in self.releases)

    def position_of(self, build: Build) -> Version | None:
        """Where it stands among the releases. An upgrade is above that."""
        return next((release.version for release in self.releases_of(build)), None)

    def track_of(self, build: Build) -> Track:
        return None

    def releases_on(self, track: Track) -> list[CarrierRelease]:
        return self.releases

    def replaces(self, engine: str) -> bool:
        """Whether a new release replaces the engine even where the host has another build than its release's."""
        return False

    def lacks(self, build: Build, engine: str) -> bool:
        """Whether it is of a variant that does not hold the engine."""
        return False

    def why_only_a_lower_bound(self, build: Build) -> str | None:
        """Why the host may hold later builds than its releases do."""
        return None

    def why_unread(self, build: Build, engine: str) -> str:
        """Why a build has no release."""
        name, spelled = build.component, build.version
        if fitting := self.fitting(spelled):
            mismatch = fitting[-1].mismatch(build, self.telltales)
            return f"{name} {fitting[-1].version} {mismatch}, so its {engine} may differ"
        if not self.patterns:
            what = "what is known of it" if spelled == "unknown" else f"{name} {spelled}"
            return f"{what} does not tell which {engine} it runs"
        if self.releases:
            return f"{spelled} is no stable release of {name} that pinlag has read"
        return f"the releases of {name} are not synced"

    def has_unread_releases(self, spelled: str) -> bool:
        """Whether it names a line, as `docker:24` does, whose first releases are older than those that were read."""
        first = next(iter(self.fitting(spelled)), None)
        written = re.search(r"[0-9]+(?:\.[0-9]+)*", spelled.rpartition(":")[2])
        return bool(first and written and any(first.version.numbers[written[0].count(".") + 1 : 3]))
