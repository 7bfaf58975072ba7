"""SBOMs and inventories in a tree, read as `import` reads them."""

import io
import re
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path

from connectors import limits
from connectors.discovery.pins import Found
from connectors.discovery.roles import role_of
from connectors.discovery.subjects import Subject
from models.errors import InputError
from models.fleet.hosts import Host
from models.settings.schema import Settings

_DATA = re.compile(r"(?i).*\.(?:json|jsonl|ndjson|csv|tsv|xlsx|txt|out|list)|(?:.*/)?[^./]+")
_SBOM = re.compile(rb'"(?:bomFormat|spdxVersion)"\s*:|"@context"\s*:\s*"https://spdx\.org/')
_NO_ENGINE = "unidentified"


def searchable(path: str, content: bytes) -> bytes:
    """A workbook's strings are compressed."""
    if not (path.endswith(".xlsx") and zipfile.is_zipfile(io.BytesIO(content))):
        return content
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as workbook:
            # Without a table of strings, they stand in the sheets.
            parts = sorted(name for name in workbook.namelist() if re.search(r"sharedStrings|sheets/sheet", name))
            return b"".join(workbook.open(name).read(limits.SCANNED_FILE_BYTES) for name in parts[:4])
    except Exception as error:  # zipfile has no one class for a damaged archive
        raise InputError(f"it is a damaged workbook: {error}") from None


def may_be_listing(path: str, content: bytes, named: Sequence[Subject]) -> bool:
    """A list of nodes need not name what they run."""
    return (bool(named) and bool(_DATA.fullmatch(path))) or (b"kubeletVersion" in content and path.endswith(".json"))


def pins_listed(path: str, content: bytes, settings: Settings, subjects: Sequence[Subject]) -> list[Found] | None:
    """One pin for each build. None if it is no SBOM or inventory, and is to be searched as text."""
    is_sbom, is_workbook = path.endswith(".json") and _SBOM.search(content.replace(b"\0", b"")), path.endswith(".xlsx")
    with tempfile.TemporaryDirectory(prefix="pinlag-") as scratch:
        # The readers take files, and a commit's content is none.
        (copy := Path(scratch, f"listing{Path(path).suffix}")).write_bytes(content)
        try:
            hosts = _sbom_hosts(copy, settings) if is_sbom else _inventory_hosts(copy, settings, subjects)
        except InputError as error:
            if is_sbom or is_workbook:
                raise InputError(str(error).removeprefix(f"{copy}: ").replace(str(copy), path)) from None
            return None
    builds = {(host.engine, host.version, host.distro, host.seen_with): host for host in _judged(hosts, settings)}
    role, plain = role_of(path), b"" if is_workbook else content.replace(b"\0", b"")
    found = [
        Found(path, _line_of(host.version, plain), host.engine, host.version, role, host=host)
        for host in builds.values()
    ]
    return found if found or is_sbom or is_workbook else None


def _sbom_hosts(file: Path, settings: Settings) -> list[Host]:
    from connectors.inventory.sbom import read_sbom  # slow to import, and most trees do not need it

    return read_sbom(file, settings.engines, settings.carriers).hosts


def _inventory_hosts(file: Path, settings: Settings, subjects: Sequence[Subject]) -> list[Host]:
    from connectors.inventory.files import InventoryOptions, is_inventory, read_hosts

    def releases(engine: str) -> list[str]:
        lineages = (each.lineage for each in subjects if each.name == engine and each.lineage)
        return [str(version) for lineage in lineages for version in lineage.tagged]

    options = InventoryOptions(host="host")
    return read_hosts(file, settings, options, date.max, lambda note: None, releases) if is_inventory(file) else []


def _judged(hosts: Sequence[Host], settings: Settings) -> Iterator[Host]:
    """An engine that is seen on a host replaces the default of that host's carrier."""
    seen = {(host.name, host.engine) for host in hosts}
    defaults = {name: each.engines for name, each in settings.carriers.items() if each.certainty == "default"}
    for host in hosts:
        may_be_replaced = host.engine in defaults and host.engine not in settings.engines
        is_replaced = may_be_replaced and all((host.name, engine) in seen for engine in defaults[host.engine])
        if host.engine != _NO_ENGINE and not is_replaced:
            yield host


def _line_of(version: str, content: bytes) -> int | None:
    return content.count(b"\n", 0, position) + 1 if (position := content.find(version.encode())) >= 0 else None
