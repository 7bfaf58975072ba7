"""How a sync, an import and `status` grow with a fleet's size, pools and age."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path

from harness import Bench, Cost, cost_of, report

from pipelines.clock import SHIFT_VARIABLE, today, utc_now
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


def pools(bench: Bench) -> None:
    """Each pool has ten hosts on one of runc's last twelve releases. The sync rebuilds, and raises every alert."""
    versions, costs = [tag for engine, tag in bench.tags if engine == "runc" and "-" not in tag][-12:], []
    for count in (150, 1500):
        with (path := bench.folder / f"pools-{count}.csv").open("w") as file:
            file.write("name,engine,version,since,owner,pool\n")
            for pool in range(count):
                tag, since = bench.random.choice(versions), today() - timedelta(bench.random.randrange(365))
                file.writelines(f"{pool}-{n},runc,{tag},{since},team-{pool % OWNERS},pool-{pool}\n" for n in range(10))
        home = bench.copy_of("base", f"pools-{count}")
        cost_of(bench.pinlag(home, "import", "inventory", path))
        with _on_day(1):
            costs.append(cost_of(bench.pinlag(home, "sync", "--offline")))
    few, many = costs
    detail = f"CPU: {many.cpu_seconds:.1f} s against {few.cpu_seconds:.1f} s"
    report("sync of 1,500 pools / 150", many.cpu_seconds / few.cpu_seconds, 2, "x", detail)
    report("sync of 1,500 pools, memory", many.megabytes, 400, "MB")


def turnover(bench: Bench) -> None:
    """All hosts are new each day. Three days and the year's last are imported; those between are copied in SQL."""
    home, imports, statuses = bench.copy_of("base", "turnover"), {}, {}
    for day in (0, 1, 2, 364):
        with _on_day(day):
            if day == 364:
                _copy_days(bench, home)
            file = _fleet(bench, 10_000, f"day-{day}", today())
            os.utime(file, (utc_now().timestamp(),) * 2)
            imports[day] = cost_of(bench.pinlag(home, "import", "inventory", file, "--replace"))
            if day in (0, 364):
                statuses[day] = _status(bench, home)
    for name, costs in (("import", imports), ("status", statuses)):
        first, last = costs[0].cpu_seconds, costs[364].cpu_seconds
        report(f"{name} after a year / day one", last / first, 1.5, "x", f"CPU: {last:.2f} s against {first:.2f} s")
    report("import after a year, memory", imports[364].megabytes, 500, "MB")


@contextmanager
def _on_day(day: int) -> Iterator[None]:
    os.environ[SHIFT_VARIABLE] = str(day * 86_400)
    try:
        yield
    finally:
        del os.environ[SHIFT_VARIABLE]


def _copy_days(bench: Bench, home: str) -> None:
    """Repeats the hosts of day 1, which came and went, on each of the days 2 to 362, and puts those of day 2 last."""
    times = (
        "changed_at",
        "listed_at",
        "observed_at",
        "starts_on",
        "ends_on",
        "ended_at",
        "awaited_until",
        "followed_on",
    )
    moved = ", ".join(f"{column} + to_days(later) as {column}" for column in times)
    copies = f"select * exclude (later) replace (name || '-' || later as name, {moved}) from "
    with writing(bench.folder / home, publish=False) as database:
        database.execute("create temp table latest as from raw.stays where name like 'day-2-%'")
        database.execute("create temp table passing as from raw.stays where name like 'day-1-%'")
        database.execute("delete from raw.stays where name like 'day-2-%'")
        for later in range(1, 362):
            database.execute(f"insert into raw.stays by name {copies} passing, (select {later} as later)")
        database.execute(f"insert into raw.stays by name {copies} latest, (select 361 as later)")
