"""What lies on this machine: git, the home, the inventories' files and the keys."""

import os
import shutil
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Literal

from connectors.git.installation import UnfitGitError, checked_version
from models.answers import DoctorRow
from models.errors import InputError, SourceError
from models.settings.schema import Settings
from pipelines.home.paths import Workspace
from pipelines.home.refresh import say_waiting
from pipelines.secrets import Secrets
from pipelines.sources.registry import KIND_NAMED, expected_sources
from pipelines.sources.services import GITHUB_API, NVD_API
from warehouse.files import Files
from warehouse.published import DamagedError, read_only, read_whole
from warehouse.store import locked, refuse_a_backup_in_place_of_the_copy, restore_advice

_GB = 10**9
_Fault = Literal["missing", "damaged"] | None


def git() -> DoctorRow:
    try:
        return DoctorRow("git", "version", "ok", checked_version())
    except UnfitGitError as error:
        advice = "install git 2.39.4 or later, with the security update of May 2024"
        return DoctorRow("git", "version", "failed", str(error), advice)
    except (SourceError, OSError) as error:
        return DoctorRow("git", "version", "failed", str(error), "see that `git init` works for this user")


def home(workspace: Workspace) -> Iterator[DoctorRow]:
    yield (folder := _folder(workspace))
    if folder.state != "failed":
        yield _warehouse(Files(workspace.home))


def _folder(workspace: Workspace) -> DoctorRow:
    home, store = workspace.home, Files(workspace.home).store
    nearest = next(each for each in (home, *home.parents) if os.path.lexists(each))
    if not nearest.is_dir():
        return DoctorRow("home", "folder", "failed", f"{nearest} is not a folder", "name another home with --home")
    for path in (nearest, store.parent, store, home / "cache", workspace.dagster_home):
        if os.path.lexists(path) and not os.access(path, os.R_OK | os.W_OK):
            advice = "give this user the right to write there, or name another home with --home"
            return DoctorRow("home", "folder", "failed", f"{path} cannot be written to", advice)
    free = shutil.disk_usage(nearest).free
    detail = f"{home}{'' if nearest == home else ', which the first sync makes'}; {free / _GB:,.1f} GB free"
    if free < _GB:
        return DoctorRow("home", "folder", "warning", detail, "make room for the clones, or name another with --home")
    return DoctorRow("home", "folder", "ok", detail)


def _warehouse(files: Files) -> DoctorRow:
    try:
        with locked(files.lock, say_waiting) if files.store.exists() else nullcontext():
            faults = {path: _fault_of(path) for path in (files.published, files.store)}
            if faults[files.store] is None and files.publications.exists():
                refuse_a_backup_in_place_of_the_copy(files)
    except (InputError, OSError) as error:  # such as a newer release's file; the message has its own advice
        return DoctorRow("home", "warehouse", "failed", " ".join(str(error).split()))
    found = "; ".join(f"{path} is {fault}" for path, fault in faults.items() if fault)
    if not found:
        return DoctorRow("home", "warehouse", "ok", "the store and the published copy are whole")
    if set(faults.values()) == {"missing"}:
        return DoctorRow("home", "warehouse", "ok", "none yet")
    if faults[files.store] is None or faults == {files.published: None, files.store: "missing"}:
        return DoctorRow("home", "warehouse", "warning", found, "run `pinlag sync`, which makes it again")
    return DoctorRow("home", "warehouse", "failed", found, restore_advice(files))


def _fault_of(path: Path) -> _Fault:
    if not path.exists():
        return "missing"
    try:
        with read_only(path) as database:
            read_whole(database)
    except DamagedError:
        return "damaged"
    return None


def inventories(settings: Settings) -> Iterator[DoctorRow]:
    for name in (source.inventory for source in expected_sources(settings) if source.inventory):
        if os.access(path := Path(settings.inventories[name].path), os.R_OK):
            yield DoctorRow("inventory", name, "ok", f"{path} is there")
        else:
            advice = f"export it there, or correct inventories.{name}.path"
            yield DoctorRow("inventory", name, "failed", f"{path} is missing or cannot be read", advice)


def keys(settings: Settings) -> Iterator[DoctorRow]:
    secrets, in_use = Secrets(), {KIND_NAMED[source.kind].endpoint for source in expected_sources(settings)}
    for endpoint, name, secret, advice in (
        (NVD_API, "NVD_API_KEY", secrets.nvd_api_key, "set it, or NVD is asked only every 6 seconds"),
        (
            GITHUB_API,
            "GITHUB_TOKEN",
            secrets.github_token,
            "set it, or GitHub allows 60 requests an hour and limits git",
        ),
    ):
        if endpoint not in in_use:
            continue
        if not (value := secret.get_secret_value().strip()):
            yield DoctorRow("key", name, "warning", "not set", advice)
        elif not (value.isascii() and value.isprintable()) or any(each in value for each in " '\""):
            yield DoctorRow("key", name, "failed", "it holds a space, a quote or the like", "set it to the key alone")
        else:
            yield DoctorRow("key", name, "ok", "set")
