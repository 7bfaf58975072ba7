"""Opens a warehouse file. Readers of the published copy take no lock, and never block a writer."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import duckdb

from models.errors import InputError
from warehouse.database import SQL_FOLDER, Database, literal
from warehouse.files import PUBLISHED_NAME

# The note that names each published copy, so that a backup can be told from the latest.
PUBLICATION = "publication"
# DuckDB has no error class for damage. A lock, a full disk or a missing permission is none.
_DAMAGE = re.compile(r"not a valid DuckDB database|Corrupt database file|Could not read enough bytes|replaying WAL")


class DamagedError(InputError):
    """A file is cut off, overwritten, or no warehouse."""

    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(f"{path}: damaged: {cause}")
        self.path, self.cause = path, cause


class LockedError(InputError):
    def __init__(self, path: Path, cause: Exception) -> None:
        advice = f"Close any program that has it open; {PUBLISHED_NAME} in the home is the copy to query."
        super().__init__(f"{path}: cannot be opened: {cause}\n{advice}")


@dataclass(frozen=True)
class Stamp:
    """Digests of the code and the settings that built a warehouse, and where the settings were."""

    code: str = ""
    settings: str = ""
    settings_path: str = ""


def stamp_of(database: Database) -> Stamp:
    """Empty for a warehouse that has never been built."""
    if not database.column("select 1 from duckdb_schemas() where schema_name = 'core'"):
        return Stamp()
    return Stamp(**database.rows("select code, settings, settings_path from core.build")[0])


def settings_path_in(path: Path) -> str | None:
    """Where the settings were that built a file. None if it is missing or damaged."""
    if path.exists():
        with suppress(DamagedError), read_only(path) as database:
            return stamp_of(database).settings_path
    return None


def migrations() -> list[Path]:
    return sorted((SQL_FOLDER / "migrations").glob("*.sql"))


def schema_version(database: Database, path: Path) -> int:
    """Refuses a file that this release cannot use."""
    try:
        version = int(database.column("select max(version) from raw.schema_version")[0])
    except duckdb.CatalogException:
        raise DamagedError(path, "it is a database, but no warehouse") from None
    if version > len(migrations()):
        raise InputError(
            f"{path}: a newer pinlag wrote this warehouse (schema {version}; this release knows up to "
            f"{len(migrations())}). It was left untouched. Upgrade pinlag, or use another --home."
        )
    return version


@contextmanager
def read_only(path: Path) -> Iterator[Database]:
    with ExitStack() as cleanup:
        try:
            database = cleanup.enter_context(attached(path))
        except LockedError:  # an analyst has it open for writing
            import shutil
            import tempfile

            folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="pinlag-"))
            database = cleanup.enter_context(attached(shutil.copyfile(path, Path(folder, PUBLISHED_NAME))))
        schema_version(database, path)
        yield database


@contextmanager
def attached(path: Path, options: str = "read_only", spill_to: Path | None = None) -> Iterator[Database]:
    """Opened directly, a file would cost a start of DuckDB each time, and a process would miss its replacement."""
    idle = _idle_instances(spill_to)
    try:
        instance = idle.pop()
    except IndexError:
        # The built-in extensions suffice, and nothing may be downloaded.
        spilling = {"temp_directory": str(spill_to)} if spill_to else {}
        instance = duckdb.connect(config={"autoinstall_known_extensions": "false", **spilling})
    is_open = False
    try:
        with instance.cursor() as connection:
            connection.execute(f"attach {literal(str(path))} as warehouse (type duckdb, {options}); use warehouse")
            is_open = True
            yield Database(connection)
        instance.execute("detach warehouse")
    except BaseException as error:
        instance.close()
        if isinstance(error, duckdb.Error) and _DAMAGE.search(str(error)):
            raise DamagedError(path, error) from None
        if is_open or not isinstance(error, duckdb.Error):
            raise
        if "Could not set lock" in str(error):
            raise LockedError(path, error) from None
        raise InputError(f"{path}: cannot be opened: {error}") from None
    idle.append(instance)


@lru_cache(maxsize=3)
def _idle_instances(spill_to: Path | None) -> list[duckdb.DuckDBPyConnection]:
    """Instances of DuckDB with no file attached. One cannot change the folder that it has spilled to."""
    return []


def read_whole(database: Database, schemas: str = "raw|core") -> int:
    """Reads every row, since DuckDB notices damage only in a block that it reads. Returns a digest of them."""
    tables = database.column(
        'select format(\'"{}"."{}"\', schema_name, replace(table_name, \'"\', \'""\')) from duckdb_tables() '
        "where database_name = 'warehouse' and schema_name similar to ?",
        schemas,
    )
    rows = " union all ".join(f"select hash(whole) as digest from {table} as whole" for table in tables)
    return int(database.column(f"select sum(digest) from ({rows})")[0])
