"""The outside services, set up as each of them wants to be asked."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

import httpx

from connectors import github_api
from connectors.advisories import nvd
from connectors.git.remotes import host_of
from connectors.http import Service
from models.errors import InputError
from models.settings.schema import Sources
from pipelines.secrets import Secrets, expand

_ORDINARY_TIMEOUT_SECONDS = 30
_WORKFLOW_TOKEN = "ghs_"
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


@dataclass(frozen=True)
class Endpoint:
    # The key of its address under `[sources]`.
    key: str
    # Adds what the service needs beyond an address. It is given the settings and a cache folder of its own.
    set_up: Callable[[Service, Sources, Path | None], Service] = lambda service, _settings, _cache: service


class Services:
    """One `Service` for each endpoint, so that its pace and its outages hold for all who ask it."""

    def __init__(self, client: httpx.Client, settings: Sources, cache: Path | None, *, is_patient: bool = True) -> None:
        self._client, self._settings, self._cache, self._is_patient = client, settings, cache, is_patient
        self._by_key: dict[str, Service] = {}

    def __getitem__(self, endpoint: Endpoint) -> Service:
        key = endpoint.key
        if key not in self._by_key:
            plain = self.at(self._settings.addresses[key], key)
            self._by_key[key] = endpoint.set_up(plain, self._settings, self._cache and self._cache / key)
        return self._by_key[key]

    def at(self, address: str, key: str) -> Service:
        timeout = min(_ORDINARY_TIMEOUT_SECONDS, self._settings.timeout_seconds)
        address = expand(address, f"sources.{key}")
        return Service(self._client, address, timeout, self._settings.retry_seconds, retries_timeouts=self._is_patient)


def _set_up_nvd(service: Service, settings: Sources, _cache: Path | None) -> Service:
    is_remote = urlsplit(service.base).hostname not in _LOOPBACK
    is_paced = is_remote if settings.pace_nvd is None else settings.pace_nvd
    # A keyword search can take a minute.
    patient = replace(service, timeout_seconds=settings.timeout_seconds)
    return nvd.configured(patient, Secrets().nvd_api_key.get_secret_value().strip(), is_paced=is_paced)


def _token_for(api: str, settings: Sources) -> str:
    """GITHUB_TOKEN is for the host that `sources.github` names, or else for the one whose workflow issued it."""
    token = Secrets().github_token.get_secret_value().strip()
    issuer = os.environ.get("GITHUB_API_URL") if token.startswith(_WORKFLOW_TOKEN) else None
    return token if host_of(api) == host_of(issuer or expand(settings.addresses["github"], "sources.github")) else ""


def git_token(settings: Sources) -> str:
    """What git may send to github.com."""
    with suppress(InputError):  # an unset variable in the address fails only the sources that ask there
        return _token_for("https://api.github.com", settings)
    return ""


def _set_up_github(service: Service, settings: Sources, cache: Path | None) -> Service:
    return github_api.configured(service, _token_for(service.base, settings), cache)


NVD_API = Endpoint("nvd", _set_up_nvd)
GITHUB_API = Endpoint("github", _set_up_github)
