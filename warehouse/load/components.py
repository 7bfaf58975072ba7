"""Makes the components from the settings and the sources' data, and loads what each carrier's releases ship."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date

from models.flaws.catalogue import Catalogue
from models.flaws.components import Cargo, Component, KnownFlaw
from models.settings.names import carrier_names
from models.settings.schema import Settings
from models.sources import Holdings
from models.versions.carriers import CarrierHistory
from models.versions.lineage import Lineage
from warehouse.database import Database, Row
from warehouse.load.flaws import LoadedFlaw


def components_of(
    catalogue: Catalogue, flaws: Sequence[LoadedFlaw], holdings: Holdings, settings: Settings, today: date
) -> dict[str, Component]:
    components: dict[str, Component] = {}
    for name in settings.engines | settings.carriers:
        own = [each for each in flaws if each.flaw.engine == name]
        # A named fix is available from the day of its first advisory, even if its tag has not been seen.
        available_on = dict(catalogue.release_dates.get(name, {}))
        for flaw in sorted(own, key=lambda each: each.known_from):
            for fix in flaw.fixes:
                available_on.setdefault(fix.version, flaw.known_from)
        known = [KnownFlaw(each.flaw_id, each.flaw.ids, each.known_from, each.verdicts) for each in own]
        history, lineage = _history(name, holdings, settings), catalogue.lineages.get(name) or Lineage(name, 2)
        components[name] = Component(
            name, components.__getitem__, today, history, name in settings.engines, lineage, available_on, known
        )
    return components


def _history(name: str, holdings: Holdings, settings: Settings) -> CarrierHistory:
    if not (carrier := settings.carriers.get(name)):
        return CarrierHistory({}, {})
    batches = (holdings.of(source) for source in holdings.sources if source.carrier == name)
    shipments = [each.condensed() for batch in batches for each in batch.shipments]
    patterns = (carrier.tags, *carrier.spellings) if carrier.repo else ()
    return CarrierHistory(carrier.children, carrier.routes, patterns, shipments)


def load_carriers(database: Database, components: Mapping[str, Component], settings: Settings) -> None:
    carriers: list[Row] = []
    releases: list[Row] = []
    cargo_ids: dict[Cargo, int] = {}
    for name, carrier in settings.carriers.items():
        component = components[name]
        releases += _release_rows(component, carrier.release_line_parts, cargo_ids)
        carriers.append(
            {
                "carrier": name,
                "certainty": carrier.certainty,
                "engines": component.engines,
                "defaults": list(filter(component.is_default, component.engines)),
                "names": sorted(carrier_names(name, carrier)),
                "has_releases": bool(carrier.repo),
                "history": component.history.to_json(),
            }
        )
    database.insert("core.carriers", carriers)
    database.insert("core.carrier_releases", releases)
    database.insert(
        "core.cargoes",
        (
            {"cargo_id": cargo_id, "clear_of": sorted(cargo.clear_of), "exposed_to": sorted(cargo.exposed_to)}
            for cargo, cargo_id in cargo_ids.items()
        ),
    )


def _release_rows(carrier: Component, line_parts: int, cargo_ids: dict[Cargo, int]) -> Iterator[Row]:
    for rank, (release, cargo) in enumerate(zip(carrier.history.releases, carrier.cargoes, strict=True)):
        yield {
            "carrier": carrier.name,
            "rank": rank,
            "release": str(release.version),
            "line": ".".join(map(str, release.version.line(line_parts))),
            "released": release.released,
            "ships": [
                {"engine": engine, "engine_version": version}
                for engine in carrier.history.routes
                for version in dict.fromkeys(
                    each.build and each.build.version for each in carrier.shipped([release], engine)
                )
            ],
            "cargo_id": cargo_ids.setdefault(cargo, len(cargo_ids)),
        }
