"""Keeps what the rules found in each record's prose, since reading it would be most of a rebuild's work."""

from collections.abc import Mapping

from models.advisories.attribution import with_reading
from models.advisories.record import Advisory, Reading
from models.digests import digest
from models.settings.watchlist import Engine
from warehouse.database import Database


class Readings:
    """The last rebuild's readings. One is used again only for the same record, code and engines."""

    def __init__(self, database: Database, code: str, engines: Mapping[str, Engine]) -> None:
        self._engines = engines
        self._rules = digest(repr([code, {name: each.model_dump_json() for name, each in engines.items()}]), 32)
        self._earlier: dict[str, str] = {}
        self._in_use: dict[str, str] = {}
        # A new home has none, nor has one that an earlier release built.
        if database.rows("from duckdb_tables() where schema_name = 'core' and table_name = 'readings'"):
            self._earlier = {row["key"]: row["reading"] for row in database.rows("from core.readings")}

    def added_to(self, record: Advisory, payload: str) -> Advisory:
        """Gives what `with_reading` gives. `payload` is the text that the record was parsed from."""
        key = digest(self._rules + payload, 32)
        if stored := self._earlier.get(key):
            self._in_use[key] = stored
            return record.model_copy(update={"reading": Reading.model_validate_json(stored)})
        read = with_reading(record, self._engines)
        if read.reading and not record.reading:
            self._in_use[key] = read.reading.model_dump_json()
        return read

    def store(self, database: Database) -> None:
        """Call after the core is rebuilt."""
        database.insert("core.readings", ({"key": key, "reading": text} for key, text in self._in_use.items()))
