"""Looks at pinlag from outside. The recording and the tests share this, so that both look in the same way."""

import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import duckdb
import pytest
from apprise.plugins import pagerduty

from tests.support.records import CVE, GHSA, day, nvd_record, repository_advisory

HERE = Path(__file__).parent
AS_OF = "2026-12-03"
LISTS = [
    *("status", "exposures", "exposures --all", "pins", "pins --history", "vulns", "cadence", "posture", "reviews"),
    *("leads", "alerts", f"explain {CVE}", "explain runner", "check vmm 1.0.0", "audit --engine vmm"),
]
LATER_LISTS = ["actions", "changes", "compliance", "carriers", "adoption", "adoption --summary", "check distro v2.0.0"]
SURFACE = """product,date,source,engine_version,syscalls_light,leaks,seccomp
runner,2026-10-01,first probe,1.0.0,40,3,off
runner,2026-11-20,second probe,1.0.0,35,,applied
web-2,2026-11-21,second probe,,50,1,stackable
"""
# Facts only: no wording, and no verdict on a shipped engine, which a later snapshot may change.
_PIN = "product engine pinned version changed_at commit inventory"
FACTS = {
    "pins --engine vmm": f"{_PIN} owner observed_at pin_age_days releases_behind days_behind",
    "pins --history --engine vmm": _PIN,
    "exposures --all --product runner": "product vuln class verdict open days_exposed sla due upgrade_to owner",
    "exposures --all --product web-1": "product vuln class verdict open days_exposed sla due upgrade_to owner",
    "vulns --engine vmm": "vuln aliases class severity disclosed fixed_in days_to_patch known_exploited epss",
    "leads --engine vmm": "published engine link",
}


def point_channels_at(services, patch):
    """Fills in the addresses that the recorded settings leave open."""
    patch.setenv("SERVICES", services.address)
    patch.setenv("HOOK", f"{services.address}/hook")
    patch.setenv("TEAM_HOOK", f"{services.address}/team")
    patch.setenv("PAGER_URL", f"pagerduty://{'0' * 32}@key")
    patch.setitem(pagerduty.PAGERDUTY_API_LOOKUP, pagerduty.PagerDutyRegion.US, f"{services.address}/pagerduty")


def picked_fields(rows, fields):
    return sorted(({field: row[field] for field in fields.split()} for row in rows), key=repr)


def facts(home, command, fields):
    as_of = [] if "--as-of" in command else ["--as-of", AS_OF]
    return picked_fields(home.rows(*command.split(), *as_of), fields)


def query(home, sql):
    with duckdb.connect(home.path / "warehouse.duckdb", read_only=True) as connection:
        return connection.execute(sql).fetchall()


def measurements(home):
    columns = "product, axis, value, measured_on::varchar, source, measured_version"
    sql = f"select {columns} from measurements_as_of(date '{AS_OF}') where engine = 'vmm' order by all"
    return [list(row) for row in query(home, sql)]


def commands(home, *path):
    """Each command's flags, and the choices of those that have some, as `--help` lists them."""
    options, _, listed = home.run(*path, "--help").out.partition("\nOptions:\n")[2].partition("\nCommands:\n")
    flags = []
    for declaration in re.findall(r"^  (-\S+(?: \S+)*)", options, re.MULTILINE):
        names = re.findall(r"(?<!\S)--?[a-z][a-z-]*", declaration)
        choices = re.search(r"[\[<](\w+(?:\|\w+)+)[\]>]", declaration)
        flags += names + [f"{names[0]}={choice}" for choice in (choices[1].split("|") if choices else ())]
    found = {" ".join(("pinlag", *path)): sorted(flags)}
    for name in re.findall(r"^  ([a-z][\w-]*)", listed, re.MULTILINE):
        found |= commands(home, *path, name)
    return found


def _shared_fields(named_rows):
    """For each name, the fields that all of its rows have."""
    fields = defaultdict(list)
    for name, row in named_rows:
        fields[name].append(set(row))
    return {name: sorted(set.intersection(*each)) for name, each in fields.items()}


def json_fields(home, listing=(*LISTS, *LATER_LISTS)):
    program = home.write("programs/vmm", "#!/bin/sh\necho 'vmm version 1.0.0'\n")
    program.chmod(0o755)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(program.parent))
        lists = {command: home.rows(*command.split(), "--as-of", AS_OF, status=None) for command in listing}
    lists["classify"] = home.rows("classify", home.write("record.json", repository_advisory()))
    assert all(lists.values()), [command for command, rows in lists.items() if not rows]
    statuses = [(f"status, kind {row['kind']}", row) for row in lists.pop("status")]
    return _shared_fields(statuses + [(command, row) for command, rows in lists.items() for row in rows])


def views(home):
    public = "select view_name from duckdb_views() where schema_name = 'main' and not internal order by all"
    names = [name for (name,) in query(home, public)]
    macros = {name for (name,) in query(home, "select function_name from duckdb_functions() where not internal")}
    relations = names + [f"{name}_as_of(date '{AS_OF}')" for name in names if f"{name}_as_of" in macros]
    windowed = [name for name in names if name in ("vulns", "cadence", "adoption", "changes", "compliance")]
    relations += [f"{name}_as_of(date '{AS_OF}', since := date '2020-01-01')" for name in windowed]
    return {each: [f"{row[0]} {row[1]}" for row in query(home, f"describe from {each}")] for each in relations}


def gauges(home):
    text = home.run("export", "prometheus", "--as-of", AS_OF).out
    samples = re.findall(r"^(pinlag_\w+)(.*)", text, re.MULTILINE)
    return _shared_fields((name, re.findall(r'(\w+)="', labels)) for name, labels in samples)


def dagster_names(home):
    """The assets of a code location follow its settings, so this needs a process of its own."""
    script = """
import json
from pipelines.definitions import defs
repository = defs.get_repository_def()
graph = repository.asset_graph
print(json.dumps({
    "assets": sorted(key.to_user_string() for key in graph.get_all_asset_keys()),
    "checks": sorted(key.to_user_string() for key in graph.asset_check_keys),
    "jobs": sorted(job.name for job in repository.get_all_jobs() if not job.name.startswith("__")),
    "schedules": sorted(each.name for each in repository.schedule_defs),
    "sensors": sorted(each.name for each in repository.sensor_defs),
}))
"""
    environment = os.environ | {"PINLAG_HOME": str(home.path), "PINLAG_CONFIG": str(home.config), "PINLAG_OFFLINE": "1"}
    return json.loads(subprocess.check_output([sys.executable, "-c", script], env=environment, timeout=120))


def webhook_fields(world):
    """Raises every kind of alert that can be caused from outside, which is all but `run_failed`."""
    services = world.services
    world.engine.release("v0.9.0", days_ago=800)
    world.inventory("name,engine,version\nodd,vmm,nightly\n")
    world.sync()
    ages = {GHSA: 50, "GHSA-2222-2222-2222": 5, "GHSA-3333-3333-3333": 1}
    services.repository = [repository_advisory(id, days_ago=age) for id, age in ages.items()]
    services.nvd = [nvd_record(product="n/a", text="Some tool that calls vmm has an overflow.")]
    world.inventory(f"name,engine,version,since\nodd,vmm,latest,\nold,vmm,0.9.0,{day(700)}\n")
    pin = "{ engine = 'vmm', paths = ['go.mod'], package = 'example.org/vmm' }"
    world.configure(f"[products.unread]\nrepo = '{world.product.url}'\npins = [{pin}]")
    world.sync(status=3)
    world.run("alerts", "--test")
    messages = [("message", message) for message in services.received()]
    return _shared_fields(messages + [(alert["kind"], alert) for alert in services.alerts()])
