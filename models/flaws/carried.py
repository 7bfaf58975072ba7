"""Judges an engine that comes inside a carrier, and finds the carrier's releases that close its flaws."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache, cached_property
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from models.flaws.affected import AffectedVersions
from models.flaws.builds import is_only_a_release, judge
from models.flaws.runs import ReleaseVerdicts
from models.flaws.upgrades import Availability, FlawedReleases, above, upgrade_on, upgrades_over_time
from models.flaws.verdicts import EXPOSED, Judgement
from models.versions.carriers import CarrierHistory, CarrierRelease
from models.versions.lineage import Lineage
from models.versions.placement import Placement, place, unplaced
from models.versions.version import Version


def how_to_tell(engine: str) -> str:
    return f"run `{engine} --version` on the host, or the script from `pinlag export collector`"


@dataclass(frozen=True)
class Carried:
    """A carrier as a host or a pin spells its version."""

    history: CarrierHistory
    spelled: str

    @cached_property
    def releases(self) -> list[CarrierRelease]:
        return self.history.fitting(self.spelled)

    @property
    def release(self) -> Version | None:
        """The lowest that fits. Advice starts from it."""
        return self.releases[0].version if self.releases else None

    @property
    def released(self) -> date | None:
        return min((release.released for release in self.releases), default=None)

    @property
    def version(self) -> str:
        return str(self.release) if len(self.releases) == 1 else self.spelled

    def shipped(self, engine: str) -> list[str]:
        """Empty unless every release that fits says what it ships."""
        versions = [release.ships.get(engine, []) for release in self.releases]
        return list(dict.fromkeys(each for listed in versions for each in listed)) if all(versions) else []

    def engine_version(self, engine: str) -> str | None:
        return " or ".join(each.removeprefix("v") for each in self.shipped(engine)) or None

    def place(self, lineage: Lineage, today: date) -> Placement:
        name, engine = self.history.name, lineage.engine
        if not (shipped := self.shipped(engine)):
            if self.releases or not self.history.patterns:
                what = "what is known of it" if self.spelled == "unknown" else f"{name} {self.version}"
                why = f"{what} does not tell which {engine} it runs"
            elif self.history.releases:
                why = f"{self.spelled} is no stable release of {name} that pinlag has read"
            else:
                why = f"the releases of {name} are not synced"
            return unplaced(f"{why}; {how_to_tell(engine)}")
        placements = [place(lineage, each, today) for each in shipped]
        first, *others = (str(release.version) for release in self.releases)
        tags = f"{first} to {others[-1]}" if others[1:] else " or ".join([first, *others])
        verb = "ships" if self.history.certainty == "exact" else "defaults to"
        note = f"{name} {tags} {verb} {engine} {self.engine_version(engine)}"
        if unknown := next((each for each in placements if each.version is None), None):
            return unplaced(f"{note}, but {unknown.note}")
        return Placement(
            "patched" if any(each.kind == "patched" for each in placements) else "release",
            min(each.version for each in placements if each.version),
            note,
            tuple(bound for each in placements for bound in each.bounds),
            is_repackaged=any(each.is_repackaged for each in placements),
        )

    def judge(self, placement: Placement, affected: AffectedVersions, lineage: Lineage) -> Judgement:
        judgement = judge(self.engine_version(lineage.engine) or "", placement, affected, lineage)
        if judgement.verdict == "not_affected" and self.history.has_unread_releases(self.spelled):
            reason = f"{self.spelled} may be an earlier release of {self.history.name} than those that pinlag has read"
            return judgement._replace(verdict="unknown", reason=reason, has_fix=False)
        if self.history.certainty == "exact" or placement.version is None:
            return judgement
        reason = f"{judgement.reason}, but it is installed apart and may differ"
        return judgement._replace(
            verdict="possibly_affected" if judgement.verdict in EXPOSED else "unknown",
            reason=reason,
            has_fix=False,
        )


class Cargo(NamedTuple):
    """The flaws that what a release ships is clear of, has fixed, and is exposed to."""

    clear_of: frozenset[int]
    fixes: frozenset[int]
    exposed_to: frozenset[int]


class EngineFlaws:
    """An engine's flaws, by their ids in the warehouse. A version is judged once, however many carriers ship it."""

    def __init__(self, lineage: Lineage, flaws: Mapping[int, ReleaseVerdicts], today: date) -> None:
        self.lineage, self.flaws, self._today = lineage, flaws, today
        self.stated_builds = {build for each in flaws.values() for build in each.affected.fixed_builds}
        self.cargo = cache(self._cargo)

    def _cargo(self, version: str) -> Cargo:
        placement = place(self.lineage, version, self._today)
        if placement.version and is_only_a_release(version, placement, self.stated_builds):
            judged = {flaw_id: each.of(placement.version) for flaw_id, each in self.flaws.items()}
        else:
            judged = {i: judge(version, placement, each.affected, self.lineage) for i, each in self.flaws.items()}
        return Cargo(
            frozenset(flaw_id for flaw_id, each in judged.items() if each.verdict == "not_affected"),
            frozenset(flaw_id for flaw_id, each in judged.items() if each.has_fix),
            frozenset(flaw_id for flaw_id, each in judged.items() if each.verdict in EXPOSED),
        )


class JudgedCarrier:
    """Each release of a carrier against the flaws of all that it ships. A default counts as shipped."""

    def __init__(self, history: CarrierHistory, engines: Mapping[str, EngineFlaws], known_from: Mapping[int, date]):
        self.history, self._known_from = history, known_from
        shipped = [
            tuple((engine, each) for engine in history.engines for each in release.ships.get(engine, ()))
            for release in history.releases
        ]
        distinct = {each: _together(each, engines) for each in dict.fromkeys(shipped)}
        # One for each release.
        self.cargoes = [distinct[each] for each in shipped]
        self._offered = Availability([release.released for release in history.releases])

    def upgrades_over_time(self, release: Version) -> list[tuple[date, Version, Cargo]]:
        since = min(self._known_from.values())
        changes = upgrades_over_time([self._position(release)], self._offered, list(self._flaws.values()), since)
        return [(day, self.history.releases[upgrade].version, self.cargoes[upgrade]) for _, day, upgrade in changes]

    def upgrade_on(self, day: date, release: Version) -> tuple[Version, Cargo] | None:
        upgrade = upgrade_on(day, self._position(release), self._offered, list(self._flaws.values()))
        return None if upgrade is None else (self.history.releases[upgrade].version, self.cargoes[upgrade])

    def first_closed_on(self, flaw_id: int, release: Version) -> date | None:
        """The first day on which a higher release of the carrier was without the flaw."""
        flaw = self._flaws.get(flaw_id)
        return self._offered.first_day(above(self._position(release), flaw.clear)) if flaw else None

    def _position(self, release: Version) -> int:
        """Of several tags for one version, the last."""
        return bisect(self.history.releases, release, key=attrgetter("version")) - 1

    @cached_property
    def _flaws(self) -> dict[int, FlawedReleases]:
        clear, fixed = _runs([each.clear_of for each in self.cargoes]), _runs([each.fixes for each in self.cargoes])
        return {each: FlawedReleases(self._known_from[each], runs, fixed[each]) for each, runs in clear.items()}


def _together(shipped: Sequence[tuple[str, str]], engines: Mapping[str, EngineFlaws]) -> Cargo:
    cargoes = [(engines[engine].flaws.keys(), engines[engine].cargo(version)) for engine, version in shipped]
    not_clear = frozenset[int]().union(*(flaws - cargo.clear_of for flaws, cargo in cargoes))
    clear_of, fixes, exposed_to = (frozenset[int]().union(*(cargo[n] for _, cargo in cargoes)) for n in range(3))
    return Cargo(clear_of - not_clear, fixes - not_clear, exposed_to)


def _runs(flaws_by_position: Sequence[frozenset[int]]) -> defaultdict[int, list[range]]:
    """For each flaw, the runs of positions that list it."""
    runs: defaultdict[int, list[range]] = defaultdict(list)
    starts: dict[int, int] = {}
    for position, (before, flaws) in enumerate(pairwise([frozenset(), *flaws_by_position, frozenset()])):
        if flaws is not before:
            starts |= dict.fromkeys(flaws - before, position)
            for flaw_id in before - flaws:
                runs[flaw_id].append(range(starts[flaw_id], position))
    return runs
