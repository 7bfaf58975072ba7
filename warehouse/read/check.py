"""Judges any version of an engine against the warehouse's flaws, without a rebuild."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import TYPE_CHECKING, NamedTuple

from models.answers import CheckRow
from models.flaws.affected import AffectedVersions
from models.flaws.builds import distro_upgrades, judge
from models.flaws.carried import Carried, EngineFlaws, JudgedCarrier, how_to_tell
from models.flaws.runs import ReleaseVerdicts
from models.flaws.upgrades import Availability, FlawedReleases, upgrade_on
from models.flaws.verdicts import EXPOSED, Judgement
from models.rows import SourceRow
from models.versions.carriers import CarrierHistory
from models.versions.lineage import Lineage
from models.versions.placement import Placement, place
from models.versions.version import Version, parse_version
from warehouse.database import literal, literal_list
from warehouse.read import carriers
from warehouse.read.filters import EngineRow
from warehouse.read.queries import Queries

if TYPE_CHECKING:
    from models.classification import FlawClass, Qualifier
    from models.severity import Severity


@dataclass(frozen=True)
class Check:
    # An engine or a carrier.
    name: str
    version: str
    # By engine.
    placements: Mapping[str, Placement]
    rows: list[CheckRow]
    # Reasons why the version could be exposed even if no row says so.
    version_doubts: list[str]
    data_doubts: list[str]
    notes: tuple[str, ...] = ()
    is_only_a_default: bool = False

    @property
    def is_placed(self) -> bool:
        return all(each.version for each in self.placements.values())

    @property
    def doubts(self) -> list[str]:
        return self.version_doubts + self.data_doubts

    @property
    def exposed(self) -> list[CheckRow]:
        return [row for row in self.rows if row.verdict in EXPOSED]


class _Flaw(NamedTuple):
    flaw_id: int
    vuln: str
    flaw_class: "FlawClass"
    qualifier: "Qualifier | None"
    severity: "Severity | None"
    disclosed: date | None
    known_from: date
    fixed_in: str | None
    url: str
    needs_review: bool
    affected_versions: str


class _Release(NamedTuple):
    version: str
    rank: int
    available_on: date


class _ClearRuns(NamedTuple):
    flaw_id: int
    known_from: date
    # The first rank of each run, the one after its last, and whether it has the fix.
    runs: list[tuple[int, int, bool]]


class _Upgrade(NamedTuple):
    version: str
    clear_of: set[int]


def check_version(queries: Queries, name: str, version: str, distro: str | None = None) -> Check:
    """`name` is an engine, or else a carrier."""
    version = version.strip()
    if not queries.find_engine(name) and (entry := carriers.carrier_named(queries, name)):
        result = _check_carrier(queries, Carried(CarrierHistory.from_json(entry.history), version))
    else:
        engine = queries.engine(name)
        lineage, flaws = Lineage.from_json(engine.lineage), _flaws_of(queries, engine)
        placement = place(lineage, version, queries.last_day)
        judgements = [judge(version, placement, _affected(flaw), lineage, distro) for flaw in flaws]
        rows = _rows(queries, engine, version, placement, flaws, judgements, distro)
        doubts = _version_doubts(placement, rows), _data_doubts(queries, engine)
        result = Check(engine.engine, version, {engine.engine: placement}, rows, *doubts, _untagged(queries, rows))
    judged = {row.vuln for row in result.rows}
    strangers = [
        f"{each} is not known as a flaw of {result.name}." for each in queries.vuln_names if each not in judged
    ]
    return replace(result, data_doubts=result.data_doubts + strangers)


def _untagged(queries: Queries, rows: list[CheckRow]) -> tuple[str, ...]:
    if not (advised := [row.upgrade_to for row in rows if row.upgrade_to]):
        return ()
    query = f"select version from core.releases where tag is null and engine = ? and version in {literal_list(advised)}"
    versions = queries.database.column(query, rows[0].engine)
    return tuple(f"An advisory names {each} as the fix, but its tag has not been seen." for each in versions)


def _check_carrier(queries: Queries, carried: Carried) -> Check:
    history, day = carried.history, queries.scope.as_of
    engines = [queries.engine(name) for name in history.engines]
    flaws = {engine.engine: _flaws_of(queries, engine) for engine in engines}
    known = {engine.engine: _engine_flaws(engine, flaws[engine.engine], queries.last_day) for engine in engines}
    known_from = {flaw.flaw_id: flaw.known_from for listed in flaws.values() for flaw in listed}
    judged = JudgedCarrier(history, known, known_from) if carried.release else None
    upgrade, cargo = (judged and carried.release and judged.upgrade_on(day, carried.release)) or (None, None)
    rows, doubts, placements = [], [], {}
    for engine in engines:
        lineage, own = known[engine.engine].lineage, flaws[engine.engine]
        placement = carried.place(lineage, queries.last_day)
        judgements = [carried.judge(placement, each.affected, lineage) for each in known[engine.engine].flaws.values()]
        engine_rows = _rows(queries, engine, carried.spelled, placement, own, judgements)
        flaw_ids: dict[str | None, int] = {flaw.vuln: flaw.flaw_id for flaw in own}
        for row in engine_rows:
            row = row._replace(
                carrier=history.name,
                carrier_version=carried.version,
                engine_version=carried.engine_version(engine.engine),
            )
            if row.verdict in EXPOSED and judged and carried.release:
                closed_on = judged.first_closed_on(flaw_ids[row.vuln], carried.release)
                row = row._replace(
                    carrier_upgrade_to=str(upgrade) if cargo and flaw_ids[row.vuln] in cargo.clear_of else None,
                    waiting_for_carrier=bool(row.fixed_in) and not (closed_on and closed_on <= day),
                )
            rows.append(row)
        placements[engine.engine] = placement
        doubts += _version_doubts(placement, engine_rows if history.certainty == "exact" else [])
        if history.certainty == "default" and placement.version:
            doubts.append(f"The {engine.engine} that is installed may differ; {how_to_tell(engine.engine)}.")
    notes = [f"{each.note}." for each in placements.values() if each.version]
    if any(row.waiting_for_carrier for row in rows) or not carried.releases:
        notes += [f"The data of {_age(source)}." for source in carriers.sources(queries, [history.name])]
    data_doubts = [doubt for engine in engines for doubt in _data_doubts(queries, engine)]
    is_default = history.certainty == "default"
    return Check(history.name, carried.spelled, placements, rows, doubts, data_doubts, tuple(notes), is_default)


def _flaws_of(queries: Queries, engine: EngineRow) -> list[_Flaw]:
    return queries.database.fetch(
        _Flaw,
        f"from counted_flaws({queries.day}) left join fixes_as_of({queries.day}) using (flaw_id) "
        f"where engine = {literal(engine.engine)} order by class <> 'escape', known_from desc, vuln",
    )


def _affected(flaw: _Flaw) -> AffectedVersions:
    return AffectedVersions.from_json(flaw.affected_versions)


def _engine_flaws(engine: EngineRow, flaws: list[_Flaw], today: date) -> EngineFlaws:
    lineage = Lineage.from_json(engine.lineage)
    return EngineFlaws(lineage, {flaw.flaw_id: ReleaseVerdicts(_affected(flaw), lineage) for flaw in flaws}, today)


def _rows(
    queries: Queries,
    engine: EngineRow,
    version: str,
    placement: Placement,
    flaws: list[_Flaw],
    judgements: list[Judgement],
    distro: str | None = None,
) -> list[CheckRow]:
    is_exposed = any(each.verdict in EXPOSED for each in judgements)
    upgrade = _upgrade(queries, engine, placement.version) if is_exposed and placement.version else None
    distro_builds = distro_upgrades(judgements, list(map(_affected, flaws)), Lineage.from_json(engine.lineage), distro)

    def upgrade_to(flaw: _Flaw, judgement: Judgement, distro_build: str | None) -> str | None:
        if judgement.verdict not in EXPOSED:
            return None
        if distro_build:
            return distro_build
        return upgrade.version if upgrade and flaw.flaw_id in upgrade.clear_of else None

    return [
        CheckRow(
            vuln=flaw.vuln,
            flaw_class=flaw.flaw_class,
            verdict=judgement.verdict,
            reason=judgement.reason,
            upgrade_to=upgrade_to(flaw, judgement, distro_build),
            engine=engine.engine,
            version=version,
            qualifier=flaw.qualifier,
            severity=flaw.severity,
            disclosed=flaw.disclosed,
            fixed_in=flaw.fixed_in,
            url=flaw.url,
            needs_review=flaw.needs_review,
            engine_version=str(placement.version) if placement.version else None,
        )
        for flaw, judgement, distro_build in zip(flaws, judgements, distro_builds, strict=True)
        if not queries.scope.vulns or flaw.vuln in queries.vuln_names
    ]


def _upgrade(queries: Queries, engine: EngineRow, version: Version) -> _Upgrade | None:
    is_own = f"engine = {literal(engine.engine)}"
    stable = queries.database.fetch(_Release, f"from core.releases where is_stable and {is_own}")
    higher = {each.rank: each for each in stable if (parsed := parse_version(each.version)) and parsed > version}
    if not higher:
        return None
    clear_runs = queries.database.fetch(
        _ClearRuns,
        "select flaw_id, known_from, list((first_rank, last_rank + 1, has_fix)) as runs "
        f"from core.release_verdicts join counted_flaws({queries.day}) using (flaw_id) "
        f"where verdict = 'not_affected' and {is_own} group by all",
    )
    flaws = {
        flaw_id: FlawedReleases(
            known_from,
            [range(start, stop) for start, stop, _ in runs],
            [range(start, stop) for start, stop, has_fix in runs if has_fix],
        )
        for flaw_id, known_from, runs in clear_runs
    }
    days = {each.rank: each.available_on for each in stable}
    ranks = max([max(days) + 1, *(run.stop for flaw in flaws.values() for run in flaw.clear)])
    offered = Availability([days.get(rank) for rank in range(ranks)])
    best = upgrade_on(queries.scope.as_of, min(higher) - 1, offered, list(flaws.values()))
    if best is None:
        return None
    clear_of = {flaw_id for flaw_id, flaw in flaws.items() if any(best in run for run in flaw.clear)}
    return _Upgrade(higher[best].version, clear_of)


def _version_doubts(placement: Placement, rows: list[CheckRow]) -> list[str]:
    if placement.version is None:
        return [f"The version cannot be placed: {placement.note}."]
    unknown = [row.vuln for row in rows if row.vuln and row.verdict == "unknown"]
    return [f"No verdict for {', '.join(unknown)}."] if unknown else []


def _data_doubts(queries: Queries, engine: EngineRow) -> list[str]:
    name, doubts = engine.engine, []
    if not engine.is_synced:
        doubts.append(f"The advisories of {name} have never been synced.")
    unfresh = queries.database.fetch(
        SourceRow,
        f"from sources_as_of({queries.day}) where engine = {literal(name)} "
        "and is_essential and product is null and state <> 'fresh'",
    )
    if unfresh and engine.is_synced:
        doubts.append(f"The data is not fresh: {', '.join(map(_age, unfresh))}.")
    hiding = queries.database.column(
        f"select distinct vuln from reviews_as_of({queries.day}) where engine = {literal(name)} and may_hide_exposure"
    )
    if hiding:
        doubts.append(f"Records on {name} wait for review: {', '.join(sorted(hiding))}.")
    return doubts


def _age(row: SourceRow) -> str:
    ends = f"ends {row.data_through:%Y-%m-%d}" if row.data_through else "is not synced"
    return f"{row.source} failed and {ends}" if row.state == "failed" else f"{row.source} {ends}"
