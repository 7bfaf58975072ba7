"""`restore`: go on from a backup."""

from pathlib import Path
from typing import Annotated

import typer

from pipelines.home import restore as restoring
from pipelines.render import words

app = typer.Typer()


@app.command()
def restore(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A copy of the home's warehouse.duckdb.")],
) -> None:
    print(words.printable(restoring.restore(context.obj, file.absolute())))
