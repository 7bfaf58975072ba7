"""Loads the carriers' releases, with the flaws that each has and is clear of."""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import cache

from models.flaws.carried import Cargo, EngineFlaws, JudgedCarrier
from models.flaws.catalogue import Catalogue
from models.settings.names import carrier_names
from models.settings.schema import Settings
from models.sources import Holdings
from models.versions.carriers import CarrierHistory
from models.versions.version import Version
from warehouse.database import Database, Row
from warehouse.load.flaws import LoadedFlaw


class LoadedCarrier:
    def __init__(self, judged: JudgedCarrier) -> None:
        self.history, self._judged = judged.history, judged
        self._upgrades = cache(judged.upgrades_over_time)

    def advice(self, release: Version, flaw_id: int) -> Row:
        """From each day on, the release to move to. It is null while the advised one does not close this flaw."""
        return {
            "carrier_fix_on": self._judged.first_closed_on(flaw_id, release),
            "carrier_advice": [
                {"advised_from": day, "release": str(upgrade) if flaw_id in cargo.clear_of else None}
                for day, upgrade, cargo in self._upgrades(release)
            ],
        }


def load_carriers(
    database: Database,
    catalogue: Catalogue,
    flaws: Sequence[LoadedFlaw],
    holdings: Holdings,
    settings: Settings,
    today: date,
) -> dict[str, LoadedCarrier]:
    engines = {
        name: EngineFlaws(lineage, {each.flaw_id: each.verdicts for each in flaws if each.flaw.engine == name}, today)
        for name, lineage in catalogue.lineages.items()
    }
    known_from = {each.flaw_id: each.known_from for each in flaws}
    loaded, carrier_rows = {}, []
    release_rows: list[Row] = []
    cargo_ids: dict[Cargo, int] = {}
    for name, carrier in settings.carriers.items():
        shipments = [
            each for source in holdings.sources if source.carrier == name for each in holdings.of(source).shipments
        ]
        patterns = (carrier.tags, *carrier.spellings) if carrier.repo else ()
        history = CarrierHistory(
            name,
            carrier.certainty,
            tuple(carrier.engines),
            carrier.release_line_parts,
            patterns,
            CarrierHistory.condensed(shipments),
        )
        judged = JudgedCarrier(history, engines, known_from)
        loaded[name] = LoadedCarrier(judged)
        release_rows += _release_rows(history, [cargo_ids.setdefault(each, len(cargo_ids)) for each in judged.cargoes])
        carrier_rows.append(
            {
                "carrier": name,
                "certainty": carrier.certainty,
                "engines": carrier.engines,
                "names": sorted(carrier_names(name, carrier)),
                "has_releases": bool(carrier.repo),
                "history": history.to_json(),
            }
        )
    database.insert("core.carriers", carrier_rows)
    database.insert("core.carrier_releases", release_rows)
    database.insert(
        "core.cargoes",
        (
            {"cargo_id": cargo_id, "clear_of": sorted(cargo.clear_of), "exposed_to": sorted(cargo.exposed_to)}
            for cargo, cargo_id in cargo_ids.items()
        ),
    )
    return loaded


def _release_rows(history: CarrierHistory, cargo_ids: Sequence[int]) -> Iterator[Row]:
    for rank, (release, cargo_id) in enumerate(zip(history.releases, cargo_ids, strict=True)):
        yield {
            "carrier": history.name,
            "rank": rank,
            "release": str(release.version),
            "line": ".".join(map(str, release.version.line(history.line_parts))),
            "released": release.released,
            "ships": [
                {"engine": engine, "engine_version": version and version.removeprefix("v")}
                for engine in history.engines
                for version in release.ships.get(engine) or (None,)
            ],
            "cargo_id": cargo_id,
        }
