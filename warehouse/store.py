"""The private store: one writer at a time, migrated on opening, and published by rename."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

import duckdb
from filelock import FileLock, Timeout

from warehouse.database import Database
from warehouse.events import Event, store_events
from warehouse.files import Files, replacing, wal_of
from warehouse.published import (
    CONFIG,
    PUBLICATION,
    DamagedError,
    attached,
    migrations,
    opening,
    publication_of,
    read_only,
    read_whole,
    schema_version,
    stated_size,
)
from warehouse.recovery import START_AFRESH, reconcile

# Past the memory limit DuckDB spills to disk.
_MEMORY_BYTES, _MEMORY_BYTES_PER_HOST = 512_000_000, 250
# Written so that DuckDB 1.x can open it.
_WRITER_CONFIG = CONFIG | {"storage_compatibility_version": "v1.3.0", "memory_limit": f"{_MEMORY_BYTES}B"}


def store_path(home: Path) -> Path:
    return Files(home).store


@contextmanager
def writing(home: Path, *, publish: bool = True, on_wait: Callable[[], None] | None = None) -> Iterator[Database]:
    files, publication = Files(home), uuid4().hex
    files.store.parent.mkdir(parents=True, exist_ok=True)
    with locked(files.lock, on_wait):
        if recovery := reconcile(files):
            print(recovery, file=sys.stderr)
        found = _modified(files.published)
        if not files.store.exists():
            _create(files.store)
        with closing(_connect(files.store)) as connection:
            database = Database(connection)
            _migrate(database, files.store)
            allow_memory_for_hosts(database)
            store_events(database, [Event("recovered", recovery)] if recovery else [])
            yield database
            if publish:
                database.execute("insert or replace into raw.notes values (?, ?)", PUBLICATION, publication)
            database.execute("checkpoint")
        _pad(files.store)
        files.seal_store()
        if publish:
            _publish(files, publication, found)


def allow_memory_for_hosts(database: Database) -> None:
    """Not every step can spill, so a fixed limit would in the end stop each write of a fleet that turns over."""
    (hosts,) = database.column("select count(*) from raw.inventory_hosts")
    database.execute(f"set memory_limit = '{_MEMORY_BYTES + hosts * _MEMORY_BYTES_PER_HOST}B'")


def _pad(store: Path) -> None:
    """DuckDB cuts free blocks off the end, but goes on counting them. Each reader would then read the whole file."""
    with closing(duckdb.connect(store, read_only=True, config={**CONFIG})) as connection:
        size = stated_size(Database(connection))
    if store.stat().st_size < size:
        os.truncate(store, size)


def _publish(files: Files, publication: str, found: int | None) -> None:
    """`found` is when the published copy had been modified as this write began."""
    own = files.own_publications() or []
    with replacing(files.published) as draft:
        shutil.copyfile(files.store, draft)
        if _modified(files.published) not in (found, None):
            with read_only(files.published) as database:
                if publication_of(database) not in own:
                    raise OSError(f"{files.published} was replaced during this write; the next one goes on from it")
        # Both count until the rename is done, so that a kill on either side of it does not look like a restore.
        files.set_own_publications(*own, publication)
    files.set_own_publications(publication)


def _modified(path: Path) -> int | None:
    return path.stat().st_ctime_ns if path.exists() else None


@contextmanager
def stand_in(home: Path) -> Iterator[Path]:
    """A scratch home in which a copy of this home's store is the published file. This home is not changed."""
    files = Files(home)
    with tempfile.TemporaryDirectory(prefix="pinlag-") as folder:
        copy = Files(Path(folder)).published
        with locked(files.lock, None):
            try:
                with attached(files.store) as database:
                    read_whole(database)
            except DamagedError as error:
                raise DamagedError(f"{error}\n{START_AFRESH}") from None
            shutil.copyfile(files.store, copy)
            with suppress(FileNotFoundError):
                shutil.copyfile(wal_of(files.store), wal_of(copy))
        _connect(copy).close()  # folds the log in
        yield Path(folder)


@contextmanager
def locked(path: Path, on_wait: Callable[[], None] | None) -> Iterator[None]:
    """Holds a lock file, and calls `on_wait` if another process keeps it for more than a second."""
    lock = FileLock(path)
    try:
        lock.acquire(timeout=1)
    except Timeout:
        if on_wait:
            on_wait()
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _create(store: Path) -> None:
    """Under another name first, so that an interrupted creation does not look like damage."""
    with replacing(store) as draft:
        for leftover in (draft, wal_of(draft)):
            leftover.unlink(missing_ok=True)
        with closing(_connect(draft)) as connection:
            _migrate(Database(connection), store)
            connection.execute("checkpoint")


def _connect(store: Path) -> duckdb.DuckDBPyConnection:
    with opening(store):
        return duckdb.connect(store, config={**_WRITER_CONFIG})


def _migrate(database: Database, store: Path) -> None:
    applied = schema_version(database, store)
    for version, script in list(enumerate(migrations(), start=1))[applied:]:
        with database.transaction():
            database.execute("create schema if not exists raw")
            database.execute("create table if not exists raw.schema_version (version integer)")
            database.execute(script.read_text(encoding="utf-8"))
            database.execute(f"insert into raw.schema_version values ({version})")
