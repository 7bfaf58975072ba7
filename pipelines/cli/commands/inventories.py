"""`inventories`: which there are, and the end of one."""

from typing import Annotated

import typer

from pipelines.cli.options import AsFormat, AsOf, Format
from pipelines.cli.reader import Reader
from pipelines.render import layouts, words
from warehouse.read import record

app, inventories = typer.Typer(), typer.Typer()
app.add_typer(inventories, name="inventories")


@inventories.callback(invoke_without_command=True)
def listing(context: typer.Context, as_of: AsOf = None, format: AsFormat = Format.TABLE) -> None:
    if not context.invoked_subcommand:
        with Reader.open(context.obj, format, as_of) as reader:
            if_empty = "There is no inventory; `pinlag import inventory FILE` adds one."
            reader.printer.table(layouts.INVENTORIES, record.inventories(reader.queries), if_empty)


@inventories.command()
def remove(context: typer.Context, name: Annotated[str, typer.Argument(metavar="NAME[/POOL]")]) -> None:
    """End an inventory, or one of its pools, at once. Its history is kept."""
    from pipelines.home.imports import remove_inventory  # slow to import, and the list does not need it
    from pipelines.home.settings import load_settings

    workspace = context.obj.with_last_config()
    hosts = remove_inventory(workspace, load_settings(workspace.config), name)
    print(words.printable(f"Removed {name}, with {words.count(hosts, 'host')}."))
    print("What was open there ends as removed, not as fixed. The next sync tells its owners.")
