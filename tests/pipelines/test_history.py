"""Dagster's history in the home stays small, and keeps what people look at."""

import sqlite3
import threading
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import dagster as dg
import pytest

from pipelines import server
from pipelines.defs import history


@dg.asset(check_specs=[dg.AssetCheckSpec("fine", asset="page")])
def page(context):
    shown = {"open": int(context.run.tags["open"]), "table": dg.MetadataValue.md("row " * 100_000)}
    return dg.MaterializeResult(metadata=shown, check_results=[dg.AssetCheckResult(passed=True)])


@dg.asset
def rare():
    return dg.MaterializeResult()


@dg.asset_check(asset=rare)
def checked_apart():
    return dg.AssetCheckResult(passed=False)


@dg.asset
def broken():
    raise ValueError("why it failed")


@pytest.fixture
def instance(tmp_path, monkeypatch):
    monkeypatch.setattr(history, "LATEST_RUNS", 1)
    monkeypatch.setattr(history, "LATEST_FAILURES", 1)
    (tmp_path / "dagster.yaml").write_text("telemetry:\n  enabled: false\n")
    with dg.DagsterInstance.from_config(str(tmp_path)) as instance:
        yield instance


def run(instance, *assets, open=0, **options):
    return dg.materialize(assets, instance=instance, tags={"open": str(open)}, raise_on_error=False, **options).run_id


def run_on(day, instance, open):
    job = dg.Definitions([page], jobs=[dg.define_asset_job("sync")]).resolve_job_def("sync")
    run_id = job.execute_in_process(instance=instance, tags={"open": str(open)}).run_id
    with closing(sqlite3.connect(f"{instance.root_directory}/history/runs.db")) as runs, runs:
        runs.execute("update runs set create_timestamp = ? where run_id = ?", [f"2026-03-{day:02} 12:00:00", run_id])
    return run_id


def traces(folder):
    """The runs of which anything is left."""
    with closing(sqlite3.connect(folder / "history/runs/index.db")) as index:
        rows = index.execute("select run_id from event_logs union select run_id from asset_check_executions")
        files = [*folder.glob("history/runs/*-*-*"), *folder.glob("storage/*")]
        return {run_id for (run_id,) in rows} | {file.name[:36] for file in files}


def test_the_last_run_of_each_day_stays_for_the_plots_and_nothing_is_left_of_the_others(instance, tmp_path):
    runs = [run_on(day, instance, open) for open, day in enumerate([2, 2, 2, 2, 2, 3, 4, 4])]
    size = (index := tmp_path / "history/runs/index.db").stat().st_size
    history.thin_history(tmp_path)
    results = instance.fetch_materializations(page.key, limit=9, ascending=True).records
    assert [each.asset_materialization.metadata["open"].value for each in results] == [4, 5, 7]
    assert traces(tmp_path) == set(instance.get_run_ids()) == {runs[4], runs[5], runs[7]}
    assert index.stat().st_size < size / 2


def test_years_of_runs_leave_a_bounded_trend_with_no_gap():
    start, runs = datetime(2026, 1, 1, tzinfo=UTC), []
    for hour in range(2 * 365 * 24):
        job = "sync_git" if hour % 6 == 0 else "sync_advisories"
        runs.insert(0, history.Run(str(hour), job, start + timedelta(hours=hour), dg.DagsterRunStatus.SUCCESS))
        if hour % 24 == 5:
            kept = history.runs_to_keep(runs)
            runs = [run for run in runs if run.id in kept]
    ages = [(runs[0].created_at - run.created_at).days for run in runs]
    assert len(runs) < 150
    assert set(ages) >= set(range(30))
    assert ages[-1] > 350
    assert max(older - newer for newer, older in pairwise(ages)) == 7
    assert len({run.created_at.month for run in runs if run.job == "sync_git"}) == 12


def test_a_long_history_goes_in_parts(instance, tmp_path, monkeypatch):
    monkeypatch.setattr(history, "_MOST_AT_ONCE", 2)
    for _ in range(4):
        instance.add_run(dg.DagsterRun("sync", status=dg.DagsterRunStatus.CANCELED))
    for left in (2, 1):
        history.thin_history(tmp_path)
        assert instance.get_runs_count() == left


def test_latest_results_unfinished_runs_and_the_last_failure_stay(instance, tmp_path):
    kept = {run(instance, rare), run(instance, rare, checked_apart, selection=dg.AssetSelection.checks(checked_apart))}
    running = instance.add_run(dg.DagsterRun("sync", status=dg.DagsterRunStatus.STARTED))
    instance.report_engine_event("It has begun.", running)
    _, failure = run(instance, broken), run(instance, broken)
    instance.delete_run(run(instance, page))  # as the UI's "Delete" does
    kept |= {running.run_id, failure, run(instance, page)}
    history.thin_history(tmp_path)
    assert traces(tmp_path) == set(instance.get_run_ids()) == kept
    assert "why it failed" in str(instance.all_logs(failure))


def test_serve_thins_while_it_runs(instance, tmp_path, monkeypatch):
    _, last = run(instance, rare), run(instance, rare)
    stopping, waits = threading.Event(), iter([False, True])
    monkeypatch.setattr(stopping, "wait", lambda _: next(waits))
    server.keep_thinning(tmp_path, stopping)
    assert instance.get_run_ids() == [last]


def test_a_failure_to_thin_is_told_and_fails_nothing(instance, tmp_path, capsys):
    (tmp_path / "history.lock").mkdir()
    history.thin_history(tmp_path)
    assert "old runs could not be removed" in capsys.readouterr().err


def test_a_sync_from_the_command_line_thins_too_and_says_that_it_skipped_the_rebuild(quiet, monkeypatch):
    monkeypatch.setattr(history, "LATEST_RUNS", 1)
    folder = quiet.write("home/dagster/dagster.yaml", "telemetry:\n  enabled: false\n").parent
    with dg.DagsterInstance.from_config(str(folder)) as instance:
        for _ in range(2):
            instance.add_run(dg.DagsterRun("sync", status=dg.DagsterRunStatus.SUCCESS))
        quiet.run("sync", "--offline")
        run_id, _ = instance.get_run_ids()
        assert any(each.user_message.startswith("Skipped the rebuild") for each in instance.all_logs(run_id))
        latest = instance.get_latest_materialization_event(dg.AssetKey("verdicts"))
        assert latest.asset_materialization.metadata["rebuild"].value == "Skipped: nothing is new"
