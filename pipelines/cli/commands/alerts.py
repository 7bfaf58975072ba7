"""`alerts`: the outbox, and a test message."""

from collections import Counter
from typing import Annotated

import typer

from models.errors import InputError
from pipelines.cli.options import (
    AsFormat,
    AsOf,
    Engine,
    Format,
    Owner,
    Product,
    Vuln,
)
from pipelines.cli.reader import Reader
from pipelines.render import layouts, words

app = typer.Typer()


@app.command()
def alerts(
    context: typer.Context,
    test: Annotated[
        bool, typer.Option("--test", help="Send a test message to every channel, and show whom each route reaches.")
    ] = False,
    as_of: AsOf = None,
    product: Product = None,
    engine: Engine = None,
    vuln: Vuln = None,
    owner: Owner = None,
    format: AsFormat = Format.TABLE,
) -> None:
    if test:
        if as_of or product or engine or vuln or owner:
            raise InputError("--test goes to every channel and names every owner, so it takes no filter")
        from pipelines.cli.commands.sync import send_test  # listing does without the channels' libraries

        raise typer.Exit(send_test(context.obj, format))
    with Reader.open(context.obj, format, as_of, product, engine, vuln, owner) as reader:
        table = reader.queries.alerts()
        reader.printer.table(layouts.ALERTS, table, "No alerts.")
        waiting = {row.pending_for: row.error for row in table.rows if row.state == "pending"}
        reader.printer.notes(f"Waiting for {names}: {error or 'not tried yet'}" for names, error in waiting.items())
        missed = Counter(row.retired_for for row in table.rows if row.retired_for)
        reader.printer.notes(
            f"Retired, since the settings no longer name it: {names}. It never got {words.count(count, 'alert')}."
            for names, count in missed.items()
        )
