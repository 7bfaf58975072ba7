"""Options that the commands share."""

from datetime import date
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from models.alerting.gate import Gate


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    MARKDOWN = "markdown"


def parse_day(text: str) -> date:
    try:
        day = date.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a date such as 2026-05-21") from None
    if not 1990 <= day.year <= 2999:
        raise typer.BadParameter(f"{text!r} is outside the years 1990 to 2999")
    return day


def day_option(*names: str, help: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(*names, parser=parse_day, metavar="DATE", help=help)
    return option


AsOf = Annotated[date | None, day_option(help="Count what was known by the end of this day (UTC). Default: today.")]
Since = Annotated[date | None, day_option(help="Start of the window. Default: 24 months earlier.")]
Product = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Only this product, host or inventory. Repeat for several.")
]
Owner = Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this owner's. Repeat for several.")]
Engine = Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this engine. Repeat for several.")]
Vuln = Annotated[
    list[str] | None, typer.Option(metavar="ID", help="Only this flaw, by any of its ids. Repeat for several.")
]
AsFormat = Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print it.")]
Offline = Annotated[
    bool, typer.Option("--offline", help="Contact no source; use what is held, and the shipped snapshot.")
]
FailOn = Annotated[
    list[Gate] | None, typer.Option(help="Exit 1 on such a finding or on any breach, and 3 if that cannot be told.")
]
Paths = Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files or folders.")]
Target = Annotated[Path | None, typer.Argument(metavar="[FILE]", help="Where to write. Default: standard output.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="The same as the argument.")]
AllFlaws = Annotated[bool, typer.Option("--all", help="List every flaw, whatever the verdict.")]
