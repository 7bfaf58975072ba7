"""What Docker, Podman, nerdctl, Ansible and osquery print as JSON: one document, or many in a row."""

import json
import re
from pathlib import Path
from typing import Any

from connectors import limits
from connectors.formats.json_text import check_json_size
from connectors.inventory.ansible import (
    RESULT_LINE,
    ansible_packages,
    is_ansible,
    printed_results,
    saved_results,
)
from connectors.inventory.cluster_bom import cluster_hosts, is_cluster_bom
from connectors.inventory.docker import daemon_packages, host_named_in, is_daemon_report
from connectors.inventory.osquery import is_osquery, osquery_lines
from connectors.inventory.packages import Package
from connectors.inventory.table import TableReader
from models.errors import InputError
from models.fleet.hosts import Host
from models.settings.schema import Settings

_JSON_START = re.compile(r'(?:^|(?<=[}\]]))[ \t]*(?=\{\s*["}]|\[\s*[{\]])', re.MULTILINE)
# Warnings, a comment or a code fence may come before the JSON.
_WARNINGS = re.compile(r"(?:\s*(?:\[[A-Z ]*WARNING\]|WARNING|Cannot connect|```|//|[EIW]\d{4} ).*\n(?:[^\s{\[].*\n)*)*")


def is_document(head: str) -> bool:
    return bool(RESULT_LINE.search(head) or _JSON_START.match(_WARNINGS.sub("", head, count=1).lstrip()))


def read_document(text: str, table: TableReader, settings: Settings) -> list[Host]:
    path = table.path
    check_json_size(text)
    try:
        if RESULT_LINE.search(text):
            packages = ansible_packages(printed_results(text))
        elif all(map(is_osquery, documents := _documents(text, table))):
            # osquery prints an empty list where no package fits the query.
            return table.lines(osquery_lines(path, documents)) if any(documents) else table.packages(())
        elif len(documents) == 1 and is_cluster_bom(documents[0]):
            return cluster_hosts(documents[0], path, settings.engines, settings.carriers, table.tell)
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
    return table.packages(packages)


def _documents(text: str, table: TableReader) -> list[Any]:
    decoder = json.JSONDecoder(strict=False, parse_float=str)  # 1.10 keeps its zero
    documents, position = [], 0
    while start := _JSON_START.search(text, position):
        _tell_of_other_text(text[position : start.start()], table)
        document, position = decoder.raw_decode(text, start.end())
        documents.append(limits.within_nesting(document))
        limits.check_count(len(documents), limits.JSON_DOCUMENTS, "JSON documents")
    _tell_of_other_text(text[position:], table)
    return documents


def _tell_of_other_text(text: str, table: TableReader) -> None:
    if text := text.strip():
        if text[0] in "{[,]}" and "WARNING" not in text:
            raise InputError(f"{table.path}: not JSON, or cut off, at {text[:40]!r}")
        table.tell(f"{table.path}: not read, since it is not JSON: {text[:80]!r}")


def _packages(documents: list[Any], table: TableReader) -> list[Package]:
    if all(map(is_ansible, documents)):
        return ansible_packages(result for each in documents for result in saved_results(each, table.sole_host))
    if not all(map(is_daemon_report, documents)):
        raise _not_known(table.path)
    if len(documents) > 1 and not all(map(host_named_in, documents)):
        raise InputError(f"{table.path}: holds several outputs, which do not all name their host; give each a file")
    # --host wins, since many machines call themselves localhost.
    is_told = table.options.host and len(documents) == 1
    names = [(None if is_told else host_named_in(each)) or table.sole_host() for each in documents]
    return [package for each, name in zip(documents, names, strict=True) for package in daemon_packages(each, name)]


def _not_known(path: Path) -> InputError:
    return InputError(
        f"{path}: this JSON is not as `kubectl get nodes`, Docker, Podman, nerdctl, osquery or Ansible's "
        "package_facts writes it; for an SBOM, use `import sbom`"
    )
