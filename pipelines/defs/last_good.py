"""Keeps the last settings that worked, so that a mistake in the file can still be alerted on."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from connectors import limits
from connectors.formats.files import read_text, write_atomically
from models.errors import InputError
from models.settings.schema import Settings
from pipelines.home.paths import Workspace
from pipelines.home.settings import load_settings

_log = logging.getLogger(__name__)


@contextmanager
def kept_if_good(workspace: Workspace) -> Iterator[None]:
    """Copies the settings file as it was before the block, unless the block raises."""
    text = read_text(workspace.config, limits.SETTINGS_BYTES) if workspace.config else ""
    yield
    try:
        write_atomically(workspace.last_good_config, text, mode=0o600)  # an address may be written in full
    except InputError as error:
        _log.warning("Cannot keep a copy of the settings: %s", error)


def last_good_settings(workspace: Workspace) -> Settings:
    """With no copy, the file itself. The copy's relative paths are wrong, so nothing may be fetched with it."""
    return load_settings(workspace.last_good_config if workspace.last_good_config.exists() else workspace.config)
