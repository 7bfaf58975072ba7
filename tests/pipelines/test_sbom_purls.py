"""OpenVEX names what came from an SBOM as that SBOM does, or no scanner would match it."""

import json

import pytest

from tests.support.records import day

IMAGE = "pkg:oci/app@sha256%3A0a1b?repository_url=example.org%2Fapp"
OLD, NEW = (f"pkg:deb/debian/runc@{version}-1?arch=amd64&distro=debian-13" for version in ("1.1.11", "1.3.3"))


def cyclonedx(purl, version, image=IMAGE):
    return {
        "bomFormat": "CycloneDX",
        "metadata": {"component": {"type": "container", "name": "app", "purl": image}},
        "components": [{"type": "library", "name": "runc", "version": version, "purl": purl}],
    }


def spdx(purl, version):
    def package(name, locator, **fields):
        reference = {"referenceType": "purl", "referenceLocator": locator}
        return {"SPDXID": f"SPDXRef-{name}", "name": name, "externalRefs": [reference], **fields}

    return {
        "spdxVersion": "SPDX-2.3",
        "name": "app",
        "packages": [package("app", IMAGE), package("runc", purl, versionInfo=version)],
        "relationships": [{"relationshipType": "DESCRIBES", "relatedSpdxElement": "SPDXRef-app"}],
    }


def stated(home, *options):
    said = home.run("export", "openvex", "--product", "prod", "--vuln", "CVE-2024-21626", *options).out
    return [(each["status"], each["products"]) for each in json.loads(said)["statements"]]


def within(subject, component):
    return {"@id": subject, "subcomponents": [{"@id": component}]}


@pytest.mark.parametrize(
    ("sboms", "products"),
    [
        ([spdx(NEW, "1.3.3-1")], [within(IMAGE, NEW)]),
        ([cyclonedx(NEW, "1.3.3-1", image=None)], [within("pkg:generic/prod", NEW), {"@id": NEW}]),
        (
            [cyclonedx("pkg:apk/wolfi/runc?arch=x86_64", "1.3.3")],
            [within(IMAGE, "pkg:apk/wolfi/runc@1.3.3?arch=x86_64")],
        ),
        ([cyclonedx(OLD, "1.3.3")], [within(IMAGE, "pkg:generic/runc@1.3.3")]),
        ([cyclonedx(NEW, "1.3.3-1"), spdx(f"{NEW}&upstream=runc", "1.3.3-1")], [within(IMAGE, NEW)]),
    ],
    ids=["SPDX", "an image with no purl", "no version", "another version", "two tools"],
)
def test_a_statement_has_the_purls_of_the_version_that_was_judged(home, sboms, products):
    files = [home.write(f"{number}.json", sbom) for number, sbom in enumerate(sboms)]
    home.run("import", "sbom", *files, "--name", "prod")
    assert stated(home) == [("not_affected", products)]


def test_purls_follow_a_host_s_versions_and_other_hosts_stay_generic(home, time_passes):
    home.run("import", "sbom", home.write("prod.json", cyclonedx(OLD, "1.1.11-1")))
    time_passes(2)
    home.run("import", "inventory", home.write("prod.csv", "name,engine,version\napp,runc,1.3.3-1\nvm,runc,1.3.3\n"))
    home.run("import", "sbom", home.write("prod.json", cyclonedx(NEW, "1.3.3-1")))
    assert [within(IMAGE, OLD)] in [products for _, products in stated(home, "--as-of", day(2))]
    now = [product for _, products in stated(home) for product in products]
    assert sorted(now, key=str) == [within("pkg:generic/prod", "pkg:generic/runc@1.3.3"), within(IMAGE, NEW)]
