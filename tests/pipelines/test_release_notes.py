"""Reading the clouds' release notes, from repositories of the same shape."""

from types import SimpleNamespace

import pytest

from connectors.git.clones import Clones
from connectors.http import new_client
from connectors.release_notes import aks, eks
from models.errors import SourceError
from models.sources import Batch, Source
from pipelines.home.settings import load_settings
from pipelines.sources.node_images import node_images
from pipelines.sources.services import Services
from tests.support.records import day
from tests.support.repos import Repo

SETTINGS = load_settings(None)
UBUNTU, KATA = "AKSUbuntu/gen2/2204containerd", "AKSAzureLinuxV3/gen2kata"
EKS_NOTE = """
<table><tr><th>AMI Type</th><th>Source AMI Name (K8s 1.33 - 1.34)</th><th>Source AMI Name (K8s 1.32)</th></tr>
<tr><td>AL2023_x86_64_NVIDIA</td><td>al-2023.9.20250102.0-x86_64</td><td>al-2023.9.20250101.0-x86_64</td></tr></table>
<table><tr><th>AMI Names</th><th>Release version</th><tr><td>a</td><td rowspan="2">1.32.4-20250105</td></tr></table>
<table><tr><th>Package</th><th>AL2023_x86_64_NVIDIA</th><th>AL2023_x86_64_STANDARD</th></tr>
<tr><td>containerd</td><td colspan="2">2.1.4-1.amzn2023</td></tr>
<tr><td>kernel6.12</td><td colspan="2">6.12.1-2.amzn2023</td></tr>
<tr><td>nvidia-container-toolkit</td><td>1.18.0-1</td><td>—</td></tr>
<tr><td>runc</td><td colspan="2">1.3.3-2.amzn2023</td></tr></table>
"""
AKS_NOTE = """  - runc version 9.9.9
=== Installed Packages Begin
containerd-overlaybd/jammy,now 1.0.18-ubuntu22.04u2 amd64 [installed,automatic]
moby-containerd/jammy,now 1.7.28-ubuntu22.04u1 amd64 [installed,upgradable to: 2.1.0-ubuntu22.04u1]
moby-runc/testing,jammy,now 1.2.7-ubuntu22.04u1 amd64 [installed]
=== Installed Packages End
=== os-release Begin
VERSION_ID="22.04"
ID=ubuntu
=== os-release End
Linux version 5.15.0-1098-azure (builder@example)
"""
KATA_NOTE = """=== Installed Packages Begin
runc-1.3.3-1.azl3.x86_64
containerd2-2.0.0-16.azl3.x86_64
kata-containers-cc-3.1.0-1.azl3.x86_64
kata-containers-3.19.1.kata2-2.azl3.x86_64
cloud-hypervisor-41.0.139-1.azl3.x86_64
=== Installed Packages End
=== os-release Begin
ID=azurelinux
VERSION_ID="3.0"
=== os-release End
"""


@pytest.fixture
def repo(tmp_path):
    # Its address has the shape of GitHub's, so that its releases are asked for.
    (folder := tmp_path / "github.com/acme").mkdir(parents=True)
    return Repo(folder / "images")


@pytest.fixture
def read(tmp_path, repo, services):
    sources = SETTINGS.sources.model_copy(update={"github": f"{services.address}/github"})

    def read(vendor, held=None):
        fetch = SimpleNamespace(source=Source("carriers", carrier=vendor), held=held or Batch())
        with new_client() as client:
            fetch.clones, fetch.services = Clones(tmp_path / "clones"), Services(client, sources, None)
            return node_images(fetch, SETTINGS.carriers[vendor].model_copy(update={"repo": repo.url}))

    return read


def changelog(**notes):
    return {"CHANGELOG.md": "".join(f"# AMI Release {release}\n{note}" for release, note in notes.items())}


def path(variant, release):
    return f"vhdbuilder/release-notes/{variant}/{release}.txt"


def problems(batch):
    return {image.name: image.problem for image in batch.node_images if image.problem}


def test_each_column_of_an_eks_note_is_an_image(repo, read):
    repo.commit(changelog(v20250105=EKS_NOTE))
    gpu, standard = read("eks").node_images
    assert (gpu.kubelets, gpu.distro, gpu.os_build) == (("1.32.4",), "amazonlinux:2023", "2023.9.20250101")
    assert (standard.variants, standard.kernel) == (("AL2023_x86_64_STANDARD",), "6.12.1-2.amzn2023")
    assert standard.builds == ("runc=1.3.3-2.amzn2023", "containerd=2.1.4-1.amzn2023")
    assert gpu.builds == (*standard.builds, "nvidia-container-toolkit=1.18.0-1")


def test_a_release_that_is_there_twice_holds_what_either_says(repo, read):
    again = f"{EKS_NOTE}# AMI Release v20250105\n{EKS_NOTE.replace('1.3.3', '1.3.1')}"
    repo.commit(changelog(v20250105=again))
    assert {image.builds[0] for image in read("eks").node_images} == {"runc=1.3.3-2.amzn2023", "runc=1.3.1-2.amzn2023"}


def test_an_eks_note_in_another_layout_fails_alone_and_by_name(repo, read, caplog):
    changes = [
        (">runc<", ">oci-runtime<"),
        ("1.3.3-2.amzn2023", "—"),
        ("1.3.3-2.amzn2023", "see above"),
        ('colspan="2">1.3.3', ">1.3.3"),
        ('colspan="2"', 'colspan="all"'),
        (">Package<", ">Software<"),
        ("1.32.4-20250105", "latest"),
        ("AL2023_x86_64_STANDARD", "Standard"),
        (EKS_NOTE, "| runc | 1.3.3 |\n"),
    ]
    broken = {f"v202502{n:02}": EKS_NOTE.replace(*change) for n, change in enumerate(changes, 1)}
    repo.commit(changelog(v20250105=EKS_NOTE, **broken))
    batch = read("eks")
    assert list(problems(batch)) == list(broken)
    assert {image.release for image in batch.node_images if image.builds} == {"v20250105"}
    assert "v20250201 is not read, so its nodes are unknown: it lists no runc" in caplog.text


def test_a_changelog_with_no_readable_note_fails_the_source(repo, read):
    repo.commit({"CHANGELOG.md": f"# Version of 5 January\n{EKS_NOTE}"})
    repo.release("v20250105")
    with pytest.raises(SourceError, match="no release note since 2024-01-01 can be read; v20250105"):
        read("eks")


def test_githubs_releases_fill_the_changelogs_gaps_and_nothing_is_read_twice(repo, read, services, monkeypatch):
    repo.commit(changelog(v20250105=EKS_NOTE))
    repo.release("v20250112")
    services.faults["github"] = lambda _: (404, {}, {})
    first = read("eks")
    assert list(problems(first)) == ["v20250112"]
    del services.faults["github"]
    services.releases = [{"tag_name": "v20250112", "name": "[ABANDONED] AMI Release v20250112", "body": EKS_NOTE}]
    second = read("eks", first)
    assert {(each.release, each.is_withdrawn, each.problem) for each in second.node_images} == {
        ("v20250105", False, None),
        ("v20250112", True, None),
    }
    monkeypatch.delattr(eks, "read_note")
    services.requests.clear()
    assert read("eks", second) == second
    assert not services.requests


def test_aks_notes_are_read_once_and_also_after_they_are_deleted(repo, read, monkeypatch):
    retired, taken_back = path(KATA, "202501.02.0"), path(UBUNTU, "202501.09.0")
    repo.commit({path(UBUNTU, "202501.02.0"): AKS_NOTE, retired: KATA_NOTE, taken_back: AKS_NOTE}, days_ago=9)
    repo.commit({retired: None, taken_back: None, path(UBUNTU, "latest"): AKS_NOTE})
    batch = read("aks")
    images = {image.name: image for image in batch.node_images}
    ubuntu, kata = images[f"202501.02.0 {UBUNTU}"], images[f"202501.02.0 {KATA}"]
    assert (ubuntu.released_on, ubuntu.distro, ubuntu.kernel) == (day(9), "ubuntu:22.04", "5.15.0-1098-azure")
    assert ubuntu.builds == ("runc=1.2.7-ubuntu22.04u1", "containerd=1.7.28-ubuntu22.04u1")
    assert (kata.distro, *kata.builds[2:]) == (
        "azurelinux:3",
        "kata=3.19.1.kata2-2.azl3",
        "cloud-hypervisor=41.0.139-1.azl3",
    )
    assert [image.release for image in images.values() if image.is_withdrawn] == ["202501.09.0"]
    monkeypatch.delattr(aks, "read_note")
    assert read("aks", batch) == batch


def test_an_aks_note_in_another_layout_fails_alone_until_it_is_mended(repo, read):
    changes = [("moby-runc", "oci-runtime"), ("=== Installed Packages End", ""), ("ID=ubuntu", "ID=other")]
    broken = {f"202502.0{n}.0": AKS_NOTE.replace(*change) for n, change in enumerate(changes, 1)}
    repo.commit({path(UBUNTU, name): note for name, note in broken.items()} | {path(KATA, "202502.01.0"): KATA_NOTE})
    first = read("aks")
    assert list(problems(first)) == [f"{name} {UBUNTU}" for name in broken]
    repo.commit({path(UBUNTU, name): AKS_NOTE for name in broken})
    assert not problems(read("aks", first))
