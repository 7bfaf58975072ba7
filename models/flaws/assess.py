"""Assesses a component's build: a verdict on each flaw, and what to do about it on each day."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache
from operator import itemgetter
from typing import Any, Literal, NamedTuple

from models.flaws.builds import judge, judge_rolling
from models.flaws.components import Component, KnownFlaw
from models.flaws.upgrades import Upgrade
from models.flaws.verdicts import EXPOSED, Judgement
from models.versions.carriers import Build, CarrierRelease
from models.versions.placement import Placement, place, unplaced, with_stated_release
from models.versions.version import Version

# Why a pin's value does not say where among the engine's releases it is.
Basis = Literal["own_numbering", "rolling", "vanished", "removed", "unresolved"]
_WHY_UNPLACED: dict[Basis, str] = {
    "own_numbering": "a fork with its own numbering",
    "rolling": "rolling",
    "vanished": "the pin has vanished",
    "removed": "the host or the file was removed",
    "unresolved": "the project that it leads through has no such tag, or no match in it",
}
# From each day on, the version that closes one flaw, if the advised one does.
_Offers = tuple[tuple[date, str | None], ...]


class Advice(NamedTuple):
    advised_from: date = date.min
    upgrade_to: str | None = None
    carrier_upgrade_to: str | None = None
    waiting_for_carrier: bool = False


class Finding(NamedTuple):
    flaw: KnownFlaw
    judgement: Judgement
    fix_available_on: date | None = None
    # Each holds until the next. Only an exposure has any.
    advice: tuple[Advice, ...] = ()

    def advice_on(self, day: date) -> Advice:
        return next((each for each in reversed(self.advice) if each.advised_from <= day), Advice())


@dataclass(frozen=True)
class Assessment:
    """One engine in one build."""

    engine: Component
    # Of several builds that it may hold, that of the lowest. Lag and advice start from it.
    placement: Placement
    engine_version: str | None
    findings: list[Finding]
    # The outermost component that ships the engine, and those of its releases that the build may be.
    carrier: str | None = None
    carrier_version: str | None = None
    releases: Sequence[CarrierRelease] = ()
    is_default: bool = False


def how_to_tell(engine: str) -> str:
    return f"run `{engine} --version` on the host, or the script from `pinlag export collector`"


def assess(
    component: Component, build: Build, engine_name: str, basis: Basis | None = None, via: Build | None = None
) -> Assessment:
    """`via` is the carrier's build in which a pin has looked up this build of the engine by itself."""
    engine, is_default = component.named(engine_name), component.is_default(engine_name)
    if engine is component:
        placement, judgements = _judge_own(engine, build, basis)
        own, version = build, placement.version and str(placement.version)
    else:
        own, version, placement, judgements = _judge_shipped(component, build, engine)
        via = build
    outer = component.named(via.component) if via else component
    releases = [] if basis else outer.releases_of(via or build)
    findings = list(_findings(engine, own, placement, judgements, outer, releases[0].version if releases else None))
    if not via:
        return Assessment(engine, placement, version, findings)
    spelled = str(releases[0].version) if len(releases) == 1 else via.version
    return Assessment(engine, placement, version, findings, outer.name, spelled, releases, is_default)


def _judge_own(engine: Component, build: Build, basis: Basis | None) -> tuple[Placement, list[Judgement]]:
    placement = unplaced(_WHY_UNPLACED[basis]) if basis else place(engine.lineage, build.version, engine.today)
    if basis == "own_numbering":
        placement = with_stated_release(engine.lineage, build.version, placement)
    if basis == "rolling":
        return placement, [judge_rolling(flaw.verdicts.affected, engine.lineage) for flaw in engine.flaws]
    return placement, engine.judge(build, placement)


def _judge_shipped(
    carrier: Component, build: Build, engine: Component
) -> tuple[Build, str | None, Placement, list[Judgement]]:
    """The lowest build of the engine in it, all their versions, its placement, and the verdicts."""
    copies = carrier.copies(build, engine.name)
    note = "; ".join(dict.fromkeys(clause for each in copies for clause in each.note.split("; ")))
    builds = [each.build for each in copies if each.build]
    if not builds:
        placement = unplaced(f"{note}; {how_to_tell(engine.name)}")
        return build, None, placement, engine.judge(Build(engine.name, ""), placement)
    lowest = min(copies, key=lambda each: engine.place(each).version or Version(()))
    placement = engine.place(lowest)
    judgements = [each._replace(reason=f"{each.reason}; {note}") for each in engine.judge_copies(copies)]
    if carrier.history.has_unread_releases(build.version):
        doubt = f"{build.version} may be an earlier release of {carrier.name} than those that pinlag has read"
        judgements = [Judgement("unknown", doubt) if each.verdict == "not_affected" else each for each in judgements]
    if carrier.is_default(engine.name):
        judgements = [
            Judgement(
                "possibly_affected" if each.verdict in EXPOSED else "unknown",
                f"{each.reason}, but it is installed apart and may differ",
            )
            for each in judgements
        ]
    version = " or ".join(dict.fromkeys(each.version for each in builds))
    note += f", but {placement.note}" if lowest.build and not placement.version else ""
    return lowest.build or build, version, replace(placement, note=note), judgements


def _findings(
    engine: Component,
    build: Build,
    placement: Placement,
    judgements: Sequence[Judgement],
    outer: Component,
    release: Version | None,
) -> Iterator[Finding]:
    """`outer` is what the owner can move, and `release` is where it stands as a carrier."""
    judged, version = list(zip(engine.flaws, judgements, strict=True)), placement.version
    exposed = [(flaw, each) for flaw, each in judged if each.verdict in EXPOSED]
    upstream = engine.own_releases.upgrades(version) if exposed and version else []
    of_distro = list(_distro_upgrades(engine, build.distro, exposed))
    # Once the distro offers a build, that is the one upgrade.
    of_engine = [each for each in upstream if not of_distro or each.since < of_distro[0].since] + of_distro
    of_carrier = outer.carrier_releases.upgrades(release) if exposed and release else []
    together: list[Upgrade] = []
    if outer is engine:
        # One release should close its own flaws and those of all that it bundles.
        if not (of_distro or any(map(engine.is_default, engine.engines))):
            together = [each._replace(version=each.version.removeprefix("v")) for each in of_carrier]
        of_carrier, release = [], None
    for flaw, judgement in judged:
        if judgement.verdict == "not_affected":
            yield Finding(flaw, judgement)
            continue
        fixed_on = version and engine.own_releases.fixed_on(flaw.flaw_id, version)
        advice: tuple[Advice, ...] = ()
        if judgement.verdict in EXPOSED:
            upgrades = together if together and flaw.flaw_id in together[-1].closes else of_engine
            waits = fixed_on and release and (fixed_on, outer.carrier_releases.fixed_on(flaw.flaw_id, release))
            advice = _advice(_offers(upgrades, flaw), _offers(of_carrier, flaw), *(waits or (None, None)))
        # A named fix commit counts as a named fix.
        named_on = flaw.known_from if version and flaw.verdicts.affected.fix_commits else None
        yield Finding(flaw, judgement, fixed_on or named_on, advice)


def _distro_upgrades(
    engine: Component, distro: str | None, exposed: Sequence[tuple[KnownFlaw, Judgement]]
) -> Iterator[Upgrade]:
    """As flaws become known, the one of the distro's fixed builds that closes the most."""
    offered = sorted(((flaw.known_from, each.distro_fix) for flaw, each in exposed if each.distro_fix))
    closes: dict[str, frozenset[int]] = {}
    for day, fix in offered:
        if fix not in closes:
            placement = place(engine.lineage, fix, date.max)
            judged = (
                (flaw, judge(fix, placement, flaw.verdicts.affected, engine.lineage, distro)) for flaw, _ in exposed
            )
            closes[fix] = frozenset(flaw.flaw_id for flaw, each in judged if each.verdict == "not_affected")
        yield Upgrade(day, *max(closes.items(), key=lambda item: len(item[1])))


def _offers(upgrades: Sequence[Upgrade], flaw: KnownFlaw) -> _Offers:
    return tuple([(day, version if flaw.flaw_id in closes else None) for day, version, closes in upgrades])


@lru_cache(maxsize=4096)
def _advice(
    of_engine: _Offers, of_carrier: _Offers, fixed_on: date | None, shipped_on: date | None
) -> tuple[Advice, ...]:
    """The owner waits for the carrier from upstream's fix until a release of the carrier has it."""
    changes: list[tuple[date, str, Any]] = [(day, "upgrade_to", version) for day, version in of_engine]
    changes += [(day, "carrier_upgrade_to", version) for day, version in of_carrier]
    if fixed_on:
        changes.append((fixed_on, "waiting_for_carrier", True))
        changes += [(max(shipped_on, fixed_on), "waiting_for_carrier", False)] if shipped_on else []
    by_day, advice = {}, Advice()
    for day, field, value in sorted(changes, key=itemgetter(0)):
        if getattr(advice, field) != value:
            by_day[day] = advice = advice._replace(advised_from=day, **{field: value})
    return tuple(by_day.values())
