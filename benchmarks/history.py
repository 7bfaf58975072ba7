"""How large Dagster's history is after a year under `serve`, extrapolated from a few real runs.

A year's size is the sum of:
- the most runs that the thinning keeps in a year of the shipped schedules, times the size of one that draws every view;
- the runs that draw, times what such a run leaves behind when it is removed, which is the results of its checks;
- a year's ticks, as copies of the real ones;
- what is there with no run.
"""

import socket
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import dagster as dg
from harness import Bench, cost_of, report

from pipelines.defs.history import Run, local_instance, remove_run, runs_to_keep

HOSTS, RUNS = 10_000, 4
# Two sensors tick each minute and one four times an hour. Their skipped ticks are kept for 7 days.
SENSOR_TICKS = 7 * 24 * (2 * 60 + 4)
_GIVE_UP_SECONDS = 1800


def history(bench: Bench) -> None:
    home = bench.copy_of("base", "history")
    cost_of(bench.pinlag(home, "import", "inventory", bench.inventory(bench.random.choices(bench.tags, k=HOSTS))))
    folder = bench.folder / home / "dagster"
    # The first run also stores the job's definition, and each asset's latest result.
    _serve_until_a_tick(bench, home)
    _remove_runs(folder)
    before = _megabytes(folder)
    for number in range(RUNS):
        (settings := bench.folder / "edited.toml").write_text(f"# Edit {number} draws the pages again.")
        cost_of(bench.pinlag(home, "--config", settings, "sync", "--offline"))
    with_runs = _megabytes(folder)
    runs = _remove_runs(folder)
    after = _megabytes(folder)
    per_run, left_behind = (with_runs - after) / runs, max(after - before, 0) / runs
    year = list(_year_of_runs())
    kept, ticks = _most_kept(year), _megabytes_of_ticks(folder, SENSOR_TICKS + len(year))
    detail = (
        f"{kept} of {len(year):,} runs of {per_run:.2f} MB; a removed one leaves {left_behind * 1000:.1f} kB; "
        f"ticks: {ticks:.0f} MB"
    )
    for changes, drawing in (("a change a day", 365), ("a change in each run", len(year) - kept)):
        size = kept * per_run + drawing * left_behind + ticks + before
        report(f"Dagster after a year, {changes}", size, 500, "MB", detail)


def _serve_until_a_tick(bench: Bench, home: str) -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = bench.pinlag(home, "serve", "--offline", "--port", str(port))
    deadline = time.monotonic() + _GIVE_UP_SECONDS
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            if not (process.stdout and process.stdout.readline()):
                sys.exit("pinlag serve did not start")
            with closing(sqlite3.connect(bench.folder / home / "dagster/schedules/schedules.db")) as ticks:
                while not ticks.execute("select 1 from job_ticks where status = 'SKIPPED'").fetchall():
                    if process.poll() is not None or time.monotonic() > deadline:
                        sys.exit("no sensor of pinlag serve ticked")
                    time.sleep(1)
        finally:
            process.terminate()


def _remove_runs(folder: Path) -> int:
    """Removes all runs as the thinning does, and counts those that succeeded."""
    with local_instance(folder) as instance:
        runs = instance.get_runs()
        for run in runs:
            remove_run(instance, folder, run.run_id)
    for file in folder.rglob("*.db"):  # later runs would fill the free pages
        with closing(sqlite3.connect(file)) as database:
            database.execute("vacuum")
    return sum(run.is_success for run in runs)


def _megabytes(folder: Path) -> float:
    """Without the ticks."""
    return sum(path.stat().st_size for path in folder.rglob("*") if path.parent.name != "schedules") / 1e6


def _megabytes_of_ticks(folder: Path, count: int) -> float:
    columns = "job_origin_id, selector_id, status, type, timestamp, tick_body"
    with closing(sqlite3.connect(file := folder / "schedules/schedules.db")) as database:
        while missing := count - database.execute("select count(*) from job_ticks").fetchone()[0]:
            with database:
                database.execute(f"insert into job_ticks ({columns}) select {columns} from job_ticks limit {missing}")
    return file.stat().st_size / 1e6


def _year_of_runs() -> Iterator[Run]:
    """Those of the shipped schedules, and a sync each day for a new tag. One in fifty fails."""
    hours_between = {"sync_advisories": 1, "sync_git": 6, "evaluate_sla": 12, "sync": 24}
    for hour in range(365 * 24):
        created_at = datetime(2027, 1, 1, tzinfo=UTC) + timedelta(hours=hour)
        status = dg.DagsterRunStatus.SUCCESS if hour % 50 else dg.DagsterRunStatus.FAILURE
        due = (job for job, hours in hours_between.items() if hour % hours == 0)
        yield from (Run(f"{job}-{hour}", job, created_at, status) for job in due)


def _most_kept(year: list[Run]) -> int:
    held: list[Run] = []
    most = 0
    for run in year:
        held.insert(0, run)
        most, kept = max(most, len(held)), runs_to_keep(held)
        held = [each for each in held if each.id in kept]
    return most
