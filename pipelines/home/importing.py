"""Stores an import whole or not at all, and says which it was when something goes wrong."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import duckdb

from models.errors import InputError
from models.settings.schema import Settings
from pipelines.home.paths import Workspace
from pipelines.home.refresh import say_waiting, updating
from warehouse.database import Database
from warehouse.files import Files
from warehouse.load import raw
from warehouse.published import read_only
from warehouse.store import locked

_LAST_IMPORT = "last_import"
_NOTHING = "Nothing was imported."


@contextmanager
def importing(workspace: Workspace, settings: Settings) -> Iterator[Database]:
    """The store, within a transaction. It is then rebuilt and published."""
    mark = None
    try:
        with updating(workspace, settings) as database, database.transaction():
            yield database
            raw.set_note(database, _LAST_IMPORT, mark := uuid4().hex)
    except BaseException as error:
        if mark:
            error.add_note(_fate(Files(workspace.home), mark))
        elif not isinstance(error, InputError):
            error.add_note(_NOTHING)
        raise


def _fate(files: Files, mark: str) -> str:
    """Asks the files, since a commit can fail after it has become durable."""
    try:
        with locked(files.lock, say_waiting):
            if _holds(files.published, mark):
                return "The import was stored and published before that."
            if not _holds(files.store, mark):
                return _NOTHING
    except (InputError, OSError, duckdb.Error):
        return "The import may or may not be stored. It is safe to repeat."
    return (
        "The import is stored, but not published: `status` and the gates do not show it yet. "
        "The next sync or import publishes it."
    )


def _holds(path: Path, mark: str) -> bool:
    if not path.exists():
        return False
    with read_only(path) as database:
        return raw.note(database, _LAST_IMPORT) == mark
