"""The real records and their right answers, which lie beside the checkout where they exist."""

import csv
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[3] / "shared"
DATA = SHARED / "data"
MIRROR = Path(os.environ.get("PINLAG_TEST_MIRROR", SHARED.parent / ".mirror"))

needs_real_records = pytest.mark.skipif(not DATA.is_dir(), reason="the real records are not beside this checkout")


def table(name):
    with (DATA / name).open() as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


@contextmanager
def replaying(config, *options):
    """Serves the real records on loopback, and writes settings that point there."""
    command = [sys.executable, SHARED / "tools/replay_server.py", "--config", config, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            server.stdout.readline()
            yield
        finally:
            server.kill()
