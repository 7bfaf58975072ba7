"""The store, which is the only truth: one writer at a time, migrated on opening, and published as a copy."""

import shlex
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout

from models.errors import InputError
from warehouse.database import Database
from warehouse.files import Files, replacing, wal_of
from warehouse.published import PUBLICATION, DamagedError, attached, migrations, read_only, read_whole, schema_version

# Past the memory limit DuckDB spills to disk.
_MEMORY_BYTES, _MEMORY_BYTES_PER_HOST = 512_000_000, 250
# DuckDB 1.x can open it. Each table takes a block or more, so the default of 256 kB makes a small home 28 MB.
# Blocks under 64 kB compress a large fleet badly.
_NEW_FILE = "storage_version 'v1.3.0', block_size 65536"


@contextmanager
def writing(home: Path, *, publish: bool = True, on_wait: Callable[[], None] | None = None) -> Iterator[Database]:
    files, publication = Files(home), uuid4().hex
    with locked(files.lock, on_wait), _advising_restore(files):
        if not files.store.exists():
            _create(files)
        with _writable(files.store) as database:
            applied = schema_version(database, files.store)
            if not files.publications.exists():
                _set_publications(files, _publication_of(database))
            refuse_a_backup_in_place_of_the_copy(files)
            _migrate(database, applied)
            allow_memory_for_hosts(database)
            yield database
            if publish:
                read_whole(database, "raw")  # so that a damaged store never replaces a whole copy
                database.execute("insert or replace into raw.notes values (?, ?)", PUBLICATION, publication)
            database.execute("checkpoint")
        if publish:
            _publish(files, publication)


def allow_memory_for_hosts(database: Database) -> None:
    """Not every step can spill, so a fixed limit would in the end stop each write of a fleet that turns over."""
    (hosts,) = database.column("select count(*) from raw.stays where ends_on is null")
    database.execute(f"set memory_limit = '{_MEMORY_BYTES + hosts * _MEMORY_BYTES_PER_HOST}B'")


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


@contextmanager
def _advising_restore(files: Files) -> Iterator[None]:
    try:
        yield
    except DamagedError as error:
        error.add_note(restore_advice(files))
        raise


def restore_advice(files: Files) -> str:
    last = f"`{_restore_command(files.published)}` to go on from what was last published, or "
    has_both = files.published.exists() and files.store.exists()
    return f"Run {last if has_both else ''}`pinlag restore BACKUP`. To start afresh, move the home away."


def _restore_command(file: Path) -> str:
    return f"pinlag restore {shlex.quote(str(file))}"


def copy_with_log(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
    if wal_of(source).exists():
        shutil.copyfile(wal_of(source), wal_of(target))


def _writable(path: Path, options: str = "read_write") -> AbstractContextManager[Database]:
    return attached(path, options, spill_to=path.with_name("spill"))


def _create(files: Files) -> None:
    """From the published copy if there is one: that is a backup in an empty home, or all that is left of a home."""
    files.publications.unlink(missing_ok=True)
    with replacing(files.store) as draft:
        if files.published.exists():
            with read_only(files.published) as database:
                read_whole(database, "raw")
            shutil.copyfile(files.published, draft)
        else:
            with _writable(draft, _NEW_FILE) as database:
                database.execute("create schema raw; create table raw.schema_version (version integer)")
                _migrate(database, 0)
                database.execute("checkpoint")


def _migrate(database: Database, applied: int) -> None:
    for version, script in list(enumerate(migrations(), start=1))[applied:]:
        with database.transaction():
            database.execute(script.read_text(encoding="utf-8"))
            database.execute(f"insert into raw.schema_version values ({version})")


def _publish(files: Files, publication: str) -> None:
    with replacing(files.published) as draft:
        shutil.copyfile(files.store, draft)
        refuse_a_backup_in_place_of_the_copy(files)
        # Both count until the rename is done, so that a kill on either side of it does not look like a backup.
        _set_publications(files, *files.publications.read_text().split(), publication)
    _set_publications(files, publication)


def refuse_a_backup_in_place_of_the_copy(files: Files) -> None:
    """Publishing would destroy it. A copy that is missing or damaged is simply made again."""
    if files.published.exists():
        found = _publication_in(files.published, files.published.stat().st_ctime_ns)
        if found and found not in files.publications.read_text().split():
            raise InputError(
                f"{files.published} is not the copy that this home published. If it is a backup to go on from, "
                f"run `{_restore_command(files.published)}`. If not, move it away."
            )


@lru_cache(maxsize=1)
def _publication_in(path: Path, _changed_at: int) -> str | None:
    with suppress(DamagedError), read_only(path) as database:
        return _publication_of(database)
    return None


def _publication_of(database: Database) -> str:
    """A file that no publication has named is known by its content."""
    named = database.column("select value from raw.notes where name = ?", PUBLICATION)
    return str(named[0] if named else read_whole(database, "raw"))


def _set_publications(files: Files, *ids: str) -> None:
    with replacing(files.publications) as draft:
        draft.write_text("".join(f"{each}\n" for each in ids))
