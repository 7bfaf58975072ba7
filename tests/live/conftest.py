"""The contract tests run in the user's own environment, against the addresses that PINLAG_CONFIG names."""

import os
from pathlib import Path

import pytest

from connectors.http import new_client
from pipelines.home.settings import load_settings
from pipelines.sources.services import Services


@pytest.fixture(scope="session")
def sealed_environment():
    """Replaces the fixture that keeps all other tests from the network."""


@pytest.fixture
def time_passes():
    """Replaces the fixture that sets the clock."""


@pytest.fixture(scope="session")
def settings():
    config = os.environ.get("PINLAG_CONFIG")
    return load_settings(Path(config).absolute() if config else None)


@pytest.fixture(scope="session")
def outside(settings, tmp_path_factory):
    """One for all tests, so that each service's pace holds."""
    with new_client() as client:
        yield Services(client, settings.sources, tmp_path_factory.mktemp("cache"))
