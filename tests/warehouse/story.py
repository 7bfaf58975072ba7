"""A warehouse in memory, with one flaw and the pins that a test describes."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, time

import duckdb

from connectors.advisories.records import serialized
from models.advisories.signals import Exploited
from models.settings.policy import SlaPolicy
from models.settings.watchlist import Pin, Product
from models.sources import Batch, RawRecord
from models.versions.history import PinChange, Tag
from pipelines.home.settings import load_settings
from pipelines.sources.kind import catalogue_of
from pipelines.sources.registry import all_sources
from tests.support.home import picked
from tests.support.records import CVE, day, repository_advisory
from tests.support.rules import ENGINE
from warehouse.database import Database
from warehouse.load import raw
from warehouse.load.core import Shipped, rebuild_core
from warehouse.load.fleet import store_inventory
from warehouse.load.readings import Readings
from warehouse.published import Stamp, migrations
from warehouse.read.queries import Queries, Scope

SHIPPED = load_settings(None)
DAY_0 = 500  # days ago


def on(number):
    return day(DAY_0 - number)


def at(number):
    return datetime.combine(on(number), time(23, 59), UTC)


@dataclass
class Story:
    """Days count from the disclosure of a flaw that 1.0.1 fixes."""

    pins: list
    tags: dict = field(default_factory=lambda: {"v1.0.0": -300, "v1.0.1": 0})
    advisory: dict = field(default_factory=dict)
    exploited: int | None = None
    general: dict = field(default_factory=dict)
    own: dict = field(default_factory=dict)
    other_places: list = field(default_factory=list)
    hosts: list = field(default_factory=list)
    first_sync: int = DAY_0

    def __post_init__(self):
        self.database = database = Database(duckdb.connect())
        database.execute("create schema raw;" + "".join(script.read_text() for script in migrations()))
        record = repository_advisory(cve=CVE, days_ago=DAY_0, **self.advisory)
        batches = {
            "github:vmm": Batch(records=[RawRecord(record["ghsa_id"], serialized(record))]),
            "tags:vmm": Batch(
                tags=[Tag(name, f"{n:x}" * 40, at(when)) for n, (name, when) in enumerate(self.tags.items())]
            ),
            "pins:runner/vmm": Batch(
                pin_changes=[
                    PinChange(at(n), "c", pin, "p", pin, place=f"p{number}")
                    for number, pins in enumerate([self.pins, *self.other_places])
                    for n, pin in pins
                ],
                data_through=at(20),
            ),
            "kev": Batch(known_exploited=[] if self.exploited is None else [Exploited(CVE, on(self.exploited))]),
        }
        for source, batch in batches.items():
            raw.store_batch(database, source, batch, Batch(), at(DAY_0))
        if self.hosts:
            store_inventory(database, "fleet", self.hosts, at(20), replace=False)
        self.product = Product(repo="r", pins=[Pin(engine="vmm", paths=["p"], key="k")], sla=self.own)
        self.settings = SHIPPED.model_copy(update={"engines": {"vmm": ENGINE}})
        self.sync(self.first_sync, products={"runner": self.product}, sla=SlaPolicy(**self.general))

    def sync(self, number, **changes):
        """Rebuilds on that day, with these settings changed."""
        self.settings = chosen = self.settings.model_copy(update=changes)
        held = raw.holdings(self.database, all_sources(chosen))
        catalogue = catalogue_of(held, chosen, (), Readings(self.database, "", chosen.engines))
        rebuild_core(self.database, catalogue, held, chosen, Shipped([], {}), Stamp("", "", ""), at(number))

    def export(self, number, hosts):
        """Stores the whole fleet as it was on that day. The next sync takes it in."""
        store_inventory(self.database, "fleet", hosts, at(number), replace=True)

    def queries(self, number):
        return Queries(self.database, Scope(on(number)))

    def exposure(self, number, *keys):
        (row,) = self.queries(number).exposures(closed_too=True).rows
        return picked(row._asdict(), *keys)

    def pin(self, number, *keys):
        return picked(self.queries(number).pins().rows[0]._asdict(), *keys)
