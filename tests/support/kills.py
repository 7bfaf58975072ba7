"""Runs `pinlag` in a process that can be killed or starved, without paying for its imports each time."""

import itertools
import multiprocessing
import os
import resource
import shutil
import signal
import sys
from functools import partial
from pathlib import Path
from unittest.mock import patch

from pipelines.cli import main
from tests.support.steps import RUN_JOB, run_steps
from warehouse.database import Database

# Each run is forked from a process that has done the slow imports. The test's own has threads, and cannot be forked.
_WARM = multiprocessing.get_context("forkserver")
_WARM.set_forkserver_preload([__name__, RUN_JOB.rpartition(".")[0], "pipelines.cli.commands.imports", "pytest"])


class Forked:
    """A running command. `prepare` is called in its process first, and must be picklable."""

    def __init__(self, home, *arguments, prepare=int):
        reader, writer = _WARM.Pipe(duplex=False)
        self._process = _WARM.Process(
            target=_run, args=(home.command(*arguments), dict(os.environ), writer, prepare), daemon=True
        )
        self._process.start()
        writer.close()
        with reader:
            self.stderr = os.fdopen(os.dup(reader.fileno()))

    def signal(self, number):
        os.kill(self._process.pid, number)

    def finish(self):
        """Its exit status, and the rest of its standard error."""
        with self.stderr:
            said = self.stderr.read()
        self._process.join()
        assert "Traceback" not in said
        return self._process.exitcode, said


def _run(command, environment, stderr, prepare):
    os.setsid()  # so that a kill takes git too, and nothing else
    signal.alarm(300)  # a command that hangs fails its test
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # as from a terminal, however the tests were started
    os.environ.clear()
    os.environ.update(environment)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.dup2(stderr.fileno(), 2)
    prepare()
    sys.argv = command
    main()


def cap_memory_and_time():
    """A `prepare`. The cap is on data, since the address space is already that of all imports."""
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def room_for(size):
    """A `prepare` after which no file can grow past that size."""
    return partial(_limit_files, size)


def _limit_files(size):
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def run_killed(home, step, *arguments):
    """Kills the command with no warning at its Nth step of writing. False once it has fewer steps than that."""
    status, said = Forked(home, *arguments, prepare=partial(_die_at, step)).finish()
    assert status in (0, -signal.SIGKILL), said
    return status != 0


def _die_at(last_step):
    steps = itertools.count(1)

    def counted(work):
        def step(*arguments):
            if not str(arguments[1]).startswith(("select", "from", "describe", "with")) and next(steps) == last_step:
                os.killpg(0, signal.SIGKILL)
            return work(*arguments)

        return step

    Database.execute, Path.replace, shutil.copyfile = map(counted, (Database.execute, Path.replace, shutil.copyfile))
    patch(RUN_JOB, run_steps).start()
