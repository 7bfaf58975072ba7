"""Opens the warehouse for a command or an asset that only reads."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pipelines.clock import today
from pipelines.home.paths import Workspace, code_digest
from warehouse.database import Database, literal
from warehouse.files import Files
from warehouse.published import DamagedError, read_only, stamp_of


@contextmanager
def reading(workspace: Workspace) -> Iterator[Database]:
    """The published warehouse. If other code or settings built it, a scratch copy that is rebuilt with today's."""
    files = Files(workspace.home)
    try:
        with ExitStack() as cleanup:
            database = _open(workspace, files, cleanup)
            database.set_today(today())
            _say_if_the_clock_went_back(database)
            yield database
    except DamagedError as error:
        from warehouse.store import restore_advice

        # A damaged block shows only when a query reads it, which is too late to turn to the store.
        is_mendable = error.path == files.published and files.store.exists()
        error.add_note("`pinlag sync` publishes it again from the store." if is_mendable else restore_advice(files))
        raise


def _say_if_the_clock_went_back(database: Database) -> None:
    """A day is allowed for clocks that differ."""
    for day in database.column("select value::date from raw.notes where name = 'written_on'"):
        if (day - today()).days > 1:
            said = f"The clock says {today()}, but the warehouse was written on {day}, so days and deadlines are wrong."
            print(said, "Correct the clock, or run `pinlag sync` if it was wrong then.", file=sys.stderr)


def _open(workspace: Workspace, files: Files, cleanup: ExitStack) -> Database:
    if not files.published.exists():
        return _from_store(workspace, "missing", cleanup) if files.store.exists() else _rebuilt(workspace, cleanup)
    try:
        with ExitStack() as attempt:
            database = attempt.enter_context(read_only(files.published))
            stamp = stamp_of(database)
            cleanup.push(attempt.pop_all())
    except DamagedError:
        if not files.store.exists():
            raise
        return _from_store(workspace, "damaged", cleanup)
    is_same_code = stamp.code == code_digest()
    # A backup can be read as it was built, even where its settings file is not at hand.
    if not is_same_code or Path(stamp.settings_path or "").is_file():
        workspace = workspace.or_config(stamp.settings_path)
    same_settings = not workspace.config or stamp.settings == workspace.settings_digest()
    return database if same_settings and is_same_code and not _has_expired(database) else _rebuilt(workspace, cleanup)


def _has_expired(database: Database) -> bool:
    """Whether hosts that it expects back have become overdue since, and so count as removed."""
    return bool(database.column(f"select 1 from core.days where holds_through < {literal(today())}"))


def _from_store(workspace: Workspace, fault: str, cleanup: ExitStack) -> Database:
    print(f"{workspace.published} is {fault}, so the store is read. The next sync publishes it.", file=sys.stderr)
    return _rebuilt(workspace.with_last_config(), cleanup, Files(workspace.home).store)


def _rebuilt(workspace: Workspace, cleanup: ExitStack, source: Path | None = None) -> Database:
    from pipelines.home.refresh import preview  # slow to import, and a current warehouse does not need it

    return cleanup.enter_context(preview(workspace, source or workspace.published))
