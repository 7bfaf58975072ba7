"""Loads releases, and one verdict for each distinct pinned value and flaw."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from itertools import zip_longest
from typing import NamedTuple

from models.flaws.builds import WORST_FIRST, distro_upgrades, is_only_a_release, judge, judge_rolling
from models.flaws.carried import Carried, how_to_tell
from models.flaws.catalogue import Catalogue
from models.flaws.upgrades import Availability, FlawedReleases, above, upgrades_over_time
from models.flaws.verdicts import EXPOSED, Judgement
from models.rows import PinBasis
from models.thresholds import CURRENT_DAYS, FROZEN_DAYS, WINDOW_MONTHS
from models.versions.lineage import Lineage
from models.versions.placement import Placement, place, unplaced, with_stated_release
from models.versions.version import Version, version_key
from warehouse.database import Database, Row
from warehouse.load.carriers import LoadedCarrier
from warehouse.load.flaws import LoadedFlaw

_UNPLACED = {"vanished": "the pin has vanished", "removed": "the host or the file was removed", "rolling": "rolling"}

_VERDICTS_ON_RELEASES = """
    insert into core.verdicts by name
    select build_id, flaw_id, verdict, reason, label, engine, rank as from_rank, fix_available_on, engine_version
    from core.builds
    join (select flaw_id, engine from core.flaws) using (engine)
    join core.release_verdicts using (flaw_id)
    where rank between first_rank and last_rank and build_id in (select unnest(?::integer[]))
    order by build_id, flaw_id
"""


class _Build(NamedTuple):
    """What one place holds at one time: usually one version, and in some files several."""

    build_id: int
    engine: str
    resolved: list[str | None]
    distro: str | None
    basis: PinBasis
    carrier: str | None
    # False for a pin with `via`, which has looked its engine up by itself.
    names_carrier: bool
    carrier_versions: list[str | None] | None


@dataclass(frozen=True)
class _Placed:
    value: str | None
    placement: Placement
    carried: Carried | None = None


def load_verdicts(
    database: Database,
    catalogue: Catalogue,
    flaws: Sequence[LoadedFlaw],
    carriers: Mapping[str, LoadedCarrier],
    today: date,
) -> None:
    thresholds = {"current_days": CURRENT_DAYS, "frozen_days": FROZEN_DAYS, "window_months": WINDOW_MONTHS}
    database.insert("core.thresholds", [thresholds])
    builds = database.fetch(_Build, "select build_id, build.* from core.pinned_builds order by build_id")
    tables: defaultdict[str, list[Row]] = defaultdict(list)
    plain_builds: list[int] = []
    for name, lineage in catalogue.lineages.items():
        own_builds = [
            (build, list(_placed(build, lineage, carriers, today))) for build in builds if build.engine == name
        ]
        own_flaws = [each for each in flaws if each.flaw.engine == name]
        engine = _EngineRows(lineage, catalogue.release_dates[name], own_flaws, own_builds, carriers)
        tables["releases"] += engine.releases()
        tables["release_verdicts"] += engine.release_verdicts()
        tables["fixes"] += engine.fixes()
        tables["builds"] += engine.builds()
        tables["verdicts"] += engine.verdicts()
        tables["upgrades"] += engine.upgrades()
        plain_builds += engine.plain_builds
    for table, rows in tables.items():
        database.insert(f"core.{table}", rows)
    database.execute(_VERDICTS_ON_RELEASES, plain_builds)


def _placed(build: _Build, lineage: Lineage, carriers: Mapping[str, LoadedCarrier], today: date) -> Iterator[_Placed]:
    for value, spelled in zip_longest(build.resolved, build.carrier_versions or ()):
        carried = Carried(carriers[build.carrier].history, spelled) if build.carrier and spelled else None
        if carried and build.names_carrier:
            yield _Placed(f"{build.carrier} {carried.version}", carried.place(lineage, today), carried)
        else:
            yield _Placed(value, _place(value, build.basis, lineage, today), carried)


def _place(value: str | None, basis: PinBasis, lineage: Lineage, today: date) -> Placement:
    if basis in _UNPLACED:
        return unplaced(_UNPLACED[basis])
    if value is None:
        return unplaced("the project that it leads through has no such tag, or no match in it")
    if basis == "own_numbering":
        return with_stated_release(lineage, value, unplaced("a fork with its own numbering"))
    return place(lineage, value, today)


class _EngineRows:
    def __init__(
        self,
        lineage: Lineage,
        released_on: dict[Version, date],
        flaws: list[LoadedFlaw],
        builds: list[tuple[_Build, list[_Placed]]],
        carriers: Mapping[str, LoadedCarrier],
    ) -> None:
        self._carriers = carriers
        self._lineage, self._released_on, self._flaws, self._builds = lineage, released_on, flaws, builds
        # A named fix is available from the day of its advisory, even if its tag has not been seen.
        self._available_on: dict[Version, date] = dict(released_on)
        for loaded in sorted(flaws, key=lambda each: each.known_from):
            for fix in loaded.fixes:
                self._available_on.setdefault(fix.version, loaded.known_from)
        self._pinned = {version for _, values in builds for each in values if (version := each.placement.version)}
        self._ranked = sorted({*self._available_on, *self._pinned})
        self._rank = {version: rank for rank, version in enumerate(self._ranked)}
        self._spelling = {version: str(version) for version in self._available_on}
        # Nobody is advised to run a pre-release, so a fix in one is not yet available.
        self._available = self._stable(self._available_on)
        self._released = self._stable(released_on)
        self._runs = {loaded.flaw_id: loaded.verdicts.runs(self._ranked) for loaded in flaws}
        self._fixed = {
            flaw_id: [run.positions for run in runs if run.judgement.has_fix] for flaw_id, runs in self._runs.items()
        }
        stated = {each for loaded in flaws for each in loaded.flaw.affected_versions.fixed_builds}
        # Their verdicts are their release's, word for word, so SQL copies them.
        self.plain_builds = {
            build.build_id
            for build, (first, *others) in builds
            if not (others or build.carrier or build.names_carrier or first.placement.note)
            and is_only_a_release(first.value or "", first.placement, stated)
        }

    def releases(self) -> Iterator[Row]:
        for version, available_on in sorted(self._available_on.items()):
            release = self._lineage.tagged.get(version)
            yield {
                "engine": self._lineage.engine,
                "rank": self._rank[version],
                "version": str(version),
                "is_stable": version.is_stable,
                "tag": release and release.tag,
                "commit": release and release.commit,
                "released_on": self._released_on.get(version),
                "available_on": available_on,
            }

    def release_verdicts(self) -> Iterator[Row]:
        for loaded in self._flaws:
            for ranks, judgement in self._runs[loaded.flaw_id]:
                yield {
                    "flaw_id": loaded.flaw_id,
                    "first_rank": ranks[0],
                    "last_rank": ranks[-1],
                    "verdict": judgement.verdict,
                    "reason": judgement.reason,
                    "has_fix": judgement.has_fix,
                    "fix_available_on": self._fix_available_on(ranks[0], judgement, loaded),
                }

    def fixes(self) -> Iterator[Row]:
        for loaded in self._flaws:
            for fix in dict.fromkeys(loaded.fixes):
                yield {
                    "flaw_id": loaded.flaw_id,
                    "rank": self._rank[fix.version],
                    "version": str(fix.version),
                    "is_whole": fix.is_whole,
                    "released_on": fix.release and self._released_on[fix.version],
                    "committed_on": fix.release and datetime.fromisoformat(fix.release.stamp[:8]).date(),
                }

    def builds(self) -> Iterator[Row]:
        """Lag is that of the first version, which is the lowest."""
        for build, values in self._builds:
            first = values[0]
            unknown = next((each for each in values if each.placement.version is None), None)
            why_unplaced = unknown and ((f"{unknown.value}: " if values[1:] else "") + unknown.placement.note)
            version, spelled = first.placement.version, self._version_text(first)
            if build.names_carrier and first.carried and first.carried.history.certainty == "default":
                # What is installed may differ from the default, so it has no lag.
                version = spelled = None
                why_unplaced = why_unplaced or f"{first.placement.note}, which may differ; {how_to_tell(build.engine)}"
            yield {
                "build_id": build.build_id,
                "engine": build.engine,
                "label": self._label(build, first),
                "version": spelled,
                "version_key": (text := spelled or first.value) and version_key(text),
                "rank": version and self._rank[version],
                "released_on": version and self._released_on.get(version),
                "note": first.placement.note or None,
                "why_unplaced": why_unplaced,
                "carrier_released_on": first.carried.released if first.carried and build.names_carrier else None,
                **self._versions(build, first),
            }

    def verdicts(self) -> Iterator[Row]:
        """Of several versions in one place, the one with the worst verdict stands for it."""
        affected = [loaded.flaw.affected_versions for loaded in self._flaws]
        for build, values in self._builds:
            if build.build_id in self.plain_builds:
                continue
            judged = [[self._judge(build, each, loaded) for loaded in self._flaws] for each in values]
            distro_builds = [distro_upgrades(each, affected, self._lineage, build.distro) for each in judged]
            labels = [self._label(build, each) for each in values]
            versions = [self._versions(build, each) for each in values]
            for position, loaded in enumerate(self._flaws):
                judgements = [each[position] for each in judged]
                worst = min(range(len(values)), key=lambda index: WORST_FIRST.index(judgements[index].verdict))
                judgement, version = judgements[worst], values[worst].placement.version
                exposed = [index for index, each in enumerate(judgements) if each.verdict in EXPOSED]
                also = ", ".join(str(labels[index]) for index in exposed if index != worst)
                yield {
                    "build_id": build.build_id,
                    "flaw_id": loaded.flaw_id,
                    "verdict": "removed" if build.basis == "removed" else judgement.verdict,
                    "reason": judgement.reason + (f"; the file also pins {also}" if also else ""),
                    "label": labels[worst],
                    "engine": build.engine,
                    "from_rank": version and self._rank[version],
                    "holds_from": self._first_fixed_release_on(loaded) if build.basis == "rolling" else None,
                    "fix_available_on": version and self._fix_available_on(self._rank[version], judgement, loaded),
                    "distro_upgrade": distro_builds[worst][position],
                    "carrier": build.carrier,
                    **versions[worst],
                    **self._carrier_advice(values[worst].carried if exposed else None, loaded),
                }

    def upgrades(self) -> Iterator[Row]:
        if not self._flaws:
            return
        flaws = [
            FlawedReleases(
                loaded.known_from,
                [run.positions for run in self._runs[loaded.flaw_id] if run.judgement.verdict == "not_affected"],
                self._fixed[loaded.flaw_id],
            )
            for loaded in self._flaws
        ]
        pinned, since = map(self._rank.__getitem__, self._pinned), min(flaw.known_from for flaw in flaws)
        for rank, day, upgrade in upgrades_over_time(pinned, self._available, flaws, since):
            yield {
                "engine": self._lineage.engine,
                "from_rank": rank,
                "advised_from": day,
                "rank": upgrade,
                "version": str(self._ranked[upgrade]),
            }

    def _stable(self, days: Mapping[Version, date]) -> Availability:
        return Availability([days.get(each) if each.is_stable else None for each in self._ranked])

    def _version_text(self, placed: _Placed) -> str | None:
        version = placed.placement.version
        return self._spelling.get(version, str(version)) if version else None

    def _label(self, build: _Build, placed: _Placed) -> str | None:
        is_plain = placed.placement.kind == "release" and not build.names_carrier
        return self._version_text(placed) if is_plain else placed.value

    def _versions(self, build: _Build, placed: _Placed) -> Row:
        carried = placed.carried
        engine_version = (
            carried.engine_version(build.engine) if carried and build.names_carrier else self._version_text(placed)
        )
        return {"carrier_version": carried and carried.version, "engine_version": engine_version}

    def _carrier_advice(self, carried: Carried | None, loaded: LoadedFlaw) -> Row:
        if not carried or not carried.release:
            return {"carrier_fix_on": None, "carrier_advice": None}
        return self._carriers[carried.history.name].advice(carried.release, loaded.flaw_id)

    def _judge(self, build: _Build, placed: _Placed, loaded: LoadedFlaw) -> Judgement:
        if build.basis == "rolling":
            return judge_rolling(loaded.flaw.affected_versions, self._lineage)
        if placed.carried and build.names_carrier:
            return placed.carried.judge(placed.placement, loaded.flaw.affected_versions, self._lineage)
        return judge(placed.value or "", placed.placement, loaded.flaw.affected_versions, self._lineage, build.distro)

    def _first_fixed_release_on(self, loaded: LoadedFlaw) -> date | None:
        return self._released.first_day(self._fixed[loaded.flaw_id])

    def _fix_available_on(self, rank: int, judgement: Judgement, loaded: LoadedFlaw) -> date | None:
        """The first day with a stable release to move to. A named fix commit counts as a named fix."""
        if judgement.verdict == "not_affected":
            return None
        first_day = self._available.first_day(above(rank, self._fixed[loaded.flaw_id]))
        return first_day or (loaded.known_from if loaded.flaw.affected_versions.fix_commits else None)
