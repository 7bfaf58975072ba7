"""Tells the formats of inventory files apart by their content."""

import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date
from pathlib import Path

from connectors import limits
from connectors.formats.files import decode, files_under, modified_at, naming_the_file, read_text
from connectors.formats.json_stream import open_json
from connectors.formats.workbook import COMPOUND_FILE, ZIP
from connectors.inventory.daemonset import is_log, logged_lines
from connectors.inventory.documents import is_document, read_document
from connectors.inventory.nodes import is_from_kubectl, read_nodes
from connectors.inventory.options import InventoryOptions
from connectors.inventory.package_lists import is_package_list, listed_packages
from connectors.inventory.packages import Software
from connectors.inventory.table import Releases, TableReader, file_host
from models.errors import InputError
from models.fleet.hosts import Host
from models.settings.schema import Settings

__all__ = ["InventoryOptions", "inventory_files", "is_inventory", "read_hosts", "read_inventory"]

_HEAD_BYTES = 16_384
# What the tools write near the start of their output. Ansible names its files after hosts, with no suffix.
_SIGNS = re.compile(
    r'"(?:apiVersion|Client|Server|ServerVersion|DriverStatus|ociRuntime|buildahVersion'
    r'|ansible_facts|unreachable|failed|plays|hostIdentifier|rows|results)"\s*:|"aquasecurity:trivy:resource:'
    r'|\A\s*\[\s*(?:\{[^}]*"version"|\]\s*\Z)|(?:SUCCESS|FAILED!|UNREACHABLE!|\]) => \{'
)


def inventory_files(path: Path, tell: Callable[[str], None]) -> list[Path]:
    """A file as given, or the inventories below a folder. `tell` hears of the folder's other files."""
    files = []
    for each in files_under([path]):
        if each == path or is_inventory(each):
            files.append(each)
        else:
            tell(f"{each}: not read, since it is no .csv, .tsv or .xlsx, nor the output of a known tool")
    if not files:
        raise InputError(f"{path}: this folder holds no inventory files")
    return files


def is_inventory(path: Path) -> bool:
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx"):
        return not path.name.startswith("~$")  # Excel's lock on an open workbook
    head = _without_colours(decode(_head(path)))
    return bool(_SIGNS.search(head)) or is_log(head) or is_package_list(head)


def read_inventory(
    files: list[Path],
    settings: Settings,
    options: InventoryOptions,
    today: date,
    tell: Callable[[str], None],
    releases: Releases = lambda engine: (),
) -> Iterator[tuple[Path, list[Host]]]:
    """Each file with its hosts. `tell` hears of whatever is left out or in doubt."""
    software = Software(settings)
    folders_with = Counter(name for _, name in {(path.parent, file_host(path)) for path in files})
    for path in files:
        # Among several files, each is expected to be named after its host: `web-1.json`, or `web-1/packages.json`.
        name = file_host(path) if folders_with[file_host(path)] == 1 else f"{path.parent.name}/{file_host(path)}"
        with naming_the_file(path):
            table = TableReader(path, software, options, today, tell, releases, modified_at(path))
            hosts = _hosts(replace(table, expected_host=name) if len(files) > 1 else table, settings)
            limits.check_count(len({host.version for host in hosts}), limits.BUILDS, "different versions")
        yield path, hosts
    software.tell_of_left_out(files[0] if len(files) == 1 else f"{len(files):,} files", tell)


def read_hosts(
    path: Path,
    settings: Settings,
    options: InventoryOptions,
    today: date,
    tell: Callable[[str], None],
    releases: Releases = lambda engine: (),
) -> list[Host]:
    [(_, hosts)] = read_inventory([path], settings, options, today, tell, releases)
    return hosts


def _hosts(table: TableReader, settings: Settings) -> list[Host]:
    path, options, tell = table.path, table.options, table.tell
    head = _head(path)
    if head.startswith((ZIP, COMPOUND_FILE)):
        return table.workbook()
    if is_from_kubectl(decode(head)):
        with open_json(path) as file:
            return read_nodes(file, path, settings.engines, settings.carriers, options, tell)
    text = read_text(path)
    if is_from_kubectl(start := text[:_HEAD_BYTES]):  # from a pipe
        return read_nodes(io.StringIO(text), path, settings.engines, settings.carriers, options, tell)
    if is_log(start):
        return table.lines(logged_lines(path, text, tell))
    if is_document(start := _without_colours(start)):
        return read_document(_without_colours(text), table, settings)
    if is_package_list(start):
        return table.packages(listed_packages(path, _without_colours(text), table.sole_host(), tell))
    return table.csv(text)


def _without_colours(text: str) -> str:
    """As Ansible and `grep --color` write them."""
    limits.check_count(text.count("\x1b"), limits.COLOUR_CODES, "colour codes")
    return re.sub(r"\x1b\[[0-9;]*[mK]", "", text)


def _head(path: Path) -> bytes:
    if not path.is_file():  # a pipe can be read only once
        return b""
    with naming_the_file(path), path.open("rb") as file:
        return file.read(_HEAD_BYTES)
