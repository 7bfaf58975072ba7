"""What a sync costs when nothing is new, against importing Dagster."""

import shutil
import statistics
import sys

from harness import Bench, cost_of, report

from pipelines.home.paths import DEFAULTS
from warehouse.store import writing

HOSTS, SYNCS = 10_000, 3


def nothing_new(bench: Bench) -> None:
    home = bench.copy_of("base", "nothing-new")
    cost_of(bench.pinlag(home, "import", "inventory", bench.inventory(bench.random.choices(bench.tags, k=HOSTS))))
    _measure(bench, home, f"idle sync of {HOSTS:,} hosts / import dagster")
    (folder := bench.folder / home / "dagster").mkdir()
    shutil.copy(DEFAULTS / "dagster.yaml", folder)
    _measure(bench, home, "the same, in a home that has been served")


def _measure(bench: Bench, home: str, name: str) -> None:
    sync = bench.pinlag(home, "sync", "--offline")
    cost_of(sync)  # raises the import's alerts, and draws the pages
    _in_store(bench, home, "create or replace table core.witness (unused integer)")  # a rebuild drops it
    # In turns, so that a busy moment costs both alike.
    pairs = [(cost_of(sync), cost_of([sys.executable, "-c", "import dagster"])) for _ in range(SYNCS)]
    syncing, importing = (statistics.median(cost.cpu_seconds for cost in costs) for costs in zip(*pairs, strict=True))
    if not _in_store(bench, home, "from duckdb_tables() where table_name = 'witness'"):
        sys.exit("a sync with nothing new rebuilt the warehouse")
    report(name, syncing / importing, 3, "x", f"CPU: {syncing:.2f} s against {importing:.2f} s")


def _in_store(bench: Bench, home: str, sql: str) -> list[object]:
    with writing(bench.folder / home, publish=False) as database:
        return database.column(sql)
