"""Keeps the channels and schedules of the last settings that worked, so that a mistake in the file is still alerted."""

import logging

from connectors.formats.files import write_atomically
from models.base import Frozen
from models.errors import InputError
from models.settings.alerts import Alerts
from models.settings.schema import Schedules, Settings
from pipelines.home.paths import Workspace
from pipelines.home.settings import load_settings

_log = logging.getLogger(__name__)


class _Kept(Frozen):
    """Nothing else is kept, since a repository's address may hold a password. `${NAME}` is not filled in."""

    alerts: Alerts
    schedules: Schedules


def keep_as_good(workspace: Workspace, settings: Settings) -> None:
    kept = _Kept(alerts=settings.alerts, schedules=settings.schedules)
    text = kept.model_dump_json(by_alias=True, exclude_unset=True, exclude={"alerts": {"heartbeat"}})
    try:
        write_atomically(workspace.last_good, text, mode=0o600)
    except InputError as error:
        _log.warning("Cannot keep a copy of the alert channels: %s", error)


def last_good_settings(workspace: Workspace) -> Settings:
    """The shipped settings with the kept channels and schedules. With none kept, the settings file itself."""
    try:
        kept = _Kept.model_validate_json(workspace.last_good.read_bytes())
    except (OSError, ValueError):
        return load_settings(workspace.config)
    return load_settings(None).model_copy(update=dict(kept))
