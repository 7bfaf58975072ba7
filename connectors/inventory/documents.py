"""What Docker, Ansible and osquery print as JSON: one document, or many in a row."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from connectors import limits
from connectors.formats.json_text import check_json_size
from connectors.inventory.ansible import (
    COLOUR,
    RESULT_LINE,
    ansible_packages,
    is_ansible,
    printed_results,
    saved_results,
)
from connectors.inventory.docker import docker_components, is_docker_version
from connectors.inventory.osquery import is_osquery, osquery_lines
from connectors.inventory.packages import Package, hosts_in
from connectors.inventory.table import TableReader
from models.errors import InputError
from models.fleet.hosts import Host

_JSON_START = re.compile(r'(?:^|(?<=[}\]]))[ \t]*(?=\{\s*["}]|\[\s*[{\]])', re.MULTILINE)
# Warnings, a comment or a code fence may come before the JSON.
_WARNINGS = re.compile(r"(?:\s*(?:\[[A-Z ]*WARNING\]|WARNING|Cannot connect|```|//|[EIW]\d{4} ).*\n(?:[^\s{\[].*\n)*)*")
_SUFFIX = re.compile(r"\.(?:json|txt|log)$", re.IGNORECASE)


def is_document(head: str) -> bool:
    text = COLOUR.sub("", head)
    return bool(RESULT_LINE.search(text) or _JSON_START.match(_WARNINGS.sub("", text, count=1).lstrip()))


def read_document(text: str, table: TableReader) -> list[Host]:
    path = table.path
    text = COLOUR.sub("", text)
    check_json_size(text)
    try:
        if RESULT_LINE.search(text):
            packages = list(ansible_packages(printed_results(text)))
        elif all(map(is_osquery, documents := list(_documents(text, table)))):
            return table.lines(osquery_lines(path, documents))
        else:
            packages = _packages(documents, table)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}, column {error.colno}: not JSON: {error.msg}") from None
    except RecursionError:
        raise InputError(f"{path}: {limits.TOO_DEEP}") from None
    except (AttributeError, KeyError, TypeError):
        raise _not_known(path) from None
    if not packages:
        raise InputError(f"{path}: it lists no host")
    hosts = hosts_in(path, packages, table.software, table.tell)
    return [replace(host, observed_at=host.observed_at or table.modified_at) for host in hosts]


def _documents(text: str, table: TableReader) -> Iterator[Any]:
    decoder = json.JSONDecoder(strict=False, parse_float=str)  # 1.10 keeps its zero
    position = 0
    while start := _JSON_START.search(text, position):
        _tell_of_other_text(text[position : start.start()], table)
        document, position = decoder.raw_decode(text, start.end())
        yield limits.within_nesting(document)
    _tell_of_other_text(text[position:], table)


def _tell_of_other_text(text: str, table: TableReader) -> None:
    if text := text.strip():
        if text[0] in "{[,]}" and "WARNING" not in text:
            raise InputError(f"{table.path}: not JSON, or cut off, at {text[:40]!r}")
        table.tell(f"{table.path}: not read, since it is not JSON: {text[:80]!r}")


def _packages(documents: list[Any], table: TableReader) -> list[Package]:
    path, host = table.path, table.options.host or _SUFFIX.sub("", table.path.name)
    if all(map(is_ansible, documents)):
        packages = list(ansible_packages(result for each in documents for result in saved_results(each, host)))
    elif all(map(is_docker_version, documents)):
        if len(documents) > 1:
            raise InputError(f"{path}: holds several outputs of `docker version`, which name no host; give each a file")
        packages = list(docker_components(documents[0], host))
    else:
        raise _not_known(path)
    if not table.options.host and "plays" not in documents[0]:
        table.tell(f"{path}: names no host, so it is called {host}; --host gives another name")
    return packages


def _not_known(path: Path) -> InputError:
    return InputError(
        f"{path}: this JSON is not as `kubectl get nodes`, `docker version`, osquery or Ansible's package_facts "
        "writes it; for an SBOM, use `import sbom`"
    )
