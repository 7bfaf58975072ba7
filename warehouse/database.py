"""A DuckDB connection that takes rows as mappings, and gives them as typed tuples."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, date, datetime
from itertools import islice
from pathlib import Path
from typing import Any

import duckdb

from models.rows import R, columns_of

# A row on its way into a table, or between two.
Row = dict[str, Any]

SQL_FOLDER = Path(__file__).parent / "sql"
_ROWS_AT_ONCE = 20_000


class Database:
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = connection

    def execute(self, sql: str, *parameters: Any) -> None:
        self.connection.execute(sql, [_naive(each) for each in parameters] or None)

    def set_today(self, day: date) -> None:
        """Sets what `utc_today()` gives on this connection."""
        self.connection.execute(f"set variable pinlag_today = {literal(day)}")

    def set_variables(self, **values: object) -> None:
        """For a script to read with `getvariable`."""
        for name, value in values.items():
            self.execute(f"set variable {name} = ?", value)

    def run_script(self, name: str) -> None:
        self.execute((SQL_FOLDER / name).read_text(encoding="utf-8"))

    def fetch(self, row_type: type[R], sql: str, *parameters: Any) -> list[R]:
        return list(self.stream(row_type, sql, *parameters))

    def stream(self, row_type: type[R], sql: str, *parameters: Any) -> Iterator[R]:
        """Takes the row type's columns from the query. Another query on this connection ends the stream."""
        columns = ", ".join(f'"{column}"' for column in columns_of(row_type))
        return map(row_type._make, self._values(f"select {columns} from ({sql})", parameters))

    def rows(self, sql: str, *parameters: Any) -> list[Row]:
        found = list(self._values(sql, parameters))
        names = [name for name, *_ in self.connection.description]
        return [dict(zip(names, values, strict=True)) for values in found]

    def tuples(self, sql: str, *parameters: Any) -> list[Sequence[Any]]:
        return list(self._values(sql, parameters))

    def column(self, sql: str, *parameters: Any) -> list[Any]:
        return [values[0] for values in self._values(sql, parameters)]

    def _values(self, sql: str, parameters: Sequence[Any]) -> Iterator[Sequence[Any]]:
        self.execute(sql, *parameters)
        times = [index for index, (_, kind, *_) in enumerate(self.connection.description) if str(kind) == "TIMESTAMP"]
        while chunk := self.connection.fetchmany(_ROWS_AT_ONCE):
            yield from (_in_utc(values, times) for values in chunk) if times else chunk

    def columns_of(self, relation: str) -> dict[str, str]:
        return {row["column_name"]: row["column_type"] for row in self.rows(f"describe from {relation}")}

    def insert(self, table: str, rows: Iterable[Mapping[str, Any]]) -> None:
        """Passes the rows as JSON, which is a hundred times faster than `executemany`."""
        remaining = iter(rows)
        while chunk := list(islice(remaining, _ROWS_AT_ONCE)):
            types = self.columns_of(table)
            shape = json.dumps([{name: types[name] for name in chunk[0]}])
            text = json.dumps(chunk, default=_as_text, ensure_ascii=False).encode(errors="replace").decode()
            unpacked = f"select item.* from (select unnest(from_json_strict(?, '{shape}')) as item)"
            self.execute(f"insert into {table} by name {unpacked}", text)

    def insert_tuples(self, table: str, rows: Iterable[Sequence[Any]]) -> None:
        """For many rows that have all of the table's columns, in order. It passes one JSON list for each column."""
        remaining = iter(rows)
        unpacked = ", ".join(f"unnest(from_json_strict(?, '[\"{kind}\"]'))" for kind in self.columns_of(table).values())
        while chunk := list(islice(remaining, _ROWS_AT_ONCE)):
            self.execute(f"insert into {table} select {unpacked}", *map(json.dumps, zip(*chunk, strict=True)))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.connection.begin()
        try:
            yield
        except BaseException:
            with suppress(duckdb.Error):  # the first error is the one to show
                self.connection.rollback()
            raise
        self.connection.commit()


def literal(value: str | date | None) -> str:
    """For table macros and `attach`, which take no parameters."""
    if isinstance(value, date):
        return f"date '{value.isoformat()}'"
    if value is None:
        return "null"
    return "'" + value.encode(errors="replace").decode().replace("\0", "?").replace("'", "''") + "'"


def literal_list(values: Iterable[str]) -> str:
    return f"[{', '.join(map(literal, values))}]::varchar[]"


def _in_utc(values: Sequence[Any], times: list[int]) -> list[Any]:
    zoned = list(values)
    for index in times:
        zoned[index] = zoned[index] and zoned[index].replace(tzinfo=UTC)
    return zoned


def _naive(value: Any) -> Any:
    return value.astimezone(UTC).replace(tzinfo=None) if isinstance(value, datetime) and value.tzinfo else value


def _as_text(value: date) -> str:
    return str(_naive(value).isoformat())
