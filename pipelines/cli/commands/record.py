"""`actions`, `changes` and `compliance`: the work to do, and how it went."""

import sys
from datetime import date
from typing import Annotated

import typer

from models.errors import InputError
from pipelines.cli.options import AsFormat, AsOf, Engine, Format, Owner, Product, Vuln, day_option
from pipelines.cli.reader import Reader, blind_spots
from pipelines.render import layouts, tickets, words
from warehouse.read import record

app = typer.Typer()


@app.command()
def actions(
    context: typer.Context,
    as_of: AsOf = None,
    product: Product = None,
    engine: Engine = None,
    vuln: Vuln = None,
    owner: Owner = None,
    format: AsFormat = Format.TABLE,
) -> None:
    with Reader.open(context.obj, format, as_of, product, engine, vuln, owner) as reader:
        overview = reader.queries.overview()
        unseen = [*words.without_action(overview.tally), *blind_spots(overview.pins)]
        frozen = words.capped([f"Frozen: {words.frozen(row)}" for row in overview.frozen], 10, "pinlag pins")
        if format == Format.MARKDOWN:
            sys.stdout.write(tickets.as_markdown(overview))
            reader.printer.notes([*frozen, *unseen, *reader.data_notes()])
        else:
            legend = [*words.action_legend(overview.actions), *words.product_notes(overview.pins, overview.exposures)]
            table = reader.queries.actions()
            reader.show(layouts.ACTIONS, table, [*legend, *frozen], words.NO_ACTION, unseen)


@app.command()
def changes(
    context: typer.Context,
    since: Annotated[date | None, day_option(help="The first day. Default: 7 days earlier.")] = None,
    as_of: AsOf = None,
    product: Product = None,
    engine: Engine = None,
    vuln: Vuln = None,
    owner: Owner = None,
    format: AsFormat = Format.TABLE,
) -> None:
    with Reader.open(context.obj, format, as_of, product, engine, vuln, owner) as reader:
        period = _period(reader, record.changes_start(reader.queries, since))
        unseen = blind_spots(reader.queries.pin_groups().rows)
        reader.show(layouts.CHANGES, record.changes(reader.queries, since), [period], "Nothing changed.", unseen)


@app.command()
def compliance(
    context: typer.Context,
    since: Annotated[date | None, day_option(help="The first day. Default: 90 days earlier.")] = None,
    shipped_too: Annotated[bool, typer.Option("--all", help="Also the products that come with pinlag.")] = False,
    as_of: AsOf = None,
    product: Product = None,
    engine: Engine = None,
    vuln: Vuln = None,
    owner: Owner = None,
    format: AsFormat = Format.TABLE,
) -> None:
    with Reader.open(context.obj, format, as_of, product, engine, vuln, owner) as reader:
        period = _period(reader, record.period_start(reader.queries, since))
        pins = reader.queries.pin_groups().rows
        counted = pins if shipped_too or product else [row for row in pins if row.is_own]
        unseen = blind_spots(counted)
        if len(counted) < len(pins):
            unseen.append("The products that come with pinlag are not yours, and are left out; --all counts them too.")
        table = record.compliance(reader.queries, since, shipped_too=shipped_too)
        legend = [period, *words.compliance_legend(table.rows, sum(bool(row.frozen_hosts) for row in counted))]
        reader.show(layouts.COMPLIANCE, table, legend, "No exposure is known in this period.", unseen)


def _period(reader: Reader, first_day: date) -> str:
    last_day = reader.queries.scope.as_of
    if first_day > last_day:
        raise InputError(f"--since: {first_day} is after the last day, {last_day}")
    return f"From {first_day} through {last_day}."
