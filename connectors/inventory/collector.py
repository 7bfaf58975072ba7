"""Fills in collect.sh, which finds the engines on a host that has no Python."""

import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path

from connectors.inventory.packages import UNIDENTIFIED
from models.errors import InputError
from models.settings.carriers import Carrier
from models.settings.names import FLAVOUR, all_names, carrier_names
from models.settings.watchlist import Engine

_TEMPLATE = Path(__file__).with_name("collect.sh")


def collector_script(engines: Mapping[str, Engine], carriers: Mapping[str, Carrier]) -> str:
    if not engines:
        raise InputError("every engine is disabled, so a collector would have nothing to look for")
    settings = [
        f"UNIDENTIFIED={shlex.quote(UNIDENTIFIED if UNIDENTIFIED in carriers else next(iter(engines)))}",
        f"FLAVOURS={shlex.quote(FLAVOUR.pattern)}",
        "",
        "look_for_everything() {",
        *(f"    {shlex.join(call)}" for call in _calls(engines, carriers)),
        "}",
    ]
    return _TEMPLATE.read_text(encoding="utf-8").replace("# @SETTINGS@", "\n".join(settings))


def _calls(engines: Mapping[str, Engine], carriers: Mapping[str, Carrier]) -> Iterator[list[str]]:
    """Of the script's functions. Engines come before carriers, whose defaults they replace."""
    yield from (["add_folder", folder] for carrier in carriers.values() for folder in carrier.folders)
    for name, engine in engines.items():
        names = " ".join(sorted(all_names(name, engine)))
        if engine.is_library:
            yield ["library", name, names]
        if programs := engine.programs(name):
            yield ["engine", name, names, *programs]
    for name, carrier in carriers.items():
        # As an engine it has been asked already.
        asked = engines[name].programs(name) if name in engines and carrier.version_argument == "--version" else ()
        if binaries := [each for each in carrier.binaries if each not in asked]:
            names = " ".join(sorted(carrier_names(name, carrier)))
            default_of = " ".join(carrier.engines) if carrier.certainty == "default" else ""
            yield ["carrier", name, names, default_of, carrier.version_argument, *binaries]
