"""The asset graph, held against what each asset really reads."""

import re
import shutil
from collections import defaultdict
from datetime import date
from unittest.mock import Mock

import dagster as dg
import pytest

from models.advisories.signals import Exploited, Forecast
from models.sources import Batch
from models.versions.history import ReleaseDate
from pipelines.clock import utc_now
from pipelines.defs.assets.sources import filling
from pipelines.defs.build import build_definitions
from pipelines.defs.resources import Runtime
from pipelines.home.paths import Workspace
from pipelines.home.refresh import updating
from pipelines.home.settings import load_settings
from pipelines.sources.registry import KINDS
from warehouse.database import SQL_FOLDER, Database
from warehouse.load import raw
from warehouse.published import read_only

# The assets that each table of the schema `core` belongs to. The other tables hold only settings.
OWNERS = {
    **{table: ["flaws"] for table in ("flaws", "flaw_records", "reviews", "engines", "sla_limits", "accepted")},
    **{table: ["releases"] for table in ("releases", "release_verdicts", "fixes")},
    **{
        table: ["pin_spans"]
        for table in ("pins", "pin_spans", "tracks", "members", "memberships", "cohorts", "present_cohorts")
    },
    "pinned_builds": ["pin_spans"],
    **{table: ["verdicts"] for table in ("builds", "verdicts", "upgrades", "stretches")},
    **{table: filling(table) for table in ("leads", "measurements")},
    **{table: [] for table in ("build", "products", "terms", "thresholds")},
    **{table: ["carrier_releases"] for table in ("carriers", "carrier_releases", "cargoes")},
    "sources": ["source_ages"],
}


def names(keys):
    return {key.path[0] for key in keys}


def definitions(home):
    return build_definitions(Runtime.of(Workspace(home.path, home.config), offline=True))


def core_tables_in(sql):
    """Follows macros and views down to the tables."""
    scripts = "\n".join(script.read_text() for script in (SQL_FOLDER / "metrics").glob("*.sql"))
    bodies = dict(re.findall(r"create or replace macro (\w+)(.*?);$", scripts, re.DOTALL | re.MULTILINE))
    tables, followed, waiting = set(), set(), [sql]
    while waiting:
        text = waiting.pop()
        tables |= set(re.findall(r"\bcore\.(\w+)", text))
        called = set(re.findall(r"(\w+)\(", text)) & bodies.keys() - followed
        followed |= called
        waiting += [bodies[name] for name in called]
    return tables


def test_each_metric_depends_on_just_the_assets_whose_tables_it_queries(shipped, monkeypatch):
    defs, execute, queries = definitions(shipped), Database.execute, []
    monkeypatch.setattr(Database, "execute", lambda self, sql, *args: queries.append(sql) or execute(self, sql, *args))
    graph, runtime = defs.resolve_asset_graph(), defs.resources["runtime"]
    declared, read = {}, {}
    for key in graph.asset_keys_for_group("metrics"):
        queries.clear()
        list(graph.get(key).assets_def.op.compute_fn.decorated_fn(Mock(), runtime))
        declared[key.path[0]] = names(graph.get(key).parent_keys)
        read[key.path[0]] = {owner for table in core_tables_in(" ".join(queries)) for owner in OWNERS[table]}
    # It reads every source's state from the published copy, so it also has to wait for the rebuild.
    assert read["source_ages"] == {"source_ages"}
    read["source_ages"] = {kind.asset for kind in KINDS} | {"verdicts"}
    assert declared == read


def core_contents(workspace):
    with read_only(workspace.published) as database:
        contents = defaultdict(list)
        for table in ("flaws", "releases", "pin_spans", "verdicts", "carrier_releases"):
            contents[table] = database.rows(f"from core.{table} order by all")
        return contents


@pytest.fixture(scope="module")
def stocked(shipped, tmp_path_factory):
    """The shipped data, and a row in each raw table that it leaves empty."""
    workspace = Workspace(shutil.copytree(shipped.path, tmp_path_factory.mktemp("stocked") / "home"))
    batches = {
        "kev": Batch(known_exploited=[Exploited("CVE-2024-21626", date(2024, 2, 1))]),
        "epss": Batch(forecasts=[Forecast("CVE-2024-21626", 0.5, 0.5, date(2024, 2, 1))]),
        "releases:runc": Batch(release_dates=[ReleaseDate("v1.1.12", utc_now())]),
    }
    with updating(workspace, load_settings(None)) as database:
        for source, batch in batches.items():
            raw.store_batch(database, source, batch, raw.held_batches(database)[source], utc_now())
        host = {"inventory": "fleet", "name": "node", "engine": "runc"}
        database.insert("raw.inventory_hosts", [host | {"observed_at": utc_now()}])
        database.insert("raw.inventory_changes", [host | {"position": 0, "version": "1.1.5", "recorded_at": utc_now()}])
    return workspace


@pytest.mark.parametrize("table", sorted({kind.table for kind in KINDS} | {"inventory_changes"}))
def test_emptying_a_raw_table_changes_only_core_assets_downstream_of_it(shipped, stocked, tmp_path, table):
    workspace = Workspace(shutil.copytree(stocked.home, tmp_path / "home"))
    with updating(workspace, load_settings(None)) as database:
        database.execute(f"delete from raw.{table}")
    before, after = core_contents(stocked), core_contents(workspace)
    changed = {asset for asset in before if before[asset] != after[asset]}
    graph = definitions(shipped).resolve_asset_graph()
    for asset in filling(table):
        children = names(graph.get(dg.AssetKey(asset)).child_keys) & before.keys()
        # Not through another source: emptying a table fetches nothing.
        reached = dg.AssetSelection.assets(*children).downstream().resolve(graph)
        assert changed <= names(reached)
        assert bool(changed) == bool(children)
