"""Opens the published copy of the warehouse. Readers take no lock, and never block a writer."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb

from models.errors import InputError
from warehouse.database import SQL_FOLDER, Database, literal

PUBLISHED_NAME = "warehouse.duckdb"
# The built-in extensions suffice, and nothing may be downloaded.
CONFIG = {"autoinstall_known_extensions": "false"}
# The note that names each published copy, so that a backup can be told from the store's own latest.
PUBLICATION = "publication"
_HEADER_BYTES = 3 * 4096
# DuckDB has no error class for damage. A lock, a full disk or a missing permission is none.
_DAMAGE = re.compile(r"not a valid DuckDB database|Corrupt database file|Could not read enough bytes|replaying WAL")


class DamagedError(InputError):
    """A file is cut off, overwritten, or no warehouse."""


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
    try:
        return Stamp(**database.rows("select code, settings, settings_path from core.build")[0])
    except duckdb.CatalogException:
        return Stamp()


def publication_of(database: Database) -> str:
    """Empty for a file of the first release."""
    return "".join(database.column("select value from raw.notes where name = ?", PUBLICATION))


def migrations() -> list[Path]:
    return sorted((SQL_FOLDER / "migrations").glob("*.sql"))


def schema_version(database: Database, path: Path) -> int:
    """0 for a file that was created but never migrated."""
    try:
        version = int(database.column("select max(version) from raw.schema_version")[0])
    except duckdb.CatalogException:
        return 0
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
            database = cleanup.enter_context(attached(cleanup.enter_context(private_copy(path))))
        yield database


@contextmanager
def attached(path: Path) -> Iterator[Database]:
    # Attached to a fresh connection: opened directly, a long-lived process would keep seeing the old file.
    with closing(duckdb.connect(config={**CONFIG})) as connection, _naming_damage(path):
        with opening(path):
            connection.execute(f"attach {literal(str(path))} as warehouse (type duckdb, read_only); use warehouse")
        database = Database(connection)
        if not schema_version(database, path):  # as `duckdb` leaves it when it is given a file that is not there
            raise DamagedError(f"{path}: damaged: it is a database, but no warehouse")
        if path.stat().st_size < stated_size(database):  # a file that is cut off often opens
            read_whole(database)
        yield database


def stated_size(database: Database) -> int:
    (size,) = database.column("select block_size * total_blocks from pragma_database_size() where block_size > 0")
    return int(size) + _HEADER_BYTES


@contextmanager
def opening(path: Path) -> Iterator[None]:
    try:
        with _naming_damage(path):
            yield
    except duckdb.Error as error:
        if "Could not set lock" in str(error):
            raise LockedError(path, error) from None
        raise InputError(f"{path}: cannot be opened: {error}") from None


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        if _DAMAGE.search(str(error)):
            raise DamagedError(f"{path}: damaged: {error}") from None
        raise


def read_whole(database: Database) -> dict[str, int]:
    """Reads every row, so that DuckDB checks every block in use. Returns a digest of each table."""
    tables = database.column(
        'select format(\'"{}"."{}"\', schema_name, replace(table_name, \'"\', \'""\')) from duckdb_tables() '
        "where database_name = 'warehouse' and schema_name in ('raw', 'core')"
    )
    return {table: database.column(f"select sum(hash(whole)) from {table} as whole")[0] for table in tables}


@contextmanager
def private_copy(path: Path) -> Iterator[Path]:
    import shutil
    import tempfile

    with tempfile.TemporaryDirectory(prefix="pinlag-") as folder:
        yield Path(shutil.copyfile(path, Path(folder, PUBLISHED_NAME)))
