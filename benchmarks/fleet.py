"""How `status` grows with a fleet's size and age."""

import os
from datetime import date, timedelta
from pathlib import Path

from harness import Bench, Cost, cost_of, report

from pipelines.clock import SHIFT_VARIABLE, today
from warehouse.store import writing

OWNERS, VERSIONS = 40, 30


def _fleet(bench: Bench, hosts: int, prefix: str, since: date | None = None) -> Path:
    """Each owner has hosts on each version. With no `since`, their dates are spread over a year."""
    versions, first_day = bench.tags[:: len(bench.tags) // VERSIONS][:VERSIONS], today()
    with (path := bench.folder / "fleet.csv").open("w") as file:
        file.write("name,engine,version,since,owner\n")
        for number in range(hosts):
            engine, tag = versions[number // OWNERS % VERSIONS]
            day = since or first_day - timedelta(bench.random.randrange(365))
            file.write(f"{prefix}-{number},{engine},{tag},{day},team-{number % OWNERS}\n")
    return path


def _status(bench: Bench, home: str) -> Cost:
    costs = [cost_of(bench.pinlag(home, "status")) for _ in range(5)]
    return sorted(costs, key=lambda cost: cost.cpu_seconds)[len(costs) // 2]


def million(bench: Bench) -> None:
    home = bench.copy_of("base", "million")
    imported = cost_of(bench.pinlag(home, "import", "inventory", _fleet(bench, 1_000_000, "host")))
    cost = _status(bench, home)
    detail = f"the import: {imported.cpu_seconds:.0f} s, {imported.megabytes:.0f} MB"
    report("status of 1,000,000 hosts, CPU", cost.cpu_seconds, 3, "s", detail)
    report("status of 1,000,000 hosts, memory", cost.megabytes, 500, "MB")


def turnover(bench: Bench) -> None:
    """Thirty days are imported one by one. The days between those and the last of a year are copied in SQL."""
    home, costs = bench.copy_of("base", "turnover"), {}
    try:
        for day in (*range(30), 364):
            os.environ[SHIFT_VARIABLE] = str(day * 86_400)
            if day == 364:
                _copy_days(bench, home)
            file = _fleet(bench, 10_000, f"day-{day}", today())
            imported = cost_of(bench.pinlag(home, "import", "inventory", file, "--replace"))
            if day in (0, 29, 364):
                costs[day] = _status(bench, home), imported
    finally:
        del os.environ[SHIFT_VARIABLE]
    for day, (cost, imported) in list(costs.items())[1:]:
        detail = f"{cost.cpu_seconds:.2f} s, {cost.megabytes:.0f} MB; the import: {imported.cpu_seconds:.1f} s, "
        detail += f"{imported.megabytes:.0f} MB"
        report(f"status after {day + 1} days / day one", cost.cpu_seconds / costs[0][0].cpu_seconds, 1.5, "x", detail)


def _copy_days(bench: Bench, home: str) -> None:
    """Repeats the hosts of day 28, which came and went, on each of the days 29 to 363."""
    copied = "from raw.{}, range(1, 336) as days(later) where name like 'day-28-%'"
    name = "name || '-' || later as name"
    with writing(bench.folder / home, publish=False) as database:
        for table, times in (("inventory_hosts", ["observed_at"]), ("inventory_changes", ["since", "recorded_at"])):
            moved = ", ".join(f"{column} + to_days(later) as {column}" for column in times)
            rows = f"select * exclude (later) replace ({name}, {moved}) {copied.format(table)}"
            database.execute(f"insert into raw.{table} by name {rows}")
