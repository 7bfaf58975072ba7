"""What a sync costs when nothing is new."""

import statistics
import time

from harness import Bench, cost_of, report

from pipelines.home.paths import Workspace
from pipelines.home.refresh import rebuild
from pipelines.home.settings import load_settings
from warehouse.store import writing

SYNCS = 3


def nothing_new(bench: Bench) -> None:
    for hosts in (0, 10_000):
        home = bench.copy_of("base", f"nothing-new-{hosts}")
        if hosts:
            file = bench.inventory(bench.random.choices(bench.tags, k=hosts))
            cost_of(bench.pinlag(home, "import", "inventory", file))
        workspace = Workspace(bench.folder / home, bench.settings)
        forced, skipped, whole, rebuilds = [], [], [], 0
        for _ in range(SYNCS):  # in turns, so that a busy moment costs them all alike
            _in_store(workspace, "delete from core.inputs")
            forced.append(_seconds_of_core_step(workspace))
            skipped.append(_seconds_of_core_step(workspace))
            _in_store(workspace, "create table core.witness (unused integer)")  # a rebuild drops it with the schema
            whole.append(cost_of(bench.pinlag(home, "sync", "--offline")).cpu_seconds)
            rebuilds += not _in_store(workspace, "from duckdb_tables() where table_name = 'witness'")
        detail = (
            f"CPU of the core step: {statistics.median(skipped):.2f} s, against {statistics.median(forced):.2f} s "
            f"with a rebuild; of the whole sync: {statistics.median(whole):.1f} s"
        )
        report(f"rebuilds in {SYNCS} idle syncs, {hosts:,} hosts", rebuilds, 0, "", detail)


def _seconds_of_core_step(workspace: Workspace) -> float:
    settings, started = load_settings(workspace.config), time.process_time()
    rebuild(workspace, settings)
    return time.process_time() - started


def _in_store(workspace: Workspace, sql: str) -> list[object]:
    with writing(workspace.home, publish=False) as database:
        return database.column(sql)
