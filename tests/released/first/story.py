"""What happened in the home of commit 034646c. Runs only with that code."""

import re
from contextlib import contextmanager
from datetime import UTC, date, datetime
from unittest.mock import patch

from models.settings import Settings
from tests.released import observe
from tests.released.observe import AS_OF, SURFACE
from tests.support import records
from tests.support.records import CVE, OTHER_CVE, OTHER_GHSA, distro_record, nvd_record, repository_advisory
from tests.support.world import World

SCHEMA = Settings.model_json_schema()
LISTS, FACTS = observe.LISTS, observe.FACTS
FILES = ["warehouse.duckdb", "store/warehouse.duckdb"]
FIRST_FLEET = """name,engine,version,since,owner,distro
web-1,vmm,1.0.0,2026-09-01,web,
web-2,vmm,1.0.0,2026-09-01,web,
gone,vmm,1.0.0,2026-10-01,web,
deb,vmm,1.0.0-1,2026-08-01,base,Debian:12
odd,vmm,1.0.1,,lab,
"""
SECOND_FLEET = """name,engine,version,since,owner,distro
web-1,vmm,1.0.1,2026-12-02,,
web-2,vmm,1.0.0,2026-09-01,edge,
deb,vmm,1.0.0-1+deb12u1,2026-12-02,base,Debian:12
odd,vmm,latest,,lab,
old,vmm,0.9.0,2025-01-01,lab,
"""


@contextmanager
def on(day):
    class Clock(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.combine(date.fromisoformat(day), datetime.now(UTC).timetz())

    with patch("pipelines.clock.datetime", Clock), patch.object(records, "TODAY", date.fromisoformat(day)):
        yield


def write_home(folder, services):
    with on("2026-12-01"):
        world = World(folder, services)
        world.engine.release("v0.9.0", days_ago=800)
        kept = 'disabled = ["*:runc", "pins:containerd/runc"]\nstale_after_days = 36500'
        world.configure(sources=kept, alerts='webhooks = ["${HOOK}"]')
        text = world.config.read_text().replace(services.address, "${SERVICES}").replace(folder.as_uri(), "https://x")
        text = text.replace("https://x", "https://example.org").replace("[engines.runc]\nenabled = false\n", "")
        text = text.replace("[products.containerd]\nenabled", "[products.containerd]\nalert")
        world.config.write_text(re.sub(r"\n{3,}", "\n\n", text).strip() + "\n")
        services.repository = [repository_advisory(cve=CVE, days_ago=50)]
        services.osv = [distro_record(CVE, "Debian:12", "1.0.0-1+deb12u1")]
        services.epss = {CVE: "0.25"}
        services.bulletins = [("A flaw in vmm", f"We have patched {CVE} in vmm.")]
        world.inventory(FIRST_FLEET)
        world.sync()
    services.faults["hook"] = lambda _: (503, {}, "down")
    with on(AS_OF):
        services.repository.append(repository_advisory(OTHER_GHSA, days_ago=0))
        services.nvd = [nvd_record(OTHER_CVE, product="n/a", text="Some tool that calls vmm has an overflow.")]
        services.kev.append({"cveID": CVE, "dateAdded": "2026-11-01"})
        world.inventory(SECOND_FLEET, "--replace")
        world.run("import", "surface", world.write("surface.csv", SURFACE))
        world.sync()
        with patch("pipelines.assets.core.rebuild", side_effect=RuntimeError):
            world.sync("--offline", status=3)
    return world


def more_facts(home):
    return {"shipped_pins": observe.picked_fields(home.rows("pins", "--history", "--engine", "runc"), "pinned commit")}
