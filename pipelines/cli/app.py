"""The list of commands. A command's module is imported only when it is run, so that `--help` and `check` start fast."""

from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup
from typer.main import get_group

# Each command's module in `pipelines.cli.commands`, and its line in `--help`.
COMMANDS = {
    "sync": ("sync", "Ingest, compute, alert, and show what to do first."),
    "serve": ("sync", "Run Dagster's UI and schedules on loopback."),
    "doctor": ("doctor", "Check the settings, git, the home, the channels and each service."),
    "status": ("status", "What needs attention, and each source's age."),
    "actions": ("record", "Each upgrade to make, by owner and pool; in markdown, as tickets."),
    "changes": ("record", "What opened, breached, closed, was accepted or went out of sight."),
    "compliance": ("record", "How well each owner kept the SLAs."),
    "exposures": ("status", "Open exposures, with their SLA and upgrade."),
    "inventories": ("inventories", "The inventories, with their hosts, owners and age; or remove one."),
    "pins": ("lists", "How far each pin is behind upstream."),
    "vulns": ("lists", "The engines' flaws, with class and days to patch."),
    "cadence": ("lists", "How fast each engine releases its fixes."),
    "carriers": ("carriers", "Which engine each release of RKE2, Talos, Docker and others ships."),
    "adoption": ("carriers", "How long each vendor takes to ship an upstream fix."),
    "posture": ("lists", "Six axes and four questions for each product."),
    "reviews": ("lists", "Records that wait for a person's decision."),
    "leads": ("lists", "Vendors' bulletins that name an engine."),
    "check": ("check", "Is this version affected, and what to upgrade to?"),
    "scan": ("scan", "Find the pins in a checkout and judge them; a gate for pull requests."),
    "audit": ("audit", "Check the engines installed on this host."),
    "explain": ("explain", "The evidence, and where sources disagree."),
    "classify": ("classify", "Classes of advisory files, whatever their product."),
    "alerts": ("alerts", "Alerts and their delivery state."),
    "report": ("exports", "Write one self-contained HTML page."),
    "import": ("imports", "Load advisories, fleets, measurements or a snapshot."),
    "export": ("exports", "Write a snapshot, Parquet, OpenVEX or Prometheus."),
    "restore": ("restore", "Go on from a backup of the warehouse."),
}


class _LazyGroup(TyperGroup):
    """Lists placeholders, and loads the one command that is named."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.commands = {name: TyperCommand(name, help=summary) for name, (_, summary) in COMMANDS.items()}

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if (name := args[0]) in COMMANDS:
            module, summary = COMMANDS[name]
            declared = import_module(f"pipelines.cli.commands.{module}").app
            declared.rich_markup_mode = None
            self.commands[name] = get_group(declared).commands[name]
            self.commands[name].help = summary
        return super().resolve_command(ctx, args)


app = typer.Typer(cls=_LazyGroup, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"pinlag {version('pinlag')}")
        raise typer.Exit


@app.callback()
def pinlag(
    context: typer.Context,
    home: Annotated[
        Path | None,
        typer.Option(envvar="PINLAG_HOME", metavar="DIR", help="Holds the warehouse, clones and Dagster's state."),
    ] = None,
    config: Annotated[
        Path | None, typer.Option(envvar="PINLAG_CONFIG", metavar="FILE", help="Settings. Default: ./pinlag.toml.")
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Which sandbox pins are open to which escape, for how long, and what to upgrade to.

    Start with `pinlag sync --offline`. Exit status: 0 fine, 1 findings, 2 bad usage or input, 3 could not tell.
    """
    from pipelines.home.paths import Workspace

    # `sync` finds out for itself that the settings are gone, and alerts on that.
    context.obj = Workspace.locate(home, config, needs_config=context.invoked_subcommand != "sync")
