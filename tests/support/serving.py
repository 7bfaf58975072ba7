"""Runs `pinlag serve` on a free port."""

import subprocess
from contextlib import contextmanager

import httpx
import pytest

from tests.support.services import free_port


@contextmanager
def serving(home, *options, ended_by, stderr=subprocess.DEVNULL):
    """Gives the address that it prints. The signal must end it cleanly, with all that it started."""
    port = free_port()
    (decoy := home.folder / "elsewhere/models").mkdir(parents=True)
    (decoy / "__init__.py").write_text("raise SystemExit('the wrong models')")
    streams = {"stdout": subprocess.PIPE, "stderr": stderr}
    process = home.start("serve", "--port", port, *options, text=True, cwd=decoy.parent, **streams)
    try:
        yield process.stdout.readline().split()[3]
    finally:
        process.send_signal(ended_by)
        assert process.wait(60) == 0
    with pytest.raises(httpx.ConnectError):
        httpx.get(f"http://127.0.0.1:{port}")
    assert subprocess.run(["pgrep", "-f", str(home.path)], capture_output=True).stdout == b""
