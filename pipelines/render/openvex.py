"""Verdicts as an OpenVEX document, each with its reason."""

import json
from collections.abc import Sequence
from datetime import datetime
from hashlib import sha256
from urllib.parse import quote

from models.errors import InputError
from pipelines.render.formats import iso
from warehouse.read.evidence import CurrentVerdict


def openvex(verdicts: Sequence[CurrentVerdict], author: str, now: datetime) -> str:
    if not verdicts:
        raise InputError("nothing to state: OpenVEX needs at least one flaw of a pinned engine")
    statements = [_statement(row) for row in verdicts]
    # The id is a digest of the statements, so a document never has a second version.
    digest = sha256(json.dumps(statements).encode()).hexdigest()
    document = {
        "@context": "https://openvex.dev/ns/v0.2.0",
        "@id": f"urn:pinlag:vex:{digest}",
        "author": author,
        "timestamp": iso(now),
        "version": 1,
        "tooling": "pinlag",
        "statements": statements,
    }
    return json.dumps(document, indent=2) + "\n"


def _statement(row: CurrentVerdict) -> dict[str, object]:
    reason = f"{row.engine} {row.build or ''}: {row.reason}"
    return {
        "vulnerability": {"@id": row.url, "name": row.vuln, "aliases": row.ids[1:]},
        "products": _products(row),
        "status_notes": reason,
        **_status(row, reason),
    }


def _products(row: CurrentVerdict) -> list[dict[str, object]]:
    """Scanners match a statement by its product's purl, and know none of the generic ones."""
    is_carrier = row.build == f"{row.carrier} {row.carrier_version}"
    name, version = (row.carrier, row.carrier_version) if row.carrier and is_carrier else (row.engine, row.build)
    component = row.purl or f"pkg:generic/{quote(name)}" + (f"@{quote(version, safe='')}" if version else "")
    subject = row.subject_purl or f"pkg:generic/{quote(row.subject, safe='')}"
    whole: dict[str, object] = {"@id": subject, "subcomponents": [{"@id": component}]}
    if row.purl and row.purl == row.subject_purl:
        return [{"@id": row.purl}]
    return [whole, {"@id": row.purl}] if row.purl and not row.subject_purl else [whole]


def _status(row: CurrentVerdict, reason: str) -> dict[str, str]:
    if row.verdict == "affected":
        return {"status": "affected", "action_statement": _action(row)}
    # That a rolling product has every fix is an assumption, and says nothing of any deployment.
    if row.verdict != "not_affected" or row.build == "rolling":
        return {"status": "under_investigation"}
    return {"status": "not_affected", "justification": "vulnerable_code_not_present", "impact_statement": reason}


def _action(row: CurrentVerdict) -> str:
    steps = [f"Upgrade {row.engine} to {row.upgrade_to}." if row.upgrade_to else "No stable fixed release is known."]
    if row.carrier_upgrade_to:
        steps.append(f"The fix is in {row.carrier} {row.carrier_upgrade_to}.")
    return " ".join(steps)
