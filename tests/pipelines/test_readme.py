"""The README's samples are what the commands print."""

import re
from datetime import date
from pathlib import Path

from pipelines.render import terminal
from tests.support.clock import set_clock
from tests.support.nodes import listed, node

README = (Path(__file__).parents[2] / "README.md").read_text()
OF_THE_SNAPSHOT, OF_A_CLUSTER = re.findall(r"```text\n(As of .*?)```", README, re.DOTALL)
IMAGE = {
    "osImage": "Amazon Linux 2023.8.20250818",
    "kernelVersion": "6.1.147-172.266.amzn2023.x86_64",
    "containerRuntimeVersion": "containerd://1.7.27",
}


def missing(sample, printed):
    return [part for line in sample.splitlines() if (part := line.removesuffix("...").rstrip()) not in printed]


def test_the_samples_are_real(home, monkeypatch):
    monkeypatch.setattr(terminal, "WIDTH", 112)
    set_clock(date.fromisoformat(OF_THE_SNAPSHOT[6:16]))
    assert missing(OF_THE_SNAPSHOT, home.run("status").out) == []
    labels = {"eks.amazonaws.com/nodegroup": "web", "team": "shop"}
    nodes = (node(f"n{n}", "v1.31.12-eks-e386d34", labels=labels, **IMAGE) for n in range(30))
    home.run("import", "inventory", home.write("prod.json", listed(*nodes)), "--owner-label", "team")
    scope = ("--product", "prod", "--as-of", OF_A_CLUSTER[6:16])
    assert missing(OF_A_CLUSTER, home.run("status", *scope).out) == []
    (ticket,) = re.findall(r'"(Roll .*?)"', README)
    assert ticket in home.run("actions", *scope, "--format", "markdown").out
