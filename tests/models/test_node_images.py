"""Which images a node may be, and the verdicts and advice that follow."""

from datetime import date, timedelta

import pytest

from models.flaws.assess import assess
from models.flaws.components import Component, KnownFlaw
from models.flaws.runs import ReleaseVerdicts
from models.versions.carriers import Build, CarrierHistory, Route
from models.versions.node_images import ImageHistory, NodeImage
from tests.support.records import repository_advisory
from tests.support.rules import flaws_of, lineage_of

TOOLKIT = "nvidia-container-toolkit"
STANDARD, NVIDIA = "AL2023_x86_64_STANDARD", "AL2023_x86_64_NVIDIA"
DISCLOSED = date(2025, 6, 1)


def image(release, vmm, *, os_build=None, variant=STANDARD, kubelet="1.33.5", **fields):
    """Its system was built on its own day, unless that is given."""
    builds = (f"vmm={vmm}-1.amzn2023", "containerd=1.7.27-1.amzn2023")
    day, os_build = date.fromisoformat(release[1:]), f"2023.9.{os_build or release[1:]}"
    return NodeImage(release, day, (variant,), (kubelet,), None, os_build, "6.1.1-2.amzn2023", builds, **fields)


def history(*images, vendor="eks"):
    children = dict.fromkeys(["vmm", "containerd", TOOLKIT], "exact")
    rows, routes = [each.condensed() for each in images], {"vmm": Route("exact", ["vmm"])}
    made = ImageHistory(children, routes, shipments=rows, vendor=vendor, only_in={TOOLKIT: "NVIDIA"})
    return ImageHistory.from_json(made.to_json())


def node(os_build, **seen):
    seen = {"kubelet": "1.33.5", "linux": "6.1.1-2.amzn2023.x86_64", "containerd": "1.7.27+unknown"} | seen
    return Build("eks", f"Amazon Linux 2023.9.{os_build}", seen_with=" ".join(map("=".join, seen.items())))


def judged(build, *images):
    """The flaw came with 1.0.0 and is fixed in 1.0.1."""
    lineage = lineage_of("v0.9.0", "v1.0.0", "v1.0.1")
    (flaw,) = flaws_of([repository_advisory(affected=">= 1.0.0, < 1.0.1")], lineage)
    known = [KnownFlaw(1, tuple(flaw.ids), DISCLOSED, ReleaseVerdicts(flaw.affected_versions, lineage))]
    today, released, made = date(2026, 1, 1), dict.fromkeys(lineage.versions, DISCLOSED), {}
    made["vmm"] = Component("vmm", made.get, today, CarrierHistory({}, {}), True, lineage, released, known)
    made["eks"] = Component("eks", made.get, today, history(*images), False, lineage_of(), {}, [])
    (finding,) = assess(made["vmm"], build).findings
    return finding.judgement.verdict, finding.advice_on(today).carrier_upgrade_to


FIXED = image("v20250701", "1.0.1")


@pytest.mark.parametrize(("days_before", "verdict"), [(60, "affected"), (59, "possibly_affected")])
def test_a_vendors_build_is_affected_if_it_is_too_old_to_hold_a_backport(days_before, verdict):
    first = image(f"v{DISCLOSED - timedelta(days_before):%Y%m%d}", "1.0.0")
    assert judged(node("20250610"), first, image("v20250610", "1.0.0"), FIXED) == (verdict, "v20250701")


@pytest.mark.parametrize(
    ("versions", "verdict"),
    [("1.0.0 1.0.0", "affected"), ("1.0.0 1.0.1", "possibly_affected"), ("1.0.1 1.0.1", "not_affected")],
)
def test_a_verdict_is_certain_where_all_images_that_fit_agree(versions, verdict):
    images = [image(f"v2025010{n}", each, os_build="20250101") for n, each in enumerate(versions.split(), 1)]
    assert judged(node("20250101"), *images)[0] == verdict


@pytest.mark.parametrize("seen", [{"linux": "6.1.1-20.amzn2023.x86_64"}, {"containerd": "1.7.29"}])
@pytest.mark.parametrize(
    ("version", "verdict"), [("0.9.0", "unknown"), ("1.0.0", "possibly_affected"), ("1.0.1", "not_affected")]
)
def test_the_image_of_a_patched_node_is_only_a_lower_bound(seen, version, verdict):
    assert judged(node("20250101", **seen), image("v20250101", version))[0] == verdict


@pytest.mark.parametrize(
    "build",
    [
        node("20250702"),
        node("20250701", kubelet="1.33.50"),
        node("20250701", containerd="1.7.2"),
        node("20250701", linux="6.1.1-2.amzn2023.aarch64"),
        Build("eks", "v20250702"),
        Build("eks", "latest"),
    ],
)
def test_what_fits_no_image_is_unknown(build):
    assert judged(build, FIXED) == ("unknown", None)


def test_a_node_that_may_run_an_unread_release_is_not_cleared_by_the_next():
    images = [NodeImage("v20250620", date(2025, 6, 20), problem="it lists no runc")]
    assert judged(node("20250615"), *images, image("v20250701", "1.0.1", os_build="20250615"))[0] == "unknown"
    between = [image("v20250101", "1.0.0"), *images]
    for later, verdict in (("1.0.0", "affected"), ("1.0.1", "possibly_affected")):
        assert judged(node("20250615"), *between, image("v20250701", later, os_build="20250615"))[0] == verdict
    assert judged(node("20250701"), *images, FIXED)[0] == "not_affected"
    assert "v20250620 cannot be read (it lists no runc)" in history(*images).why_unread(Build("eks", "v20250620"), "")


def test_the_advice_is_an_image_that_the_pool_can_have():
    others = [
        image("v20250602", "1.0.1", variant=NVIDIA),
        image("v20250603", "1.0.1", kubelet="1.34.0"),
        image("v20250604", "1.0.1", is_withdrawn=True),
    ]
    later = image("v20250701", "1.0.1", kubelet="1.33.6")
    assert judged(node("20250101"), image("v20250101", "1.0.0"), *others, later) == ("affected", "v20250701")


def test_what_a_node_shows_is_closed_by_an_image_though_its_own_is_unread():
    assert judged(node("20250301", vmm="1.0.0"), FIXED) == ("affected", "v20250701")


def test_a_gpu_image_whose_note_lacks_the_toolkit_still_holds_one():
    images = history(FIXED, image("v20250701", "1.0.1", variant=NVIDIA))
    assert images.lacks(node("20250701"), TOOLKIT)
    assert not images.lacks(node("20250701", **{TOOLKIT: "unknown"}), TOOLKIT)
    assert not images.lacks(Build("eks", "v20250701"), TOOLKIT)


@pytest.mark.parametrize(
    ("spelled", "versions"),
    [
        ("v20250701", "1 2 3"),
        ("al2023@v20250701", "1 2"),
        ("1.32.1-20250701", "3"),
        ("amazon-eks-node-al2023-x86_64-nvidia-1.33-v20250701", "2"),
        ("amazon-eks-node-al2023-x86_64-standard-1.33-v20250701", "1"),
        ("amazon-eks-node-1.32-v20250701", "3"),
        ("amazon-eks-gpu-node-1.32-v20250701", ""),
    ],
)
def test_a_pin_names_as_many_images_as_fit_it(spelled, versions):
    al2 = image("v20250701", "3", variant="AL2_x86_64", kubelet="1.32.1")
    releases = history(image("v20250701", "1"), image("v20250701", "2", variant=NVIDIA), al2).fitting(spelled)
    assert [build.version[0] for release in releases for build in release.ships["vmm"]] == versions.split()


def test_an_aks_label_names_one_folder_of_notes():
    folders = {
        "AKSUbuntu-2204containerd": "AKSUbuntu/gen1/2204containerd",
        "AKSUbuntu-2204gen2containerd": "AKSUbuntu/gen2/2204containerd",
        "AKSUbuntu-2204gen2fipsTLcontainerd": "AKSUbuntu/gen2/2204fipstlcontainerd",
        "AKSUbuntu-2404gen2arm64containerd": "AKSUbuntu/gen2/2404arm64containerd",
        "AKSUbuntu-2404gen2arm64gbcontainerd": None,
        "AKSAzureLinux-V2gen2": "AKSAzureLinux/gen2",
        "AKSCBLMariner-V2gen2": "AKSCBLMarinerV2/gen2",
        "AKSAzureLinux-V3": "AKSAzureLinuxV3/gen1",
        "AKSAzureLinuxEdgeZone-V3gen2": "AKSAzureLinuxV3/gen2",
        "AKSAzureLinux-V3katagen2": "AKSAzureLinuxV3/gen2kata",
        "AKSAzureLinux-OSGuardV3gen2fipsTL": "AKSAzureLinuxV3/osguardgen2fipstl",
        "AKSAzureLinux-aclgen2TL": None,
    }
    notes = (NodeImage("202510.29.0", DISCLOSED, (each,), builds=(f"vmm={each}",)) for each in folders.values() if each)
    images = history(*notes, vendor="aks")
    for label, folder in folders.items():
        found = [build.version for each in images.fitting(f"{label}-202510.29.0") for build in each.ships["vmm"]]
        assert found == [folder] * bool(folder), label
