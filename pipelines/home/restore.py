"""Makes a backup the home's warehouse, and keeps what it replaces."""

import tempfile
from contextlib import ExitStack
from itertools import count
from pathlib import Path

from pipelines.home.paths import Workspace
from pipelines.home.privacy import make_private
from pipelines.home.refresh import say_waiting, updating
from pipelines.home.settings import load_settings
from warehouse.events import Event, store_events
from warehouse.files import Files, replacing, wal_of
from warehouse.published import read_only, read_whole, settings_path_in
from warehouse.store import copy_with_log, locked


def restore(workspace: Workspace, backup: Path) -> str:
    """Returns what was done. The home changes only once the backup has been read whole, migrated and rebuilt."""
    files = Files(workspace.home)
    make_private(workspace.home)
    with ExitStack() as cleanup:
        # A sync that is fetching or delivering would otherwise record its results in the wrong warehouse.
        for lock in (files.fetch_lock, files.delivery_lock, files.lock):
            cleanup.enter_context(locked(lock, say_waiting))
        with read_only(backup) as database:
            read_whole(database, "raw")
        known = (settings_path_in(each) for each in (files.store, files.published, backup))
        config = workspace.or_config(next(filter(None, known), None)).config
        kept = next(each for n in count(1) if not (each := files.store.with_name(f"replaced-{n}")).exists())
        replaced = {files.store: kept / "store.duckdb", files.published: kept / "published.duckdb"}
        replaced = {file: copy for file, copy in replaced.items() if file.exists()}
        said = f"Restored {backup}. Imports and alerts that came after it are not in it."
        said += f" What it replaced is kept in {kept}." if replaced else ""

        folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="restoring-", dir=files.store.parent))
        copy_with_log(backup, (new := Files(Path(folder))).store)
        with updating(Workspace(Path(folder), config), load_settings(config)) as database:
            database.execute("drop schema if exists core cascade")  # it may be the part that is damaged
            store_events(database, [Event("recovered", said)] if replaced else [])
        for file, copy in replaced.items():
            copy_with_log(file, copy)
        _take_over(new, files)
    return said


def _take_over(new: Files, files: Files) -> None:
    """In this order, a kill leaves the old store or the new one, and no published copy of the other."""
    with replacing(files.store) as draft:
        new.store.replace(draft)
        for file in (files.published, wal_of(files.published)):
            file.unlink(missing_ok=True)
    new.publications.replace(files.publications)
    new.published.replace(files.published)
