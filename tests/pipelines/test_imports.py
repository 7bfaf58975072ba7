"""What `import` makes of files and folders."""

from models.fleet.hosts import Host, merged
from tests.support.home import picked


def test_owners_that_differ_in_case_are_one_and_a_default_fills_only_the_gaps():
    first = [Host("a", "runc", "1.2.6", owner="Payments"), Host("a#2", "runc", "1.3.3"), Host("c", "runc", "1.2.6")]
    second = [Host("a", "runc", "1.2.6", owner="payments"), Host("b", "runc", "1.2.6", owner="PAYMENTS")]
    owners = {host.name: host.owner for host in merged([("first", first), ("second", second)], "platform")}
    assert owners == {"a": "Payments", "a#2": "Payments", "b": "Payments", "c": "platform"}


def test_a_folder_is_one_inventory_of_its_name_with_every_host(home):
    home.write("prod.eu/web-1.json", [{"name": "runc", "version": "1.1.11"}])
    home.write("prod.eu/web-2.json", [{"name": "curl", "version": "8.5.0"}])
    home.write("prod.eu/db-1/packages.txt", "runc-1.1.12-4.el9.x86_64\n")
    home.write("prod.eu/db-2/packages.txt", "runc-1.1.12-4.el9.x86_64\n")
    home.write("prod.eu/cells.csv", "name,engine,version,owner\nvm-1,crun,1.2,vms\nvm-2,firecracker,1.1,vms\n")
    said = home.run("import", "inventory", home.folder / "prod.eu", "--owner", "web").said
    assert "Inventory prod.eu: 6 added" in said
    assert {picked(row, "product", "owner", "carrier") for row in home.rows("pins", "--product", "prod.eu")} == {
        ("web-1", "web", None),
        ("web-2", "web", "unidentified"),
        ("db-1/packages", "web", None),
        ("db-2/packages", "web", None),
        ("vm-1", "vms", None),
        ("vm-2", "vms", None),
    }
    verdicts = {picked(row, "product", "vuln"): row["verdict"] for row in home.rows("exposures", "--owner", "vms")}
    assert verdicts["vm-1", "CVE-2025-24965"] == verdicts["vm-2", "CVE-2026-5747"] == "possibly_affected"


def test_a_folder_of_sboms_is_one_inventory_and_one_with_no_engine_is_unknown(home):
    runc = {"name": "runc", "version": "1.3.3-1", "purl": "pkg:deb/debian/runc@1.3.3-1"}
    home.write("images/a.cdx.json", {"bomFormat": "CycloneDX", "components": [runc]})
    home.write("images/b.cdx.json", {"bomFormat": "CycloneDX"})
    assert "Inventory images: 2 added" in home.run("import", "sbom", home.folder / "images").said
    rows = home.rows("pins", "--product", "images")
    assert {picked(row, "product", "carrier") for row in rows} == {("a", None), ("b", "unidentified")}


def test_a_scheduled_inventory_doubts_the_same_numbers_as_an_import(home):
    file = home.write("vms.csv", "name,engine,version\na,crun,1.2\nb,crun,1.9\nc,firecracker,1.14\n")
    home.config.write_text(f'[inventories.vms]\npath = "{file}"\n')
    home.sync("--offline")
    rows = home.rows("exposures", "--product", "vms", "--vuln", "CVE-2025-24965", "--vuln", "CVE-2026-5747")
    verdicts = {row["product"]: row["verdict"] for row in rows}
    assert verdicts == {"a": "possibly_affected", "b": "affected", "c": "possibly_affected"}
