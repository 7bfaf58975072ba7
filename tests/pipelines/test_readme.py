"""The README's samples of `status` are what the command prints."""

import re
from datetime import date
from pathlib import Path

from pipelines.render import terminal
from tests.support.clock import set_clock
from tests.support.nodes import listed, node

README = (Path(__file__).parents[2] / "README.md").read_text()
OF_THE_SNAPSHOT, OF_A_CLUSTER = re.findall(r"```text\n(As of .*?)```", README, re.DOTALL)


def missing(sample, printed):
    return [part for line in sample.splitlines() if (part := line.removesuffix("...").rstrip()) not in printed]


def test_the_samples_are_real(home, monkeypatch):
    monkeypatch.setattr(terminal, "WIDTH", 112)
    set_clock(date.fromisoformat(OF_THE_SNAPSHOT[6:16]))
    assert missing(OF_THE_SNAPSHOT, home.run("status").out) == []
    home.run("import", "inventory", home.write("prod.json", listed(*(node(name) for name in "abc"))))
    assert missing(OF_A_CLUSTER, home.run("status", "--product", "prod").out) == []
