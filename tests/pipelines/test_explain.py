import json
import re

from pipelines.render.explain import WORKAROUNDS_NEED_SYNC
from tests.support.records import CVE, cve_record, repository_advisory


def texts(home, *arguments):
    return [row["text"].removeprefix("- ") for row in home.rows("explain", *arguments)]


def test_workarounds_are_quoted_while_a_flaw_is_open_and_stay_out_of_a_snapshot(world, tmp_path):
    world.services.repository = [repository_advisory(cve=CVE, description="### Workarounds\nUse a jail.")]
    record = cve_record()
    record["containers"]["cna"]["workarounds"] = [{"lang": "en", "value": "Turn the balloon off."}]
    world.run("import", "advisories", world.write("record.json", json.dumps(record)))
    world.sync()
    for name in (CVE, "runner"):
        assert {'"Use a jail."', '"Turn the balloon off."'} <= set(texts(world, name))
    world.run("export", "snapshot", tmp_path / "snapshot.jsonl")
    assert not re.search("jail|balloon", (tmp_path / "snapshot.jsonl").read_text())
    world.pin("v1.0.1")
    world.sync()
    assert '"Use a jail."' not in texts(world, "runner")


def test_a_snapshot_says_that_a_sync_brings_the_workarounds(shipped):
    exposure = shipped.rows("exposures")[0]
    assert WORKAROUNDS_NEED_SYNC in texts(shipped, exposure["vuln"])
    assert WORKAROUNDS_NEED_SYNC in texts(shipped, exposure["product"])
