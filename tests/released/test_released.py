"""Programs written against the first release keep working, and what it stored opens whole."""

import hashlib
import json
import lzma
import tarfile
from collections import Counter
from contextlib import closing
from types import SimpleNamespace

import duckdb
import pytest

from tests.released import observe
from tests.released.observe import FACTS, HERE
from tests.support.home import Home
from tests.support.receivers import PAGERDUTY, point_apprise_at
from tests.support.services import Services

INTERFACE = json.loads((HERE / "interface.json").read_text())
STORED = json.loads((HERE / "stored.json").read_text())
SETTINGS = (HERE / "settings.toml").read_text()


def old_home(folder):
    home = Home(folder, SETTINGS)
    with tarfile.open(HERE / "home.tar.xz") as archive:
        archive.extractall(home.path, filter="data")
    return home


@pytest.fixture(scope="module")
def receiver():
    with closing(Services()) as services, pytest.MonkeyPatch.context() as patch:
        patch.setenv("SERVICES", services.address)
        patch.setenv("HOOK", f"{services.address}/hook")
        yield services


def sync(home, receiver):
    """The alerts that a sync delivers."""
    before = len(receiver.alerts())
    home.run("sync", "--offline")
    return receiver.alerts()[before:]


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory, receiver):
    """The old home after its first write, and what that delivered."""
    home = old_home(tmp_path_factory.mktemp("upgraded"))
    return SimpleNamespace(home=home, delivered=sync(home, receiver))


def assert_none_lost(section, found):
    lost = {
        name: sorted(set(items) - set(found[name])) if name in found else "all of it"
        for name, items in INTERFACE[section].items()
    }
    assert {name: items for name, items in lost.items() if items} == {}


@pytest.mark.parametrize("section", ["commands", "json_fields", "views", "gauges"])
def test_nothing_is_lost_of_the(section, upgraded):
    assert_none_lost(section, getattr(observe, section)(upgraded.home))


def test_no_name_in_dagster_is_lost(tmp_path):
    assert_none_lost("dagster_names", observe.dagster_names(Home(tmp_path)))


def test_no_field_of_the_webhook_is_lost(world):
    assert_none_lost("webhook_fields", observe.webhook_fields(world))


def test_every_setting_is_still_accepted(tmp_path):
    home = Home(tmp_path, (HERE / "every_setting.toml").read_text())
    assert {"vmm", "runc", "libkrun"} <= {row["engine"] for row in home.rows("pins", "--product", "runner")}


def test_the_released_migration_is_unchanged():
    (migration,) = (HERE.parents[1] / "warehouse").rglob("001_initial.sql")
    assert hashlib.sha256(migration.read_bytes()).hexdigest() == STORED["migration"]


def test_the_old_home_is_read_before_any_write_and_left_as_it_was(tmp_path, receiver):
    home = old_home(tmp_path)
    before = {file: file.read_bytes() for file in home.path.rglob("*.duckdb")}
    for command in ("pins --history --engine vmm", "exposures --all --product runner"):
        assert observe.facts(home, command) == STORED["facts"][command]
    assert observe.picked_fields(home.rows("alerts"), "key incident kind state") == STORED["alerts"]
    assert all(file.read_bytes() == content for file, content in before.items())


def test_history_and_measurements_are_whole_after_a_write(upgraded):
    home = upgraded.home
    assert {command: observe.facts(home, command) for command in FACTS} == STORED["facts"]
    assert observe.measurements(home) == STORED["measurements"]
    pins = observe.picked_fields(home.rows("pins", "--history", "--engine", "runc"), "pinned commit")
    assert [pin for pin in STORED["shipped_pins"] if pin not in pins] == []
    # Only the distro's record for this host's release says that its build has the fix.
    assert {row["vuln"] for row in home.rows("exposures", "--product", "deb")}.isdisjoint(["CVE-2090-1001"])


def test_waiting_alerts_are_delivered_first_in_order_and_as_they_were_raised(upgraded):
    waiting = STORED["waiting"]
    for recorded, alert in zip(waiting, upgraded.delivered[: len(waiting)], strict=True):
        assert recorded.items() <= alert.items()


def test_open_incidents_are_not_alerted_again(upgraded):
    """With time, an incident may reach a later stage and a pin may freeze. Nothing else about vmm is news."""
    for alert in upgraded.delivered[len(STORED["waiting"]) :]:
        assert alert["kind"] not in ("summary", STORED["incidents"].get(alert["incident"]))
        if alert.get("engine") == "vmm" and alert["kind"] != "frozen":
            assert alert["incident"] in STORED["incidents"]
            assert alert["kind"] != "resolved" or alert["was"] == "review"


def test_open_incidents_resolve_under_their_old_keys_and_no_alert_is_sent_twice(tmp_path, receiver):
    home = old_home(tmp_path)
    fleet = home.write("fleet.csv", "name,engine,version\nweb-1,vmm,1.0.1\n")
    home.config.write_text(
        SETTINGS.replace("[products.runner]\n", "[products.runner]\nalert = false\n")
        + '[[override]]\nvuln = "CVE-2090-1002"\nreason = "Another tool"\nengine = "none"\n'
    )
    home.run("import", "inventory", fleet, "--replace")
    delivered = sync(home, receiver)
    resolved = {alert["incident"] for alert in delivered[len(STORED["waiting"]) :] if alert["kind"] == "resolved"}
    assert {incident for incident in STORED["incidents"] if ":runc:" not in incident} <= resolved
    sent = Counter(alert["key"] for alert in delivered + sync(home, receiver))
    assert all(sent[row["key"]] == (row["state"] == "pending") for row in STORED["alerts"])


def digest(text, length):
    return hashlib.sha256(text.encode()).hexdigest()[:length]


def test_old_pages_are_not_repeated_and_resolve_under_their_keys_when_the_flaw_is_gone(tmp_path, receiver, monkeypatch):
    home = old_home(tmp_path)
    home.config.write_text(SETTINGS.replace("[alerts]\n", f'[alerts]\napprise = ["{PAGERDUTY}"]\n'))
    point_apprise_at(receiver, monkeypatch)
    # As if the release had had this pager too, and had not yet reached it about the frozen pin.
    with duckdb.connect(home.path / "store/warehouse.duckdb") as store:
        pager = [f"pagerduty-{digest(PAGERDUTY, 8)}"]
        store.execute("insert into raw.channels values (?)", pager)
        store.execute(
            "insert into raw.deliveries by name select position, ? as channel from raw.alerts where kind = 'frozen'",
            pager,
        )
    old = {f"pinlag-{digest(incident, 24)}": incident for incident in STORED["incidents"] if ":inventory/" in incident}

    def after(*hosts):
        """Which old incidents the pager hears of, and which end at the webhook."""
        seen = len(receiver.received("pagerduty"))
        fleet = "name,version,owner,engine\n" + "".join(f"{host},vmm\n" for host in hosts)
        home.run("import", "inventory", home.write("fleet.csv", fleet))
        alerts = [alert for alert in sync(home, receiver) if alert["key"] not in str(STORED["waiting"])]
        assert [alert for alert in alerts if "hosts/" in alert["incident"] and alert["kind"] != "frozen"] == []
        events = [each for each in receiver.received("pagerduty")[seen:] if each["dedup_key"] in old]
        ended = {alert["incident"] for alert in alerts if alert["kind"] == "resolved"} & set(old.values())
        assert ended == {old[each["dedup_key"]] for each in events if each["event_action"] == "resolve"}
        return [old[each["dedup_key"]] for each in events if each["event_action"] == "trigger"], ended

    assert after("web-2,0.9.0,edge") == (["frozen:inventory/fleet/0.9.0:vmm"], set())
    on_the_moved_host = {incident for incident in old.values() if "/1.0.0:" in incident}
    assert after("web-2,1.0.1,edge") == ([], on_the_moved_host)
    assert after("old,1.0.1,lab", "odd,1.0.1,lab", "deb,1.0.1,base") == ([], set(old.values()) - on_the_moved_host)


def test_the_old_snapshot_imports(tmp_path, receiver):
    home = Home(tmp_path, SETTINGS)
    snapshot = home.write("snapshot.jsonl", lzma.decompress((HERE / "snapshot.jsonl.xz").read_bytes()).decode())
    home.run("import", "snapshot", snapshot)
    for command in ("vulns --engine vmm", "exposures --all --product runner", "leads --engine vmm"):
        assert observe.facts(home, command) == STORED["facts"][command]
