"""How long a sync takes when nothing can be reached. Every address is a port on loopback."""

import os
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from harness import Bench, cost_of, report

from pipelines.home.settings import load_settings

# More than the queue of a socket that listens with no backlog can hold.
_WAITING_CONNECTIONS = 4


def no_network(bench: Bench) -> None:
    for name, port in (("refused", _refusing), ("dropped", _dropping)):
        with port() as number:
            address = f"http://127.0.0.1:{number}/"
            sources = "".join(f'{key} = "{address}"\n' for key in load_settings(None).sources.addresses)
            (settings := bench.folder / "no-network.toml").write_text(
                f'[sources]\n{sources}bulletins = ["{address}"]\npace_nvd = true\n'
            )
            (git_config := bench.folder / "gitconfig").write_text(f'[url "{address}"]\ninsteadOf = https://\n')
            with patch.dict(os.environ, GIT_CONFIG_GLOBAL=str(git_config), no_proxy="127.0.0.1"):
                cost = cost_of(bench.pinlag(bench.copy_of("base", name), "--config", settings, "sync"))
        report(f"a sync whose connections are {name}", cost.seconds, 30, "s", f"{cost.cpu_seconds:.1f} s of CPU")


@contextmanager
def _refusing() -> Iterator[int]:
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield closed.getsockname()[1]


@contextmanager
def _dropping() -> Iterator[int]:
    """Linux ignores a new connection while the queue is full."""
    with socket.create_server(("127.0.0.1", 0), backlog=0) as server, ExitStack() as waiting:
        for _ in range(_WAITING_CONNECTIONS):
            client = waiting.enter_context(socket.socket())
            client.setblocking(False)
            client.connect_ex(server.getsockname())
        yield server.getsockname()[1]
