"""Tells the formats of inventory files apart by their content."""

import io
import re
from collections.abc import Callable, Iterable
from datetime import date
from pathlib import Path

from connectors.formats.files import decode, files_under, modified_at, naming_the_file, read_text
from connectors.formats.json_stream import open_json
from connectors.formats.workbook import COMPOUND_FILE, ZIP
from connectors.inventory.documents import is_document, read_document
from connectors.inventory.nodes import is_from_kubectl, read_nodes
from connectors.inventory.options import InventoryOptions
from connectors.inventory.packages import Software
from connectors.inventory.table import IsRelease, TableReader
from models.errors import InputError
from models.fleet.hosts import Host
from models.settings.schema import Settings

__all__ = ["InventoryOptions", "inventory_files", "is_inventory", "read_hosts"]

_HEAD_BYTES = 16_384
# What the tools write near the start of their output. Ansible names its files after hosts, with no suffix.
_SIGNS = re.compile(
    r'"(?:apiVersion|Client|Server|ansible_facts|unreachable|failed|plays|hostIdentifier|rows|results)"\s*:'
    r'|\A\s*\[\s*\{[^}]*"version"|(?:SUCCESS|FAILED!|UNREACHABLE!|\]) => \{'
)


def inventory_files(paths: Iterable[Path], tell: Callable[[str], None]) -> list[Path]:
    """Files as given, and the inventories below folders. `tell` hears of the folders' other files."""
    files = []
    for path in paths:
        found = {each: each == path or is_inventory(each) for each in files_under([path])}
        if not any(found.values()):
            raise InputError(f"{path}: this folder holds no inventory files")
        for each, is_read in found.items():
            if is_read:
                files.append(each)
            else:
                tell(f"{each}: not read, since it is no .csv, .tsv or .xlsx, nor the output of a known tool")
    return files


def is_inventory(path: Path) -> bool:
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx"):
        return not path.name.startswith("~$")  # Excel's lock on an open workbook
    return bool(_SIGNS.search(decode(_head(path))))


def read_hosts(
    path: Path,
    settings: Settings,
    options: InventoryOptions,
    today: date,
    tell: Callable[[str], None],
    is_release: IsRelease = lambda engine, version: None,
) -> list[Host]:
    """`tell` hears of whatever is left out or in doubt."""
    with naming_the_file(path):
        table = TableReader(path, Software(settings), options, today, tell, is_release, modified_at(path))
        return _hosts(table, settings)


def _hosts(table: TableReader, settings: Settings) -> list[Host]:
    path, options, tell = table.path, table.options, table.tell
    head = _head(path)
    if head.startswith((ZIP, COMPOUND_FILE)):
        return table.workbook()
    if is_from_kubectl(decode(head)):
        with open_json(path) as file:
            return read_nodes(file, path, settings.carriers, options, tell)
    text = read_text(path)
    if is_from_kubectl(text[:_HEAD_BYTES]):  # from a pipe
        return read_nodes(io.StringIO(text), path, settings.carriers, options, tell)
    return read_document(text, table) if is_document(text[:_HEAD_BYTES]) else table.csv(text)


def _head(path: Path) -> bytes:
    if not path.is_file():  # a pipe can be read only once
        return b""
    with naming_the_file(path), path.open("rb") as file:
        return file.read(_HEAD_BYTES)
