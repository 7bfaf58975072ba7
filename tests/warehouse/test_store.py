"""The warehouse under faults, with real processes."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import duckdb
import pytest

from connectors import limits
from connectors.snapshot import FORMAT
from tests.support.kills import run_killed
from tests.support.records import GHSA, OTHER_GHSA, repository_advisory
from warehouse import published, store

FLEET = "name,engine,version\n" + "".join(f"host-{n},vmm,1.0.0\n" for n in range(300))


@contextmanager
def held_open(path, read_only):
    program = f"import duckdb, sys; c = duckdb.connect(sys.argv[1], read_only={read_only}); print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", program, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as analyst:
        analyst.stdout.readline()
        yield
        analyst.kill()


@contextmanager
def stalled(services, service):
    """Yields an event that is set once a request is waiting."""
    arrived, release = threading.Event(), threading.Event()

    def stall(_):
        arrived.set()
        release.wait(60)

    services.faults[service] = stall
    try:
        yield arrived
    finally:
        release.set()
        del services.faults[service]


def test_a_sync_killed_at_any_step_loses_no_row_and_no_alert(world):
    step = 1
    assert run_killed(world, 1, "sync")
    assert run_killed(world, 3, "sync")
    world.sync()
    while True:
        world.services.repository.append(repository_advisory(f"GHSA-{step:04}"))
        was_killed = run_killed(world, step, "sync")
        assert world.rows("pins")
        world.sync()
        expected = sorted(record["ghsa_id"] for record in world.services.repository)
        assert sorted(row["vuln"] for row in world.rows("exposures")) == expected
        assert sorted(vuln for _, vuln in {(a["key"], a["vuln"]) for a in world.services.alerts()[1:]}) == expected
        if not was_killed:
            break
        step += 17
    assert step > 50


def test_an_import_killed_at_any_step_is_whole_or_absent(quiet):
    file, step = quiet.write("fleet.csv", FLEET), 0
    while run_killed(quiet, step := step + 3, "import", "inventory", file):
        assert len(quiet.rows("pins")) in (1, 301)
    assert len(quiet.rows("pins", "--history")) == 301
    assert step > 20


def test_a_delivery_killed_in_flight_is_made_again_with_the_same_key(world):
    with stalled(world.services, "hook") as arrived:
        process = world.start("sync")
        assert arrived.wait(60)
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    world.sync()
    world.sync()
    keys = [request.body["key"] for request in world.services.requests if request.service == "hook"]
    assert keys == [keys[0]] * 2


def test_a_receiver_that_stalls_holds_up_no_import(world, monkeypatch):
    # On a busy machine, the import would outlast the usual time-out.
    monkeypatch.setattr("pipelines.alerting.receivers._RECEIVER_SECONDS", 90)
    with ThreadPoolExecutor() as pool, stalled(world.services, "hook") as arrived:
        sync = pool.submit(world.sync)
        assert arrived.wait(60)
        assert "Waiting" not in world.run_apart("import", "inventory", world.write("fleet.csv", FLEET)).err
    assert sync.result().status == 0
    assert len(world.rows("pins")) == 301


def test_two_syncs_at_once_alert_once_and_reading_goes_on(world):
    world.services.repository = [repository_advisory()]
    world.sync()
    world.services.repository.append(repository_advisory(OTHER_GHSA))
    with stalled(world.services, "nvd") as arrived:
        first = world.start("sync")
        assert arrived.wait(60)
        second = world.start("sync", stderr=subprocess.PIPE)
        assert b"Waiting for another pinlag" in second.stderr.readline()
        assert world.row("exposures")["vuln"] == GHSA
    second.communicate()
    assert (first.wait(), second.returncode) == (0, 0)
    assert [alert["kind"] for alert in world.services.alerts()] == ["summary", "exposure"]


@pytest.mark.parametrize("read_only", [True, False])
def test_an_analyst_who_holds_the_file_open_blocks_nobody(quiet, read_only):
    quiet.services.repository = [repository_advisory()]
    with held_open(quiet.path / "warehouse.duckdb", read_only):
        assert quiet.rows("exposures") == []
        quiet.sync()
        assert quiet.row("exposures")["vuln"] == GHSA


def test_the_private_store_held_open_is_a_clear_error(quiet):
    with held_open(quiet.path / "store/warehouse.duckdb", True):
        assert "Close any program that has it open" in quiet.sync(status=2).err


def test_a_full_disk_is_a_clear_error_and_loses_nothing(world):
    def no_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    world.services.repository = [repository_advisory()]
    world.sync()
    world.services.repository.append(repository_advisory(OTHER_GHSA))
    for arguments in (["sync"], ["import", "inventory", world.write("fleet.csv", FLEET)]):
        assert "File too large" in world.run_apart(*arguments, status=3, preexec_fn=no_room).err
        assert world.row("exposures")["vuln"] == GHSA
    assert [alert["vuln"] for alert in world.news() if alert["kind"] == "exposure"] == [OTHER_GHSA]


def test_a_newer_warehouse_is_refused_and_left_untouched(home):
    files = [home.path / "warehouse.duckdb", home.path / "store/warehouse.duckdb"]
    for file in files:
        with duckdb.connect(file) as connection:
            connection.execute("insert into raw.schema_version values (99)")
    before = [file.read_bytes() for file in files]
    for command in (["status"], ["sync", "--offline"]):
        assert "a newer pinlag wrote this warehouse (schema 99" in home.run_apart(*command, status=2).err
    assert [file.read_bytes() for file in files] == before


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (
            lambda text: text.replace(f'"pinlag_snapshot": {FORMAT}', f'"pinlag_snapshot": {FORMAT + 1}'),
            "a newer pinlag wrote this snapshot",
        ),
        (lambda text: text[: len(text) // 2], "cut off or edited"),
        (lambda text: text.replace('"committed_at": "2', '"committed_at": "x', 1), "tags[0].committed_at"),
        (lambda text: "{}", "not a pinlag snapshot"),
    ],
)
def test_a_snapshot_that_cannot_be_used_changes_nothing(home, edit, message):
    file = home.write("snapshot.jsonl", edit(home.run("export", "snapshot").out))
    before = (home.path / "warehouse.duckdb").read_bytes()
    assert message in home.run("import", "snapshot", file, status=2).err
    assert (home.path / "warehouse.duckdb").read_bytes() == before


def test_a_migration_is_applied_once_and_keeps_what_was_stored(world, tmp_path, monkeypatch):
    world.inventory(FLEET)
    scripts = [
        *published.migrations(),
        world.write("002.sql", "alter table raw.inventory_hosts add column rack varchar"),
    ]
    for module in (published, store):
        monkeypatch.setattr(module, "migrations", lambda: scripts)
    world.sync()
    world.sync()
    assert len(world.rows("pins")) == 301


def test_the_published_file_alone_is_a_whole_backup(world):
    world.services.repository = [repository_advisory()]
    world.inventory(FLEET)
    world.sync()
    shutil.rmtree(world.path / "store")
    shutil.rmtree(world.path / "cache")
    assert world.news() == []
    assert len(world.rows("exposures")) == 301


def test_an_analyst_s_time_zone_moves_no_date(shipped):
    def exposures(zone):
        connection.execute(f"set timezone = '{zone}'")
        return connection.sql("select product, vuln, days_exposed, due from exposures").fetchall()

    with duckdb.connect(shipped.path / "warehouse.duckdb", read_only=True) as connection:
        connection.begin()  # now() stands still within a transaction
        assert exposures("Pacific/Kiritimati") == exposures("Pacific/Pago_Pago") != []


@pytest.mark.parametrize("kind", ["advisories", "inventory", "sbom", "surface", "snapshot"])
def test_files_past_the_limits_are_refused_under_a_cap_on_memory_and_time(home, kind):
    def capped():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    huge, deep = home.write("huge.json", ""), home.write("deep.json", "[" * 3_000_000)
    os.truncate(huge, limits.STREAMED_FILE_BYTES + 1)
    assert "huge.json: larger than the limit" in home.run_apart("import", kind, huge, status=2, preexec_fn=capped).err
    assert "deep.json" in home.run_apart("import", kind, deep, status=2, preexec_fn=capped).err
