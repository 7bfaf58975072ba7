"""What assets and sensors are given."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import dagster as dg
from pydantic import Field

from models.settings.schema import Settings
from pipelines.alerting.dispatch import Dispatch
from pipelines.clock import today
from pipelines.home.paths import Workspace
from pipelines.home.reading import reading
from pipelines.home.settings import load_settings
from pipelines.sources.runner import Outcome
from warehouse.read.queries import Queries, Scope


class Runtime(dg.ConfigurableResource):  # type: ignore[type-arg]
    """The home and the settings that runs work with."""

    home: str = Field(description="The folder with the warehouse and the clones.")
    settings_file: str | None = Field(None, description="A TOML file that is laid over the shipped settings.")
    offline: bool = Field(False, description="Fetch nothing, and use what the home and the snapshot hold.")

    @classmethod
    def of(cls, workspace: Workspace, offline: bool = False) -> Self:
        settings_file = str(workspace.config) if workspace.config else None
        return cls(home=str(workspace.home), settings_file=settings_file, offline=offline)

    @classmethod
    def from_environment(cls) -> Self:
        home, config = (
            Path(path) if (path := os.environ.get(name)) else None for name in ("PINLAG_HOME", "PINLAG_CONFIG")
        )
        return cls.of(Workspace.locate(home, config), os.environ.get("PINLAG_OFFLINE", "").lower() in ("1", "true"))

    @property
    def workspace(self) -> Workspace:
        return Workspace(Path(self.home), Path(self.settings_file) if self.settings_file else None)

    def settings(self) -> Settings:
        """Read anew for each run, so that an edit needs no restart."""
        return load_settings(self.workspace.config)

    @contextmanager
    def queries(self) -> Iterator[Queries]:
        with reading(self.workspace) as database:
            yield Queries(database, Scope(today()))


@dataclass(frozen=True)
class Listener:
    """Lets `pinlag sync` follow the run in its own process. It has nothing to configure."""

    on_outcome: Callable[[Outcome], None] = lambda _: None
    on_dispatch: Callable[[Dispatch], None] = lambda _: None
