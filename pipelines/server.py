"""Runs Dagster's UI and daemon on loopback, until a signal ends them."""

import ctypes
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import dagster as dg
from filelock import FileLock, Timeout

from models.errors import InputError
from pipelines.alerting.dispatch import SYNC_JOB
from pipelines.defs.automation import SHOW_JOB, checked_settings
from pipelines.defs.build import run_job
from pipelines.defs.history import thin_history
from pipelines.defs.resources import Runtime
from pipelines.home.paths import DEFAULTS

HOST = "127.0.0.1"
_STOP_SECONDS = 20
_THINNING_SECONDS = 600
_PR_SET_PDEATHSIG = 1
_LOG_RECORD = re.compile(r"\d{4}-\d\d-\d\d \S+ \S+ - \S+ - (?P<level>[A-Z]+) - ")
_IN_PROGRESS = [dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING]


def serve(runtime: Runtime, port: int, say: Callable[[str], None]) -> bool:
    """False if Dagster ended by itself."""
    stopping = threading.Event()
    for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # With a handler here, the child does not inherit the ignored SIGINT of a background job.
        signal.signal(each, lambda *_: stopping.set())
    home = runtime.workspace.dagster_home
    home.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(home / "serve.lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"another `pinlag serve` is using {runtime.workspace.home}") from None
    with lock:
        if _is_listening(port):
            raise InputError(f"port {port} is in use; choose another with --port")
        _prepare(runtime)
        if stopping.is_set():
            return True
        checked_settings(runtime)  # keeps a copy, since the file may be edited before Dagster has loaded it
        process = _start(runtime, port)
        relay = threading.Thread(target=relay_warnings, args=[process.stderr], daemon=True)
        relay.start()
        threading.Thread(target=keep_thinning, args=[home, stopping], daemon=True).start()
        try:
            while process.poll() is None and not _is_listening(port) and not stopping.wait(0.2):
                pass
            if process.poll() is None and not stopping.is_set():
                say(f"pinlag is at http://{HOST}:{port}/assets/actions?view=events (Ctrl-C ends it)")
            while process.poll() is None and not stopping.wait(0.5):
                pass
        finally:
            _stop(process)
            relay.join(1)  # so that Dagster's last words, such as why it ended, are shown
    return stopping.is_set()


def _prepare(runtime: Runtime) -> None:
    """Fills the UI from what the home already holds, so that it shows results at once."""
    home = runtime.workspace.dagster_home
    if not (home / "dagster.yaml").exists():
        shutil.copyfile(DEFAULTS / "dagster.yaml", home / "dagster.yaml")
    with dg.DagsterInstance.from_config(str(home)) as instance:
        for run in instance.get_runs(dg.RunsFilter(statuses=_IN_PROGRESS)):
            instance.report_run_canceled(run, message="pinlag was stopped during this run.")
    # Online, alerts begin with the first live sync, whose findings are then all in the one summary.
    run_job(Runtime.of(runtime.workspace, offline=True), SYNC_JOB if runtime.offline else SHOW_JOB)


def keep_thinning(home: Path, stopping: threading.Event) -> None:
    """Here and not in a job, which would also run in a deployment whose history is not pinlag's to delete."""
    while not stopping.wait(_THINNING_SECONDS):
        thin_history(home)


def _start(runtime: Runtime, port: int) -> subprocess.Popen[str]:
    workspace = runtime.workspace
    environment = os.environ | {
        "DAGSTER_HOME": str(workspace.dagster_home),
        "PINLAG_HOME": str(workspace.home),
        "PINLAG_CONFIG": str(workspace.config or ""),
        "PINLAG_OFFLINE": str(runtime.offline),
        # Dagster's notice about its own command line is nothing that a user of pinlag can act on.
        "PYTHONWARNINGS": "ignore",
    }
    command = [
        sys.executable,
        "-m",
        "dagster",
        "dev",
        "-m",
        "pipelines.definitions",
        "--host",
        HOST,
        "--port",
        str(port),
    ]
    return subprocess.Popen(
        [*command, "--log-level", "warning", "--code-server-log-level", "warning"],
        cwd=workspace.dagster_home,  # a folder named `models` in the user's own would shadow ours
        env=environment,
        stdin=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        errors="replace",
        start_new_session=True,
        preexec_fn=_end_with_parent if sys.platform == "linux" else None,
    )


def relay_warnings(lines: Iterable[str]) -> None:
    """Leaves out debug and info records, which each run's log has.

    A run that the UI starts prints every event. Dagster's one setting against that also empties the run's log.
    """
    is_shown = True
    for line in lines:
        if record := _LOG_RECORD.match(line):
            is_shown = record["level"] not in ("DEBUG", "INFO")
        if is_shown or line.startswith("Traceback"):
            is_shown = True
            with suppress(OSError):  # Dagster would block on a pipe that nobody reads
                print(line, end="", file=sys.stderr)


def _end_with_parent() -> None:
    """So that `kill -9` of pinlag leaves no Dagster behind."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGINT)


def _stop(process: subprocess.Popen[str]) -> None:
    process.send_signal(signal.SIGINT)
    with suppress(subprocess.TimeoutExpired):
        process.wait(_STOP_SECONDS)
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
