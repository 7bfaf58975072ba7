import json
import signal
import time

import dagster as dg
import pytest

from pipelines.defs.build import CodeLocation, build_definitions
from pipelines.defs.resources import Runtime
from pipelines.home.paths import Workspace
from pipelines.server import relay_warnings
from tests.support.records import ESCAPE, GHSA, nvd_record, repository_advisory
from tests.support.serving import serving
from warehouse.published import PUBLISHED_NAME, read_only


def definitions(home, offline=False):
    return build_definitions(Runtime.of(Workspace(home.path, home.config), offline))


def checks(result):
    return {f"{each.asset_key.path[0]}.{each.check_name}": each.passed for each in result.get_asset_check_evaluations()}


def test_everything_is_described_and_with_no_channel_nothing_counts_as_delivered(home):
    defs = definitions(home, offline=True)
    dg.Definitions.validate_loadable(defs)
    repository, graph = defs.get_repository_def(), defs.resolve_asset_graph()
    assert all(each.description for each in [*repository.sensor_defs, *repository.schedule_defs])
    result = defs.resolve_job_def("sync").execute_in_process()
    (delivered,) = (each for each in result.get_asset_check_evaluations() if each.check_name == "delivered")
    assert (delivered.passed, delivered.severity) == (False, dg.AssetCheckSeverity.WARN)
    assert "No channel is set" in delivered.description
    events = result.get_asset_materialization_events()
    assert {event.asset_key for event in events} == graph.get_all_asset_keys()
    for event in events:
        node = graph.get(event.asset_key)
        assert node.description
        assert event.materialization.metadata["dagster/column_schema"].schema.columns


def test_checks_turn_red_and_outside_text_stays_text(world):
    def run(job):
        return definitions(world).resolve_job_def(job).execute_in_process()

    assert all(checks(run("sync")).values())
    world.services.repository = [repository_advisory(days_ago=20)]
    world.services.nvd = [nvd_record(product="n/a", text="Some tool that calls vmm has an overflow.")]
    world.services.bulletins = [("![x](https://example.org/x.png) &lt;img src=x&gt;", f"vmm: {ESCAPE}")]
    world.services.faults["osv"] = lambda _: (503, {}, "")
    world.inventory("name,engine,version\na,vmm,1.0.0\n")
    result = run("sync_advisories")
    assert {name for name, passed in checks(result).items() if not passed} == {
        "exposures.sla_runner",
        "exposures.sla_of_inventories",
        "osv_records.answered",
        "distro_records.answered",
        "source_ages.all_fresh",
        "vulns.nothing_to_review",
    }
    (leads,) = result.asset_materializations_for_node("leads")
    assert r"\!\[x\]" in leads.metadata["leads"].value
    assert "<img" not in leads.metadata["leads"].value
    world.product.commit({"Dockerfile": None})
    assert checks(run("sync_git"))["pin_lag.no_pin_vanished"] is False


def logged(result, instance):
    return [entry.user_message for entry in instance.all_logs(result.run_id) if not entry.is_dagster_event]


def test_materializing_one_source_fetches_only_it_and_publishes_its_result(world):
    world.services.repository = [repository_advisory()]
    job = definitions(world).resolve_implicit_global_asset_job_def()
    assert job.execute_in_process(asset_selection=[dg.AssetKey("repository_advisories")]).success
    assert {request.service for request in world.services.requests} == {"github"}
    with read_only(world.path / PUBLISHED_NAME) as database:
        assert database.column("select vuln from vulns") == [GHSA]


def test_a_run_logs_what_it_does_without_secrets_and_rebuilds_once(world, monkeypatch):
    monkeypatch.setenv("KEV_KEY", "s3cret")
    world.config.write_text(world.config.read_text().replace('/kev"', '/kev?key=${KEV_KEY}"'))
    world.services.faults["kev"] = lambda _: (503, {}, "")
    instance = dg.DagsterInstance.ephemeral()
    lines = logged(definitions(world).resolve_job_def("sync").execute_in_process(instance=instance), instance)
    assert any(line.startswith("Stored") and "nvd:vmm" in line for line in lines)
    assert any(line.startswith("kev failed") and "503" in line for line in lines)
    assert sum(line.startswith("Rebuilt") for line in lines) == 1
    assert "s3cret" not in " ".join(lines)
    assert "keeps its last good data" not in world.run_apart("sync", status=3).said


def test_the_sla_job_fetches_nothing(world):
    world.sync()
    world.services.requests.clear()
    assert definitions(world).resolve_job_def("evaluate_sla").execute_in_process().success
    assert world.services.requests == []


def test_a_new_tag_in_a_release_feed_starts_one_sync(world):
    world.sync()
    defs = definitions(world)
    sensor, cursor = defs.resolve_sensor_def("new_release"), None
    runs = []
    for tags in (["v1.0.1"], ["v1.0.2", "v1.0.1"], ["v1.0.2", "v1.0.1"]):
        world.services.feed_tags = tags
        result = sensor(dg.build_sensor_context(cursor=cursor, resources=defs.resources))
        cursor = result.cursor or cursor
        runs.append(len(result.run_requests or []))
    assert runs == [0, 1, 0]


def test_a_failed_run_in_the_daemon_raises_an_alert(world, monkeypatch):
    world.sync()
    monkeypatch.setattr("pipelines.defs.assets.core.rebuild", lambda *_: 1 / 0)
    defs, instance = definitions(world), dg.DagsterInstance.ephemeral()
    result = defs.resolve_job_def("evaluate_sla").execute_in_process(instance=instance, raise_on_error=False)
    context = dg.build_run_status_sensor_context("failed", result.get_run_failure_event(), instance, result.dagster_run)
    defs.resolve_sensor_def("alert_on_failed_run")(context.for_run_failure(), runtime=defs.resources["runtime"])
    assert "Run failed: evaluate_sla" in world.services.alerts()[-1]["summary"]


def load_code_location(world):
    return CodeLocation(Runtime.of(Workspace(world.path, world.config))).build_defs()


@pytest.mark.filterwarnings("ignore:.*with_reconstruction_metadata")
@pytest.mark.parametrize(
    ("mistake", "named"),
    [
        ({"extra": "[sla"}, "pinlag.toml: not TOML"),
        ({"alerts": 'webhook = ["https://127.0.0.1/secret"]'}, "alerts.webhook: unknown key"),
        ({"alerts": 'webhooks = ["${HOKO}"]'}, "HOKO is not set"),
        ({"extra": '[schedules]\nsla = "hourly"'}, "schedules.sla: not a cron expression"),
    ],
)
def test_a_mistake_in_the_settings_is_alerted_through_the_last_good_ones_after_a_reload(quiet, mistake, named):
    load_code_location(quiet)
    quiet.configure(**mistake)
    defs, run = load_code_location(quiet), dg.DagsterRun("evaluate_sla")
    failure = dg.DagsterEvent(dg.DagsterEventType.RUN_FAILURE.value, run.job_name)
    context = dg.build_run_status_sensor_context("failed", failure, dg.DagsterInstance.ephemeral(), run)
    defs.resolve_sensor_def("alert_on_failed_run")(context.for_run_failure(), runtime=defs.resources["runtime"])
    alert = quiet.services.alerts()[-1]
    assert (alert["kind"], named in alert["summary"], "secret" in alert["summary"]) == ("run_failed", True, False)


@pytest.mark.parametrize("name", ["new_release", "catch_up"])
def test_a_sensor_skips_its_tick_while_the_settings_are_wrong_or_gone(world, name):
    defs = definitions(world)

    def skip_message():
        context = dg.build_sensor_context(resources=defs.resources)
        return defs.resolve_sensor_def(name).evaluate_tick(context).skip_message

    world.configure("[sla")
    assert "pinlag.toml: not TOML" in skip_message()
    world.config.unlink()
    assert "pinlag.toml" in skip_message()


def test_serve_relays_warnings_and_tracebacks_but_no_debug_records(capsys):
    def record(level, text):
        return f"2026-01-02 03:04:05 +0000 - dagster - {level} - sync - {text}\n"

    warning, crash = [record("WARNING", "kev failed"), "and why\n"], ["Traceback (most recent call last):\n", " here\n"]
    relay_warnings([record("DEBUG", "STEP_START"), "its second line\n", *warning, record("INFO", "Stored"), *crash])
    assert capsys.readouterr().err == "".join([*warning, *crash])


def wait_for_alerts(world, count):
    deadline = time.monotonic() + 240
    while len(world.services.alerts()) < count and time.monotonic() < deadline:
        time.sleep(0.5)


def test_a_typo_while_serving_is_alerted_and_the_copy_of_the_addresses_is_private_and_removed(quiet):
    def modes_of_files_with_the_address():
        files = (file for file in quiet.path.rglob("*.toml") if f"{quiet.services.address}/hook" in file.read_text())
        return [file.stat().st_mode & 0o777 for file in files]

    quiet.configure('[schedules]\nsla = "* * * * *"')
    with serving(quiet, "--offline", ended_by=signal.SIGTERM):
        quiet.configure("[sla")
        wait_for_alerts(quiet, 2)
        assert modes_of_files_with_the_address() == [0o600]
    assert modes_of_files_with_the_address() == []
    assert f"Run failed: evaluate_sla: {quiet.config}: not TOML" in quiet.services.alerts()[1]["summary"]


def test_with_the_daemon_an_advisory_alerts_and_a_pin_bump_resolves_with_no_command_typed(world):
    world.configure('[schedules]\nadvisories = "* * * * *"\ngit = "* * * * *"')
    with serving(world, ended_by=signal.SIGTERM):
        wait_for_alerts(world, 1)
        world.services.repository = [repository_advisory()]
        wait_for_alerts(world, 2)
        world.pin("v1.0.1")
        wait_for_alerts(world, 3)
    told = [(alert["kind"], alert.get("vuln")) for alert in world.services.alerts()]
    assert told == [("summary", None), ("exposure", GHSA), ("resolved", GHSA)], json.dumps(world.services.alerts())
