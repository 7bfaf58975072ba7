"""`doctor`: whether a sync has what it needs."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Annotated

import typer

from models.answers import DoctorRow
from pipelines.cli.exits import Exit
from pipelines.cli.options import AsFormat, Format
from pipelines.cli.output import Printer, Table
from pipelines.render import words
from pipelines.render.layouts import Column, Layout
from pipelines.render.terminal import Terminal

_LAYOUT: Layout[DoctorRow] = [
    Column("Check", lambda row: row.check),
    Column("Of", lambda row: row.subject),
    Column("State", lambda row: row.state.replace("_", " ")),
    Column("Found", lambda row: row.detail, wraps=True),
]
# A sync refuses to start on these.
_INPUTS = ("settings", "channel")

app = typer.Typer()


@app.command()
def doctor(
    context: typer.Context,
    offline: Annotated[bool, typer.Option("--offline", help="Ask no service and no repository.")] = False,
    format: AsFormat = Format.TABLE,
) -> None:
    os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")  # GitPython cannot otherwise be imported where git is missing
    from pipelines.doctor.examination import examine

    with Terminal(stderr=True).console.status("Checking"):
        rows = examine(context.obj, offline=offline)
    printer = Printer(format)
    printer.table(_LAYOUT, Table(DoctorRow, rows))
    if format == Format.TABLE:
        printer.terminal.section("What to do", list(_advice(rows)))
    elif format == Format.MARKDOWN:
        printer.notes(_advice(rows))
    printer.notes(_summary(rows, offline))
    if failed := {row.check for row in rows if row.state == "failed"}:
        raise typer.Exit(Exit.COULD_NOT_TELL if failed.isdisjoint(_INPUTS) else Exit.BAD_INPUT)


def _advice(rows: Sequence[DoctorRow]) -> Iterator[str]:
    """Failures first, and each piece of advice once."""
    subjects: dict[str, list[str]] = {}
    for row in sorted(rows, key=lambda row: row.state != "failed"):
        if row.advice:
            subjects.setdefault(row.advice, []).append(f"{row.check} {row.subject}")
    return (f"{', '.join(dict.fromkeys(names))}: {advice}." for advice, names in subjects.items())


def _summary(rows: Sequence[DoctorRow], offline: bool) -> Iterator[str]:
    states = Counter(row.state for row in rows)
    unasked = f", {states['not_asked']} not asked" if states["not_asked"] else ""
    yield f"{states['failed']} failed, {words.count(states['warning'], 'warning')}, {states['ok']} ok{unasked}."
    if offline:
        yield "No service or repository was asked, because of --offline."
    if any(row.check == "channel" and row.state == "ok" for row in rows):
        yield "No alert was sent. `pinlag alerts --test` sends one to every channel."
