"""Brings the warehouse's derived tables in line with its raw data and the settings."""

import logging
import shutil
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from models.settings.schema import Settings
from pipelines.clock import utc_now
from pipelines.home.paths import Workspace, code_digest
from pipelines.home.settings import load_settings, shipped_repos, study_measurements
from pipelines.home.snapshot import seed
from pipelines.sources.kind import Kind, catalogue_of
from pipelines.sources.registry import all_sources
from pipelines.sources.runner import Outcome, sync_sources
from warehouse.database import Database
from warehouse.load import raw
from warehouse.load.core import Shipped, rebuild_core
from warehouse.published import Stamp, read_only
from warehouse.store import locked, writing

_LOG = logging.getLogger(__name__)


def say_waiting() -> None:
    print("Waiting for another pinlag to finish writing...", file=sys.stderr)


@contextmanager
def seeded(workspace: Workspace, settings: Settings, *, publish: bool) -> Iterator[Database]:
    """The store, with the shipped snapshot laid over whatever is older."""
    with writing(workspace.home, publish=publish, on_wait=say_waiting) as database:
        seed(database, settings)
        yield database


@contextmanager
def updating(workspace: Workspace, settings: Settings) -> Iterator[Database]:
    """The store, for a change of its raw data. It is then rebuilt and published."""
    with seeded(workspace, settings, publish=True) as database:
        yield database
        holdings = raw.holdings(database, all_sources(settings))
        stamp = Stamp(code_digest(), workspace.settings_digest(), str(workspace.config or ""))
        shipped = Shipped(study_measurements(), shipped_repos())
        with database.transaction():
            catalogue = catalogue_of(holdings, settings, raw.attributions(database))
            rebuild_core(database, catalogue, holdings, settings, shipped, stamp, utc_now())
    _LOG.info("Rebuilt and published %s, from %d records", workspace.published, len(holdings.records))


def fetch(
    workspace: Workspace, settings: Settings, kinds: Collection[Kind], on_outcome: Callable[[Outcome], None]
) -> None:
    """Fetches and stores, but does not rebuild. Syncs take turns, since they share the clones; imports go through."""
    open_store = partial(seeded, workspace, settings, publish=False)
    with locked(workspace.home / "store" / "fetch.lock", say_waiting):
        sync_sources(kinds, settings, open_store, workspace.home / "cache", on_outcome)


def rebuild(workspace: Workspace, settings: Settings) -> None:
    with updating(workspace, settings):
        pass


@contextmanager
def preview(workspace: Workspace) -> Iterator[Database]:
    """What the warehouse would hold after a rebuild, in a scratch folder. The home is not touched."""
    settings = load_settings(workspace.config)
    with tempfile.TemporaryDirectory(prefix="pinlag-") as folder:
        scratch = Workspace(Path(folder), workspace.config)
        if workspace.published.exists():
            shutil.copyfile(workspace.published, scratch.published)
        rebuild(scratch, settings)
        with read_only(scratch.published) as database:
            yield database
