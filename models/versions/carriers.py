"""A carrier's stable releases, and the engine versions that each of them ships."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import Literal, NamedTuple, Self

from models.versions.version import Version

# `default`: the engine is installed apart from the carrier, and may differ.
Certainty = Literal["exact", "default"]
_BARE = r"v?(?P<version>[0-9]+(?:\.[0-9]+){1,2})"


@dataclass(frozen=True)
class Shipment:
    """One engine version that one tag ships. `engine_version` is None where the tag does not tell."""

    release: str
    commit: str
    released_at: datetime
    engine: str
    engine_version: str | None
    read_from: str | None = None


class CarrierRelease(NamedTuple):
    # Its text is the tag, and its fourth number the revision.
    version: Version
    released: date
    ships: dict[str, list[str]]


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
    name: str
    certainty: Certainty
    engines: tuple[str, ...]
    line_parts: int
    # The pattern of its tags, and then those of its other spellings. Empty if it has no releases to read.
    patterns: tuple[str, ...]
    # Each tag with its day, an engine and that engine's version.
    shipments: tuple[tuple[str, str, str, str | None], ...]

    def to_json(self) -> str:
        return json.dumps([self.name, self.certainty, self.engines, self.line_parts, self.patterns, self.shipments])

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(*json.loads(text))

    @staticmethod
    def condensed(shipments: Iterable[Shipment]) -> tuple[tuple[str, str, str, str | None], ...]:
        return tuple((s.release, s.released_at.date().isoformat(), s.engine, s.engine_version) for s in shipments)

    @cached_property
    def releases(self) -> list[CarrierRelease]:
        """In version order."""
        by_tag: dict[str, CarrierRelease] = {}
        for tag, day, engine, engine_version in self.shipments:
            if version := release_named(tag, self.patterns[0]):
                release = by_tag.setdefault(tag, CarrierRelease(version, date.fromisoformat(day), {}))
                release.ships.setdefault(engine, []).extend(filter(None, [engine_version]))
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

    def has_unread_releases(self, spelled: str) -> bool:
        """Whether it names a line, as `docker:24` does, whose first releases are older than those that were read."""
        first = next(iter(self.fitting(spelled)), None)
        written = re.search(r"[0-9]+(?:\.[0-9]+)*", spelled.rpartition(":")[2])
        return bool(first and written and any(first.version.numbers[written[0].count(".") + 1 : 3]))
