"""A world whose product and hosts belong to several owners, one of them with a hostile name."""

from tests.support.home import acceptance
from tests.support.records import CVE, OTHER_CVE, OTHER_GHSA, day, repository_advisory

HOSTILE = "</style><script>alert(1)</script><img src=//example.org/x>" + "w" * 70


def several_teams(world):
    description = f"### Workarounds\nUse a jail. {HOSTILE}"
    world.services.repository = [
        repository_advisory(cve=CVE, days_ago=50, description=description),
        repository_advisory(OTHER_GHSA, OTHER_CVE, days_ago=40, summary=f"A race {HOSTILE}"),
    ]
    accepted = acceptance("runner", OTHER_CVE, "Unreachable") + f'approved_by = "Dana"\nfrom = {day(20)}\n'
    world.configure(product='note = "Runs only our own jobs"')
    world.sync()
    world.configure(accepted, product='note = "Runs only our own jobs"')
    hosts = [f"pay-{n},vmm,1.0.0,payments,pay-pool-{n}" for n in range(10)]
    hosts += ["find-1,vmm,1.0.1,search,", "find-2,vmm,no version,search,", f"{HOSTILE},vmm,1.0.0,{HOSTILE},{HOSTILE}"]
    world.inventory("\n".join(["name,engine,version,owner,pool", *hosts]))
    world.sync()
    world.run("report", world.folder / "report.html")
