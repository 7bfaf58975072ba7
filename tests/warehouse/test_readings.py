"""A record's prose is read once, and again whenever the answer could differ."""

import json

import duckdb
import pytest

from connectors.advisories.records import parse_record
from models.advisories.attribution import with_reading
from tests.support.records import cve_record
from tests.support.rules import ENGINE
from warehouse.database import Database
from warehouse.load.readings import Readings

RECORD = cve_record(text="A flaw in vmm before 1.2.3 lets a guest run code on the host. It requires a shared folder.")
ENGINES = {"vmm": ENGINE}


def rebuilt(database, record=RECORD, code="1", engines=ENGINES):
    with database.transaction():
        readings = Readings(database, code, engines)
        read = readings.added_to(parse_record(record), json.dumps(record))
        database.run_script("core/tables.sql")
        readings.store(database)
    return read


@pytest.fixture
def database():
    with duckdb.connect() as connection:
        rebuilt(database := Database(connection))
        yield database


def mislead(database):
    database.execute("""update core.readings set reading = replace(reading, '"escape"', '"other"')""")


def test_a_kept_reading_is_the_same_as_a_new_one(database):
    read = rebuilt(database)
    assert read == with_reading(parse_record(RECORD), ENGINES)
    assert read.reading.claims
    assert read.reading.preconditions == ("It requires a shared folder.",)


def test_a_reading_outlasts_rebuilds(database):
    mislead(database)
    assert [rebuilt(database).reading.classification.flaw_class for _ in range(2)] == ["other", "other"]


@pytest.mark.parametrize(
    "change",
    [
        {"record": cve_record(text="A flaw in vmm lets a guest run code on the host.")},
        {"code": "2"},
        {"engines": {"vmm": ENGINE.model_copy(update={"keywords": ("monitor",)})}},
    ],
)
def test_a_change_of_the_record_the_code_or_the_engines_replaces_it(database, change):
    mislead(database)
    assert rebuilt(database, **change).reading.classification.flaw_class == "escape"
    assert len(database.rows("from core.readings")) == 1
