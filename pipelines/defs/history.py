"""Keeps the history of the home's own Dagster instance small: the latest runs, and ever fewer of the older ones."""

import sqlite3
import sys
from collections.abc import Collection, Iterable, Sequence
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, Self

import dagster as dg
from dagster._core.storage.event_log import SqliteEventLogStorage
from filelock import FileLock, Timeout

from pipelines.defs.automation import JOBS

LATEST_RUNS, LATEST_FAILURES = 24, 10
DAYS, WEEKS, MONTHS = 30, 52, 12
# So that a long history, which takes minutes to remove, holds up no command.
_MOST_AT_ONCE = 100
_BUSY_SECONDS = 60


class Run(NamedTuple):
    id: str
    job: str
    created_at: datetime
    status: dg.DagsterRunStatus

    @classmethod
    def of(cls, record: dg.RunRecord) -> Self:
        run = record.dagster_run
        return cls(run.run_id, run.job_name, record.create_timestamp, run.status)


def runs_to_keep(newest_first: Sequence[Run]) -> set[str]:
    """Plots are drawn from the runs' results, so the runs that stand for their day, week or month keep the trend."""
    failed = [run for run in newest_first if run.status == dg.DagsterRunStatus.FAILURE]
    whole = [run for run in newest_first if run.status == dg.DagsterRunStatus.SUCCESS and run.job in JOBS]
    kept = [
        *newest_first[:LATEST_RUNS],
        *failed[:LATEST_FAILURES],
        *_last_of_each(whole, "%Y-%m-%d")[:DAYS],
        *_last_of_each(whole, "%G-%V")[:WEEKS],
    ]
    for job in JOBS:  # each fetches other sources, which have plots too
        kept += _last_of_each((run for run in whole if run.job == job), "%Y-%m")[:MONTHS]
    return {run.id for run in kept}


def _last_of_each(newest_first: Iterable[Run], period_format: str) -> list[Run]:
    last: dict[str, Run] = {}
    for run in newest_first:
        last.setdefault(run.created_at.strftime(period_format), run)
    return list(last.values())


def thin_history(dagster_home: Path) -> None:
    """A failure is told and not raised, since the runs do not depend on it. The next call finishes the work."""
    try:
        with (
            suppress(Timeout),  # another pinlag is at it
            FileLock(dagster_home / "history.lock", timeout=0),
            dg.DagsterInstance.from_config(str(dagster_home)) as instance,
        ):
            # A database that the user has set up may hold others' runs.
            if isinstance(instance.event_log_storage, SqliteEventLogStorage):
                with closing(LocalHistory(instance, instance.event_log_storage)) as history:
                    history.thin()
    except Exception as error:
        print(f"{dagster_home}: Dagster's old runs could not be removed: {error}", file=sys.stderr)


class LocalHistory:
    """The runs of an instance on SQLite, which has a file for each run and an index of all their results."""

    def __init__(self, instance: dg.DagsterInstance, storage: SqliteEventLogStorage) -> None:
        self._instance, self._storage = instance, storage
        self._index = sqlite3.connect(storage.path_for_shard("index"), timeout=_BUSY_SECONDS)

    def close(self) -> None:
        self._index.close()

    def thin(self) -> None:
        if expired := self._expired():
            self.remove(expired[:_MOST_AT_ONCE])
            if len(expired) <= _MOST_AT_ONCE:
                self._shrink_index()

    def remove(self, run_ids: Collection[str]) -> None:
        """`delete_run` leaves a run's check results, its captured output, and its file, empty but no smaller."""
        with self._index:
            marks = ", ".join("?" * len(run_ids))
            self._index.execute(f"delete from asset_check_executions where run_id in ({marks})", [*run_ids])
        for run_id in run_ids:
            self._instance.delete_run(run_id)
            self._instance.compute_log_manager.delete_logs(prefix=[run_id])
            for suffix in ("-wal", "-shm", ""):
                Path(self._storage.path_for_shard(run_id) + suffix).unlink(missing_ok=True)

    def _expired(self) -> list[str]:
        # A run's file goes last, so the files also show what a kill or the UI's "Delete" has left behind.
        # They are listed first, so that a run that starts meanwhile is not taken for such a remnant.
        with_files = self._storage.get_all_run_ids()
        records = self._instance.get_run_records()
        runs = [Run.of(record) for record in records]
        unfinished = {each.dagster_run.run_id for each in records if not each.dagster_run.is_finished}
        kept = runs_to_keep(runs) | unfinished | self._with_latest_results()
        return sorted({*with_files, *(run.id for run in runs)} - kept)

    def _with_latest_results(self) -> set[str]:
        events = self._instance.get_latest_materialization_events(self._instance.get_asset_keys()).values()
        checked = self._index.execute(
            "select run_id, max(id) from asset_check_executions where evaluation_event is not null "
            "group by asset_key, check_name"
        )
        return {event.run_id for event in events if event} | {run_id for run_id, _ in checked}

    def _shrink_index(self) -> None:
        """SQLite reuses free pages, so this is needed only after a long history has gone."""
        free, total = self._index.execute("select * from pragma_freelist_count, pragma_page_count").fetchone()
        if free > total / 2:
            self._index.execute("vacuum")
