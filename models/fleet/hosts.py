"""The hosts that users run."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date

from models.errors import InputError


@dataclass(frozen=True, slots=True)
class Host:
    name: str
    engine: str
    version: str
    since: date | None = None
    owner: str | None = None
    distro: str | None = None
    pool: str | None = None
    # Whether `since` is when the host was created. An upgrade in place does not move that date.
    since_is_creation: bool = False
    # From an SBOM: the engine's package URL, and that of what the SBOM describes. Two tools may spell them apart.
    purl: str | None = field(default=None, compare=False)
    subject_purl: str | None = field(default=None, compare=False)


def add_hosts(inventory: dict[tuple[str, str], Host], hosts: Iterable[Host], file: str) -> None:
    """Adds one file's hosts to those of an inventory's other files. Two files may each tell a part of a host."""
    for host in hosts:
        held = inventory.setdefault((host.name, host.engine), host)
        if held is host:
            continue
        inventory[host.name, host.engine] = _completed(held, host)
        if _completed(held, host) != _completed(host, held):
            raise InputError(f"{file}: {host.name!r} has other values in another file of the inventory")


def _completed(host: Host, other: Host) -> Host:
    """With the other's values where it has none."""
    return replace(host, **{name: getattr(host, name) or getattr(other, name) for name in Host.__slots__})
