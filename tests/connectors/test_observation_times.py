"""Each row says which kind of file told it, and when it was true."""

import json
import os
from datetime import UTC, date, datetime

import pytest

from connectors.inventory.files import InventoryOptions, read_hosts
from pipelines.home.settings import load_settings

SETTINGS = load_settings(None)
SAVED, MARCH, APRIL = (datetime(2026, month, 1, tzinfo=UTC) for month in (5, 3, 4))
RUNC = {"name": "runc", "version": "1.2.6"}


def node(name, heartbeat):
    status = {"nodeInfo": {"kubeletVersion": "v1.31.1"}, "conditions": [{"lastHeartbeatTime": heartbeat}]}
    return {"kind": "Node", "metadata": {"name": name}, "status": status}


def lines(*documents):
    return "\n".join(map(json.dumps, documents))


def ansible(**facts):
    return lines({"ansible_facts": {"packages": {"runc": [RUNC]}, **facts}})


@pytest.mark.parametrize(
    ("text", "listed_by", "times"),
    [
        ("name,engine,version\na,runc,1.2.6", "software", [SAVED]),
        ("name,engine,version,observed_at\na,runc,1.2.6,2026-03-01\nb,runc,1.2.6,", "software", [MARCH, SAVED]),
        (ansible(), "software", [SAVED]),
        (ansible(ansible_date_time={"iso8601": "2026-03-01T00:00:00Z"}), "software", [MARCH]),
        (
            lines(
                {"hostIdentifier": "a", "snapshot": [RUNC], "calendarTime": "Sun Mar  1 00:00:00 2026 UTC"},
                {"hostIdentifier": "b", "columns": RUNC, "unixTime": int(MARCH.timestamp())},
                {"hostIdentifier": "c", "columns": RUNC, "unixTime": str(int(APRIL.timestamp()))},
            ),
            "software",
            [MARCH, APRIL, APRIL],
        ),
        (lines(node("a", "2026-03-01T00:00:00Z"), node("b", "2026-04-01T00:00:00Z")), "nodes", [APRIL, APRIL]),
        (lines(node("a", None)), "nodes", [SAVED]),
    ],
)
def test_a_row_is_as_old_as_the_times_inside_its_file_or_else_as_the_file(tmp_path, text, listed_by, times):
    (path := tmp_path / "a.txt").write_text(text)
    os.utime(path, (SAVED.timestamp(),) * 2)
    hosts = read_hosts(path, SETTINGS, InventoryOptions(), date(2026, 6, 1), print)
    assert [(host.listed_by, host.observed_at) for host in hosts] == [(listed_by, time) for time in times]
