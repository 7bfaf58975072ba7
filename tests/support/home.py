"""Runs the `pinlag` command against a home, in this process or in one of its own."""

import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from pipelines.cli import main
from pipelines.clock import utc_now
from tests.support.steps import RUN_JOB, run_steps

PINLAG = str(Path(sys.executable).with_name("pinlag"))


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def said(self):
        """Both streams on one line, so that wrapping does not matter."""
        return " ".join(f"{self.out} {self.err}".split())


class Home:
    # Whether `sync()` runs Dagster's job, or only its steps. `run("sync")` always runs the job.
    uses_dagster = False

    def __init__(self, folder, settings=""):
        """With `settings=None`, the folder's settings file stays as it is."""
        self.folder, self.path, self.config = folder, folder / "home", folder / "pinlag.toml"
        if settings is not None:
            self.config.write_text(settings)

    def air_gapped(self):
        """An empty home with the same settings."""
        (folder := self.folder / "air-gapped").mkdir()
        return Home(folder, self.config.read_text())

    def with_no_config(self):
        """The same home, for commands that name no settings. Run them from a folder that has none."""
        home = Home(self.folder, settings=None)
        home.config = None
        return home

    def command(self, *arguments):
        config = ["--config", str(self.config)] if self.config else []
        return [PINLAG, "--home", str(self.path), *config, *map(str, arguments)]

    def run(self, *arguments, status=0):
        out, err, code = io.StringIO(), io.StringIO(), 0
        with patch.object(sys, "argv", self.command(*arguments)), redirect_stdout(out), redirect_stderr(err):
            try:
                main()
            except SystemExit as exit:
                code = exit.code
        return self._checked(Result(code, out.getvalue(), err.getvalue()), status)

    def sync(self, *arguments, status=0):
        if self.uses_dagster:
            return self.run("sync", *arguments, status=status)
        with patch(RUN_JOB, run_steps):
            return self.run("sync", *arguments, status=status)

    def run_apart(self, *arguments, status=0, **options):
        done = subprocess.run(self.command(*arguments), capture_output=True, text=True, timeout=120, **options)
        return self._checked(Result(done.returncode, done.stdout, done.stderr), status)

    def start(self, *arguments, **options):
        options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "start_new_session": True} | options
        return subprocess.Popen(self.command(*arguments), **options)

    def rows(self, *arguments, status=0):
        return json.loads(self.run(*arguments, "--format", "json", status=status).out)

    def row(self, *arguments, status=0):
        (row,) = self.rows(*arguments, status=status)
        return row

    def write(self, name, content):
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else json.dumps(content))
        os.utime(file, (utc_now().timestamp(),) * 2)  # a listing is as old as its file
        return file

    @staticmethod
    def _checked(result, status):
        assert status is None or result.status == status, result
        assert "Traceback" not in result.err
        return result


def acceptance(product, vuln, reason, until="2999-01-01"):
    return f'[[accept]]\nproduct = "{product}"\nvuln = "{vuln}"\nreason = "{reason}"\nuntil = {until}\n'


def picked(row, *keys):
    return tuple(row[key] for key in keys)
