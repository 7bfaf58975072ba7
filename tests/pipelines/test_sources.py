"""The registry of sources, and the runner's locking."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import date, timedelta

import pytest

from connectors.advisories.records import parse_stored
from models.advisories.record import Advisory
from models.advisories.signals import Exploited
from models.errors import InputError
from models.sources import Batch, Facts
from pipelines.clock import utc_now
from pipelines.home import refresh
from pipelines.home.paths import Workspace
from pipelines.home.settings import load_settings
from pipelines.home.snapshot import store_snapshot
from pipelines.sources.records import collect
from pipelines.sources.registry import KINDS, in_rounds
from pipelines.sources.signals import KEV
from warehouse.load import raw
from warehouse.published import read_only
from warehouse.store import writing


def test_each_kind_has_its_own_names_a_table_and_an_address():
    assert len({kind.name for kind in KINDS}) == len({kind.asset for kind in KINDS}) == len(KINDS)
    assert {kind.table for kind in KINDS} <= {"records", "stays", *Facts.model_fields}
    assert {kind.endpoint.key for kind in KINDS if kind.endpoint} == set(load_settings(None).sources.addresses)
    assert all(kind.is_essential for kind in KINDS if kind.has_advisories)


def test_a_kind_is_fetched_after_those_whose_tables_it_reads():
    round_of = {kind.name: number for number, kinds in enumerate(in_rounds(KINDS)) for kind in kinds}
    assert round_of["nvd"] == round_of["tags"] == round_of["pins"] < round_of["discovery"] == round_of["cve"]
    assert round_of["cve"] < round_of["epss"]
    assert round_of["discovery"] < round_of["ancestry"]


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ('nvdd = "https://example.org"', "sources.nvdd: unknown key"),
        ("stale_after = 3", "sources.stale_after: unknown key"),
        ('nvd = "example.org"', "sources.nvd: must start with http"),
    ],
)
def test_a_mistake_under_sources_is_named(tmp_path, line, problem):
    (config := tmp_path / "pinlag.toml").write_text(f"[sources]\n{line}")
    with pytest.raises(InputError, match=problem):
        load_settings(config)


def test_records_in_a_shape_of_their_own_are_stored_in_the_common_one():
    def parse(record):
        return Advisory(id=record["key"], database="osv", url="https://example.org", is_withdrawn="gone" in record)

    first = collect([{"key": "ACME-1"}, {"key": "ACME-2"}, {"no": "key"}], Batch(), lambda _: [], parse=parse)
    assert [(each.record, each.reason) for each in first.set_aside] == [("record 3", "it lacks the field 'key'")]
    second = collect([{"key": "ACME-1"}], first, lambda key: [{"key": key, "gone": True}], parse=parse)
    assert {each.id: parse_stored(each).is_withdrawn for each in second.records} == {"ACME-1": False, "ACME-2": True}


@contextmanager
def waiting_for_kev(world):
    """A fetch of KEV, whose answer comes only when the block ends. Gives a function that starts another."""
    asked, may_answer = threading.Event(), threading.Event()
    world.services.faults["kev"] = lambda _: asked.set() or (may_answer.wait(120) and None)
    arguments = (Workspace(world.path, world.config), load_settings(world.config), [KEV], lambda _: None)
    with ThreadPoolExecutor() as pool:
        fetches = [pool.submit(refresh.fetch, *arguments)]
        try:
            assert asked.wait(60)
            yield lambda: fetches.append(pool.submit(refresh.fetch, *arguments))
            assert not fetches[0].done()
        finally:
            may_answer.set()
    for fetch in fetches:
        fetch.result()


def exploited(world):
    with writing(world.path, publish=False) as database:
        return [each.vuln for each in raw.held_batches(database)["kev"].known_exploited]


def test_an_import_goes_through_while_a_sync_waits_for_a_slow_service(world):
    with waiting_for_kev(world):
        assert "Waiting" not in world.inventory("name,engine,version\nnode-1,vmm,1.0.0\n").err
        assert "node-1" in [row["product"] for row in world.rows("pins")]
    assert exploited(world) == ["CVE-2001-0001"]


@pytest.mark.parametrize(("minutes", "kept"), [(1, "CVE-2002-0002"), (-1, "CVE-2001-0001")])
def test_of_an_answer_and_a_snapshot_imported_during_its_fetch_the_newer_one_stays(world, minutes, kept):
    entry = Exploited("CVE-2002-0002", date(2022, 1, 1))
    with waiting_for_kev(world), writing(world.path, publish=False) as database:
        batch = Batch(known_exploited=[entry], data_through=utc_now() + timedelta(minutes=minutes))
        assert store_snapshot(database, {"kev": batch}) == ["kev"]
    assert exploited(world) == [kept]


def test_two_syncs_take_turns(world, monkeypatch):
    is_waiting = threading.Event()
    monkeypatch.setattr(refresh, "say_waiting", is_waiting.set)
    with waiting_for_kev(world) as start_another:
        start_another()
        assert is_waiting.wait(60)
        assert len(world.services.requests) == 1
    assert len(world.services.requests) == 2


def test_a_release_that_drops_off_github_s_list_keeps_its_date(world):
    world.services.releases = [
        {"tag_name": tag, "published_at": "2026-01-01T00:00:00Z"} for tag in ("v1.0.1", "v1.0.0")
    ]
    world.sync()
    world.services.releases.pop()
    world.sync()
    with read_only(world.path / "warehouse.duckdb") as database:
        assert database.column("select tag from raw.release_dates order by tag") == ["v1.0.0", "v1.0.1"]
