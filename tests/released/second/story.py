"""What happened in the home of commit 4b2b98d, from 2026-10-05 to 2026-12-03. Runs only with that code."""

import os
import re
from contextlib import contextmanager
from datetime import date
from unittest.mock import patch

from models.settings.schema import Settings
from pipelines.clock import utc_now
from tests.released import observe
from tests.released.observe import AS_OF, SURFACE
from tests.support import records
from tests.support.clock import set_clock
from tests.support.home import acceptance
from tests.support.nodes import listed, node
from tests.support.receivers import pages
from tests.support.records import CVE, ESCAPE, LEAK, distro_record, nvd_record, repository_advisory
from tests.support.repos import Repo
from tests.support.world import World

SCHEMA = Settings.model_json_schema()
LISTS = [*observe.LISTS, *observe.LATER_LISTS]
FILES = ["warehouse.duckdb", "store/warehouse.duckdb", "store/publications", "store/checksum", "exports/edge.csv"]
_PERIODS = [("2026-10-01", "2026-10-20"), ("2026-10-21", "2026-11-10"), ("2026-11-11", AS_OF), ("2026-09-01", AS_OF)]
_COUNTS = "opened closed met missed open breached accepted days_p50 days_p95 presumed possibly backdated unknown"
_CHANGE = "day change product vuln owner pool hosts outcome presumed is_backdated"
_OPEN = "inventory product vuln owner pool verdict days_exposed sla due presumed upgrade_to"
FACTS = observe.FACTS | {
    **{f"compliance --engine vmm --since {a} --as-of {b}": f"owner class {_COUNTS}" for a, b in _PERIODS},
    **{f"changes --engine vmm --since {a} --as-of {b}": _CHANGE for a, b in _PERIODS[:3]},
    **{f"exposures --engine vmm --as-of {day}": _OPEN for day in ("2026-10-20", AS_OF)},
    "carriers --carrier distro": "release released engine engine_version certainty",
}
LEAKS, RECENT, NEWEST = "CVE-2090-1003", "CVE-2090-1004", "CVE-2090-1005"
TABLES = """
[carriers.distro]
repo = "https://example.org/distro"
certainty = "exact"
ships = [{ engine = "vmm", paths = ["vmm-version"] }]
node.kubeletVersion = '^(?P<version>.+)\\+distro$'

[carriers.managed]
runs = ["vmm"]
certainty = "default"
node.kubeletVersion = '^(?P<version>.+)-managed$'

[inventories.edge]
path = "home/exports/edge.csv"
owner = "network"
sla = { escape = 14 }

[[alerts.routes]]
owner = ["payments"]
webhooks = ["${TEAM_HOOK}"]

[[alerts.routes]]
class = ["escape"]
apprise = ["${PAGER_URL}"]
"""
# Each host's version, first day, owner and pool.
FLEET = {
    "web-1": "1.0.1,2026-09-01,web,",
    "web-2": "1.0.1,2026-09-01,web,",
    "pay-1": "1.0.1,2026-09-10,payments,pay",
    "pay-2": "1.0.1,2026-09-10,payments,pay",
    "gpu-1": "1.0.1,2026-09-10,payments,gpu",
    "gpu-2": "1.0.1,2026-09-10,search,gpu",
    "ci-1": "1.0.1,2026-10-01,build,ci",
    "tmp-1": "1.0.1,2026-10-01,build,scratch",
    "db-1": "1.0.1,2026-09-01,data,",
    "mover": "1.0.1,2026-09-01,web,",
    "odd": "1.0.1,,lab,",
    "old": "0.9.0,2025-01-01,lab,",
}


@contextmanager
def on(day):
    with patch.dict(os.environ), patch.object(records, "TODAY", date.fromisoformat(day)):
        set_clock(records.TODAY)
        yield


class Story(World):
    def __init__(self, folder, services):
        super().__init__(folder, services)
        self.distro, self.hosts = Repo(folder / "distro"), dict(FLEET)

    def settle(self, extra, owner="platform"):
        self.configure(TABLES + extra, sources="stale_after_days = 36500", alerts='webhooks = ["${HOOK}"]')
        text = self.config.read_text().replace(self.services.address, "${SERVICES}").replace("platform", owner)
        text = re.sub(
            r"\[products\..*\]\nenabled = false\n", "", text.replace(self.folder.as_uri(), "https://example.org")
        )
        self.config.write_text(re.sub(r"\n{3,}", "\n\n", f"shipped_products = false\n{text}").strip() + "\n")

    def flaw(self, cve, fixed, summary=ESCAPE):
        self.engine.release(f"v{fixed}")
        ghsa = f"GHSA-aaaa-bbbb-ccc{cve[-1].replace('1', 'c')}"
        advisory = repository_advisory(ghsa, cve, days_ago=0, affected=f"< {fixed}", fixed=fixed, summary=summary)
        self.services.repository.append(advisory)

    def ships(self, tag, version, days_ago=0):
        self.distro.commit({"vmm-version": version}, days_ago)
        self.distro.release(tag, days_ago)

    def fleet(self, changes):
        self.hosts = {name: row for name, row in (self.hosts | changes).items() if row}
        rows = "".join(f"{name},vmm,{row}\n" for name, row in self.hosts.items())
        self.inventory(f"name,engine,version,since,owner,pool\n{rows}", "--replace")

    def edge(self, *versions):
        rows = "".join(f"edge-{n},vmm,{version}\n" for n, version in enumerate(versions, 1))
        os.utime(self.write("home/exports/edge.csv", f"name,engine,version\n{rows}"), (utc_now().timestamp(),) * 2)

    def nodes(self, *options, **kubelets):
        nodes = [
            node(name, kubelet, created="2026-09-15T08:00:00Z", labels={"team": "cluster", "group": name[0]})
            for name, kubelet in kubelets.items()
        ]
        self.inventory(listed(*nodes), "--owner-label", "team", "--pool-label", "group", *options, name="k8s.json")

    def collected(self, rows):
        self.inventory(f"name,engine,version,distro\n{rows}", "--name", "k8s", name="collected.csv")

    def sbom(self, version):
        component = {"type": "application", "name": "vmm", "version": version, "purl": f"pkg:generic/vmm@{version}"}
        subject = {"type": "container", "name": "app", "purl": "pkg:oci/app@sha256%3A0a1b"}
        sbom = {"bomFormat": "CycloneDX", "metadata": {"component": subject}, "components": [component]}
        self.run("import", "sbom", self.write("image.json", sbom), "--owner", "apps")


def october(world):
    with on("2026-10-05"):
        world.engine.release("v0.9.0", days_ago=800)
        world.ships("v2.0.0", "v1.0.1", days_ago=50)
        world.settle("[sla]\nhost_leak = 30")
        world.fleet({})
        world.edge("1.0.1", "1.0.1")
        world.nodes(a1="v2.0.0+distro", a2="v2.0.0+distro", m1="v1.31.0-managed", m2="v1.31.0-managed")
        world.collected("m1,vmm,1.0.1,\na1,vmm,1.0.1,\n")
        world.sbom("1.0.1")
        world.inventory(
            "name,engine,version,since,owner,distro\ndeb,vmm,1.0.1-1,2026-08-15,base,Debian:12\n", name="debian.csv"
        )
        world.sync()
    with on("2026-10-07"):
        world.flaw(CVE, "1.0.2")
        world.services.osv = [distro_record(CVE, "Debian:12", "1.0.1-1+deb12u1")]
        world.services.epss = {CVE: "0.25"}
        world.services.bulletins = [("A flaw in vmm", f"We have patched {CVE} in vmm.")]
        world.sync()
    with on("2026-10-12"):
        # Patched in time; replaced by a host with the same flaw; removed with its pool.
        patched = {"web-1": "1.0.2,2026-10-11,web,", "pay-1": "1.0.2,,payments,pay", "pay-2": "1.0.2,,payments,pay"}
        world.fleet(patched | {"ci-1": None, "ci-2": "1.0.1,2026-10-12,build,ci", "tmp-1": None})
        world.pin("v1.0.2")
        world.sync()
    with on("2026-10-19"):
        # Patched late; `data` hands its hosts to `storage`.
        world.fleet({"web-2": "1.0.2,2026-10-18,web,", "db-1": "1.0.1,2026-09-01,storage,"})
        world.edge("1.0.2", "1.0.2")
        world.ships("v2.0.1", "v1.0.2")
        world.settle("[sla]\nhost_leak = 30\n" + acceptance("image", CVE, "Not started yet", until="2026-11-05"))
        world.sync()
    with on("2026-10-28"):
        # A host moves to a pool that was clean; a pool is replaced late; one owner of a shared pool patches.
        world.flaw(LEAKS, "1.0.3", LEAK)
        late = {"ci-2": None, "ci-3": "1.0.3,2026-10-28,build,ci", "gpu-2": "1.0.3,,search,gpu"}
        world.fleet(late | {"mover": "1.0.1,2026-09-01,payments,pay"})
        world.nodes(a1="v2.0.1+distro", a2="v2.0.1+distro", m1="v1.31.0-managed", m2="v1.31.0-managed")
        world.collected("m1,vmm,1.0.2,\na1,vmm,1.0.2,\n")
        world.sync()


def november(world):
    settled = "[sla]\nhost_leak = 14\n" + acceptance("image", CVE, "Not started yet", until="2026-11-05")
    with on("2026-11-09"):
        # A tighter limit; a new owner of the product; a version that cannot be told.
        world.fleet({"web-1": "1.0.3,,web,", "web-2": "1.0.3,,web,", "odd": "latest,,lab,"})
        world.inventory(
            "name,engine,version,since,distro\ndeb,vmm,1.0.1-1+deb12u1,2026-11-02,Debian:12\n", name="debian.csv"
        )
        world.settle(settled, owner="runtime")
        world.sync()
    settled += acceptance("db-1", LEAKS, "No tenant's code runs here") + 'approved_by = "CISO"\nfrom = 2026-11-10\n'
    with on("2026-11-18"):
        # A backdated acceptance; a rollback; a scheduled inventory that loses a host.
        world.fleet({"web-2": "1.0.2,,web,", "pay-1": "1.0.3,,payments,pay", "mover": None})
        world.edge("1.0.3")
        world.pin("v1.0.3")
        world.sbom("1.0.3")
        world.settle(settled, owner="runtime")
        world.sync()
    with on("2026-11-27"):
        world.flaw(RECENT, "1.0.4")
        world.fleet({"pay-2": "1.0.3,,payments,pay", "ci-3": "1.0.4,,build,ci"})
        world.services.nvd = [
            nvd_record(records.OTHER_CVE, product="n/a", text="Some tool that calls vmm has an overflow.")
        ]
        world.services.kev.append({"cveID": CVE, "dateAdded": "2026-11-25"})
        world.run("import", "surface", world.write("surface.csv", SURFACE))
        world.sync()


def write_home(folder, services):
    with on("2026-10-05"):
        world = Story(folder, services)
    october(world)
    november(world)
    with on("2026-12-02"):
        world.fleet({})
        world.sync()
    services.faults["hook"] = lambda _: (503, {}, "down")
    with on(AS_OF):
        world.flaw(NEWEST, "1.0.5")
        world.fleet({"web-1": "1.0.5,,web,", "web-2": "1.0.5,,web,"})
        world.sync(status=3)
        with patch("pipelines.defs.assets.core.rebuild", side_effect=RuntimeError):
            world.run("sync", "--offline", status=3)
    return world


def more_facts(home):
    return {"open_pages": sorted(pages(home.services)[1])}
