"""A component may have flaws of its own, and may ship other components. Engines have flaws, and carriers ship."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

from models.flaws.builds import WORST_FIRST, is_only_a_release, judge
from models.flaws.runs import ReleaseVerdicts
from models.flaws.upgrades import FlawedReleases, StableReleases
from models.flaws.verdicts import EXPOSED, Judgement, Verdict
from models.versions.carriers import Build, CarrierHistory, CarrierRelease
from models.versions.lineage import Lineage, StatedBuild
from models.versions.placement import Placement, place, unplaced
from models.versions.version import Version


class KnownFlaw(NamedTuple):
    flaw_id: int
    ids: Sequence[str]
    known_from: date
    verdicts: ReleaseVerdicts


class Copy(NamedTuple):
    """A build of an engine that a pinned build may be or hold. With no `build`, `note` says why it is not known."""

    build: Build | None
    note: str = ""


class Cargo(NamedTuple):
    """The flaws that a carrier's release is clear of, has fixed, and is exposed to. A default counts as shipped."""

    clear_of: frozenset[int]
    fixes: frozenset[int]
    exposed_to: frozenset[int]


@dataclass(frozen=True, eq=False)
class Component:
    name: str
    # Finds the components that it ships.
    named: Callable[[str], "Component"]
    # No version can be dated later.
    today: date
    history: CarrierHistory
    is_engine: bool
    lineage: Lineage
    # Its tags and its named fixes, each with the day from which it can be had.
    available_on: Mapping[Version, date]
    flaws: Sequence[KnownFlaw]
    _cargo_by_builds: dict[tuple[Copy, ...], Cargo] = field(default_factory=dict, init=False)

    @property
    def engines(self) -> list[str]:
        """The components whose flaws it can have."""
        return [self.name] * self.is_engine + list(self.history.routes)

    @cached_property
    def untagged(self) -> set[str]:
        """The versions that an advisory names as a fix, and whose tag has not been seen."""
        return {str(version) for version in self.available_on if version not in self.lineage.tagged}

    def is_default(self, engine: str) -> bool:
        return engine != self.name and self.history.routes[engine].certainty == "default"

    def place(self, copy: Copy) -> Placement:
        return place(self.lineage, copy.build.version, self.today) if copy.build else unplaced(copy.note)

    def judge(self, build: Build, placement: Placement) -> list[Judgement]:
        """One for each of its own flaws."""
        if placement.version and not placement.note and is_only_a_release(build.version, placement, self._stated):
            upstream = [flaw.verdicts.of(placement.version) for flaw in self.flaws]
        else:
            affected = (flaw.verdicts.affected for flaw in self.flaws)
            upstream = [judge(build.version, placement, each, self.lineage, build.distro) for each in affected]
        if not (build.is_patched or build.fixes):
            return upstream
        return [_with_patches(each, flaw, build) for each, flaw in zip(upstream, self.flaws, strict=True)]

    def judge_copies(self, copies: Sequence[Copy]) -> list[Judgement]:
        """A verdict is certain only where all the copies agree."""
        builds = [each.build or Build(self.name, "unknown") for each in copies]
        judged = [self.judge(build, self.place(each)) for build, each in zip(builds, copies, strict=True)]
        return [_agreed(each, builds) for each in zip(*judged, strict=True)]

    def releases_of(self, build: Build) -> list[CarrierRelease]:
        """Those that fit its version, and that ship what its host shows."""
        return [release for release in self.history.fitting(build.version) if not _mismatch(release, build)]

    def copies(self, build: Build, engine: str) -> list[Copy]:
        """Follows `ships` from one of its builds down to the engine."""
        if engine == self.name:
            return [Copy(build)]
        releases = self.releases_of(build)
        return list(self.shipped(releases, engine)) if releases else [Copy(None, self._why_unread(build, engine))]

    def shipped(self, releases: Sequence[CarrierRelease], engine: str) -> Iterator[Copy]:
        first, *others = (str(release.version) for release in releases)
        name = f"{self.name} {f'{first} to {others[-1]}' if others[1:] else ' or '.join([first, *others])}"
        if engine == self.name:
            yield from (Copy(Build(engine, tag)) for tag in (first, *others))
            return
        for child in self.history.routes[engine].through:
            if any(child not in release.ships for release in releases):
                yield Copy(None, f"{name} does not tell which {child} it runs")
            builds = dict.fromkeys(build for release in releases for build in release.ships.get(child, ()))
            verb = "ships" if self.history.children[child] == "exact" else "defaults to"
            note = f"{name} {verb} {child} {' or '.join(dict.fromkeys(build.version for build in builds))}"
            for build in builds:
                for copy in self.named(child).copies(build, engine):
                    yield Copy(copy.build, f"{note}; {copy.note}" if copy.note else note)

    @cached_property
    def own_releases(self) -> StableReleases:
        """Against its own flaws. Nobody is advised to run a pre-release."""
        releases = sorted(each for each in self.available_on.items() if each[0].is_stable)
        versions, flaws = [version for version, _ in releases], {}
        for flaw in self.flaws:
            clear = [run for run in flaw.verdicts.runs(versions) if run.judgement.verdict == "not_affected"]
            fixed = [run.positions for run in clear if run.judgement.has_fix]
            flaws[flaw.flaw_id] = FlawedReleases(flaw.known_from, [run.positions for run in clear], fixed)
        return StableReleases(releases, flaws)

    @cached_property
    def carrier_releases(self) -> StableReleases:
        """Against the flaws of all its engines."""
        clear, fixed = _runs(each.clear_of for each in self.cargoes), _runs(each.fixes for each in self.cargoes)
        flaws = {
            flaw.flaw_id: FlawedReleases(flaw.known_from, clear[flaw.flaw_id], fixed[flaw.flaw_id])
            for engine in self.engines
            for flaw in self.named(engine).flaws
        }
        return StableReleases([(each.version, each.released) for each in self.history.releases], flaws)

    @cached_property
    def cargoes(self) -> list[Cargo]:
        """One for each of its releases as a carrier. Releases that ship the same builds share one."""
        together = cache(lambda *parts: Cargo(*(frozenset().union(*sets) for sets in zip(*parts, strict=True))))
        return [
            together(*(self.named(engine).cargo_of(self.shipped([release], engine)) for engine in self.engines))
            for release in self.history.releases
        ]

    def cargo_of(self, copies: Iterable[Copy]) -> Cargo:
        """Its own builds are judged once, however many releases ship them."""
        if (builds := tuple(Copy(each.build) for each in copies)) not in self._cargo_by_builds:
            judged = list(zip(self.flaws, self.judge_copies(builds), strict=True))
            self._cargo_by_builds[builds] = Cargo(
                frozenset(flaw.flaw_id for flaw, each in judged if each.verdict == "not_affected"),
                frozenset(flaw.flaw_id for flaw, each in judged if each.has_fix),
                frozenset(flaw.flaw_id for flaw, each in judged if each.verdict in EXPOSED),
            )
        return self._cargo_by_builds[builds]

    @cached_property
    def _stated(self) -> set[StatedBuild]:
        return {build for flaw in self.flaws for build in flaw.verdicts.affected.fixed_builds}

    def _why_unread(self, build: Build, engine: str) -> str:
        if fitting := self.history.fitting(build.version):
            return f"{self.name} {fitting[-1].version} {_mismatch(fitting[-1], build)}, so its {engine} may differ"
        if not self.history.patterns:
            what = "what is known of it" if build.version == "unknown" else f"{self.name} {build.version}"
            return f"{what} does not tell which {engine} it runs"
        if self.history.releases:
            return f"{build.version} is no stable release of {self.name} that pinlag has read"
        return f"the releases of {self.name} are not synced"


def _mismatch(release: CarrierRelease, build: Build) -> str | None:
    for child, _, seen in (each.partition("=") for each in (build.seen_with or "").split()):
        if not (versions := [each.version for each in release.ships.get(child, ())]):
            return f"has not been read for the {child} that it ships"
        if seen.removeprefix("v") not in versions:
            return f"ships {child} {' or '.join(versions)}, but the host runs {seen}"
    return None


def _with_patches(judgement: Judgement, flaw: KnownFlaw, build: Build) -> Judgement:
    if judgement.verdict != "not_affected" and {*map(str.upper, flaw.ids)} & {*map(str.upper, build.fixes)}:
        return Judgement("not_affected", "its vendor's patches or advisories name the flaw as fixed", has_fix=True)
    if judgement.verdict == "affected" and build.is_patched:
        return Judgement("possibly_affected", f"{judgement.reason}; its vendor patches it, and may have fixed it")
    return judgement


def _agreed(judgements: Sequence[Judgement], builds: Sequence[Build]) -> Judgement:
    if len({each.verdict for each in judgements}) == 1:
        return judgements[0]
    worst, build = min(zip(judgements, builds, strict=True), key=lambda pair: WORST_FIRST.index(pair[0].verdict))
    verdict: Verdict = "possibly_affected" if worst.verdict in EXPOSED else "unknown"
    return worst._replace(
        verdict=verdict, reason=f"the builds that it may hold differ; {build.version}: {worst.reason}"
    )


def _runs(flaws_by_position: Iterable[frozenset[int]]) -> defaultdict[int, list[range]]:
    """For each flaw, the runs of positions that list it."""
    runs: defaultdict[int, list[range]] = defaultdict(list)
    starts: dict[int, int] = {}
    for position, (before, flaws) in enumerate(pairwise([frozenset(), *flaws_by_position, frozenset()])):
        if flaws is not before:
            starts |= dict.fromkeys(flaws - before, position)
            for flaw_id in before - flaws:
                runs[flaw_id].append(range(starts[flaw_id], position))
    return runs
