"""The forms of a pin, and what only looks like one."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from connectors.discovery.find import Finder, discover
from connectors.discovery.pins import pins_in
from connectors.discovery.sites import TooManyNamesError
from connectors.discovery.subjects import subjects_of
from connectors.discovery.trees import WorkingTree
from models.versions.lineage import Lineage
from pipelines.home.settings import load_settings
from warehouse.published import read_only

RUNC = "https://github.com/opencontainers/runc"
FIRECRACKER = "https://github.com/firecracker-microvm/firecracker"
COMMIT, SUM = "0123456789abcdef0123456789abcdef01234567", "ab12" * 16


@pytest.fixture(scope="module")
def subjects(shipped):
    with read_only(shipped.path / "warehouse.duckdb") as database:
        releases = {row["engine"]: Lineage.from_json(row["lineage"]) for row in database.rows("from core.engines")}
    settings = load_settings(None)
    return subjects_of(settings.engines, settings.carriers, releases)


def in_role(subjects, path, text, role="shipped"):
    return [f"{each.line} {each.subject} {each.value}" for each in pins_in(path, text, subjects) if each.role == role]


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("Dockerfile", 'ARG RUNC_VERSION="v1.2.6"', "1 runc v1.2.6"),
        ("Dockerfile", "ENV RUNC_VERSION 1.2.6", "1 runc 1.2.6"),
        ("Dockerfile", "ARG RUNC_VERSION=v9.9.9", "1 runc v9.9.9"),
        ("Dockerfile", "FROM acme/hardened-runc:v1.2.6-build7 AS runtime", "1 runc v1.2.6-build7"),
        ("Dockerfile", "FROM docker:28.5.1-dind", "1 docker-static 28.5.1-dind"),
        ("Dockerfile", "RUN apt-get install -y \\\n  curl \\\n  runc=1.1.5+ds1-1 && true", "3 runc 1.1.5+ds1-1"),
        ("Dockerfile", "FROM docker:29.0.0-rc.1-dind", "1 docker-static 29.0.0-rc.1-dind"),
        ("Dockerfile", "FROM rancher/rke2-runtime:v1.34.1-rc1-rke2r1", "1 rke2 v1.34.1-rc1-rke2r1"),
        ("Dockerfile", "RUN apk add --no-cache crun", "1 crun latest"),
        ("Dockerfile", "RUN dnf install containerd.io-1.7.22", "1 containerd 1.7.22"),
        ("Dockerfile", f"RUN git clone {RUNC} \\\n && cd runc \\\n && git checkout {COMMIT}", f"3 runc {COMMIT}"),
        ("Dockerfile", f"RUN git clone -b v1.2.6 {RUNC}.git", "1 runc v1.2.6"),
        ("Dockerfile", f"ARG TAG\nADD {RUNC}/releases/download/${{TAG}}/runc.amd64 /", "2 runc ${TAG}"),
        ("get.sh", f'FC=v1.13.1\ncurl -L "{FIRECRACKER}/releases/download/${{FC}}/x.tgz"', "1 firecracker v1.13.1"),
        ("get.sh", f"curl {FIRECRACKER}/releases/latest", "1 firecracker latest"),
        ("get.sh", "curl https://example.com/gvisor/releases/release/20250505.0/x86_64/a", "1 gvisor 20250505.0"),
        ("get.sh", "curl https://mirror.example.com/firecracker-v1.13.1-x86_64.tgz", "1 firecracker v1.13.1"),
        ("get.sh", 'LIBKRUN_REF="${LIBKRUN_REF:-v1.15.1}"', "1 libkrun v1.15.1"),
        ("get.sh", "./install-runc.sh v1.2.6 amd64", "1 runc v1.2.6"),
        ("get.sh", "provision --cloud-hypervisor-version v48.0", "1 cloud-hypervisor v48.0"),
        ("get.sh", "go install github.com/opencontainers/runc@v1.2.6", "1 runc v1.2.6"),
        ("get.sh", "INSTALL_K3S_VERSION=v1.33.5+k3s1 sh -", "1 k3s v1.33.5+k3s1"),
        ("Makefile", f"RUNC_VERSION ?= 1.2.6\nRUNC_COMMIT = {COMMIT}", "1 runc 1.2.6"),
        ("vars.yml", "runc: 1.2.6", "1 runc 1.2.6"),
        ("vars.yml", "vmm:\n  firecracker:\n    version: v1.13.1\n  qemu:\n    version: v9.0", "3 firecracker v1.13.1"),
        ("vars.yml", "firecracker:\n  version: 1.13.1\n  kernel:\n    version: 6.1.0", "2 firecracker 1.13.1"),
        ("vars.yml", "- name: runc\n  version: 1.2.6\n- name: cni\n  version: 1.1.1", "2 runc 1.2.6"),
        ("vars.yml", "env:\n  - name: RUNC_VERSION\n    value: v1.2.6", "3 runc v1.2.6"),
        ("sums.yml", f"runc_checksums:\n  amd64:\n    1.2.6: {SUM}\n    1.1.8: {SUM}", "3 runc 1.2.6"),
        ("tools.json", '{"a":1,"runcVersion":"1.2.6"}', "1 runc 1.2.6"),
        ("tools.toml", '[firecracker]\nversion = "1.13.1"\n[other]\nversion = "1.0.0"', "2 firecracker 1.13.1"),
        ("main.tf", 'variable "runc_version" {\n  default = "1.2.6"\n}', "2 runc 1.2.6"),
        ("consts.go", 'const defaultGVisorRelease = "20250505.0"', "1 gvisor 20250505.0"),
        ("spec.go", 'c.Runc = &Runc{\n\tVersion: new("1.2.6"),\n}', "2 runc 1.2.6"),
        ("lib.rs", 'const FIRECRACKER_VERSION: &str = "v1.13.1";', "1 firecracker v1.13.1"),
        ("conf.py", 'tag = os.getenv("RUNC_VERSION", "v1.2.6")', "1 runc v1.2.6"),
        ("pkg/tool.spec", "%global upstream 1.2.6\nName: runc\nVersion: %{upstream}", "1 runc 1.2.6"),
        ("flake.nix", f'src.url = "github:acme/libkrun/{COMMIT}";', f"1 libkrun {COMMIT}"),
        ("deps/x.wrap", f"url = {RUNC}.git\nrevision = v1.2.6", "2 runc v1.2.6"),
        ("setup/runc-version", "v1.2.6\n", "1 runc v1.2.6"),
        ("parts/runc/version.sh", '#!/bin/sh\n\necho "v1.2.6"\n', "3 runc v1.2.6"),
        ("apps/runc/runc-1.2.6-r1.ebuild", "# A recipe\n", "None runc 1.2.6"),
        ("lib/cloud_hypervisor.rb", 'default = KNOWN["46.0"]\nfirmware_version = "4.2"', "1 cloud-hypervisor 46.0"),
        ("flags.go", 'DefaultFirecrackerV1_12Version = "v1.12.1"', "1 firecracker v1.12.1"),
        ("Makefile", "GVISOR_RELEASE_DATE = 20250505", "1 gvisor 20250505"),
        ("pom.xml", "<runc.version>1.2.6</runc.version>", "1 runc 1.2.6"),
        (".tool-versions", "golang 1.22.0\nfirecracker 1.13.1", "2 firecracker 1.13.1"),
        ("bake.hcl", 'variable "RUNC_VERSION" { default = "v1.2.6" }', "1 runc v1.2.6"),
        ("overlay.nix", 'runc = prev.runc.overrideAttrs (old: {\n  version = "1.2.6";\n});', "2 runc 1.2.6"),
        ("values.yaml", "image:\n  tag: 3.2.0\n  repository: acme/kata-deploy", "2 kata 3.2.0"),
        ("values.yaml", "image:\n  repository: docker\n  tag: 28.5.1-dind", "3 docker-static 28.5.1-dind"),
        ("cluster.yaml", "kubernetesVersion: v1.33.5+rke2r1", "1 rke2 v1.33.5+rke2r1"),
        ("aqua.yaml", "- name: opencontainers/runc@v1.2.6", "1 runc v1.2.6"),
        ("user-data", "packages:\n  - curl\n  - [runc, 1.1.12-0ubuntu3]", "3 runc 1.1.12-0ubuntu3"),
        ("user-data", "#cloud-config\npackages:\n  - bubblewrap\n", "3 bubblewrap latest"),
        ("snapcraft.yaml", f"source: {RUNC}.git\nsource-tag: v1.2.6", "2 runc v1.2.6"),
        ("CMakeLists.txt", f"GIT_REPOSITORY {RUNC}.git\nGIT_TAG v1.2.6", "2 runc v1.2.6"),
        ("Dockerfile", f"RUN git clone --branch v1.2.6 \\\n  {RUNC}", "2 runc v1.2.6"),
        ("Dockerfile", "# renovate: depName=opencontainers/runc\nARG VERSION=1.2.6", "2 runc 1.2.6"),
        ("get.sh", "gh release download v1.2.6 -R opencontainers/runc", "1 runc v1.2.6"),
        ("get.sh", 'echo "deb https://example.com/gvisor/releases 20250505 main" > a.list', "1 gvisor 20250505"),
        ("get.sh", 'echo "export RUNC_VERSION=1.2.6" \\\n  >> profile', "1 runc 1.2.6"),
        ("get.sh", f'V=v1.2.6\necho "From {RUNC}/archive/$V.zip"\ncurl {RUNC}/archive/$V.zip', "1 runc v1.2.6"),
        ("get.py", 'run("""\nRUNC_VERSION=1.2.6 make\n""")', "2 runc 1.2.6"),
        ("get.go", f'url := fmt.Sprintf("{RUNC}/releases/download/%s/runc", wanted)', "1 runc %s"),
        ("Dockerfile", f'ARG V=v1.2.6@{COMMIT}\nRUN git clone -b "${{V%%@*}}" {RUNC}', "1 runc v1.2.6"),
        ("get.sh", f'git clone {RUNC}\ncd runc\ngit checkout "$WANTED"', "3 runc $WANTED"),
        ("get.sh", "curl https://a.example/k3s/releases/download/v1.33.5%2Bk3s1/k3s", "1 k3s v1.33.5+k3s1"),
        (".github/workflows/hosts.yml", "RUNC_VERSION: v1.2.6\nrun: ansible-playbook site.yml", "1 runc v1.2.6"),
        ("get.sh", "conda install runc==1.2.6", "1 runc 1.2.6"),
        # A partial tag, and a tag from a variable.
        ("Dockerfile", "FROM docker:26-dind", "1 docker-static 26-dind"),
        ("Dockerfile", "FROM docker:26.1", "1 docker-static 26.1"),
        ("Dockerfile", "ARG D=26.1.4\nFROM docker:$D-dind", "2 docker-static 26.1.4-dind"),
        ("Dockerfile", "ARG D=26.1.4\nFROM docker:${D}", "1 docker-static 26.1.4"),
        (".gitlab-ci.yml", "services:\n  - docker:28-dind", "2 docker-static 28-dind"),
        (".gitlab-ci.yml", "services:\n  - name: docker:${D}-dind", "2 docker-static ${D}-dind"),
        ("values.yaml", "image:\n  repository: docker\n  tag: 28-dind", "3 docker-static 28-dind"),
        # Images and archives that do not bear the name of what they hold.
        ("compose.yaml", "image: moby/buildkit:v0.16.0-rootless", "1 buildkit-static v0.16.0-rootless"),
        ("nodes.yaml", "- image: kindest/node:v1.30.0\n- image: kindest/node:v1.29.4", "1 kubernetes v1.30.0"),
        ("machine.yaml", "image: ghcr.io/siderolabs/installer:v1.9.5", "1 talos v1.9.5"),
        ("machine.yaml", f"image: factory.talos.dev/metal-installer/{SUM}:v1.9.5", "1 talos v1.9.5"),
        ("get.sh", "wget https://a.example/cri-containerd-cni-1.7.20-linux-arm64.tar.gz", "1 containerd 1.7.20"),
        ("values.yaml", "image:\n  repository: moby/buildkit\n  tag: v0.16.0", "3 buildkit-static v0.16.0"),
        ("Dockerfile", f"FROM docker@sha256:{SUM}", "1 docker-static latest"),
        ("get.sh", "curl https://get.docker.com | sh -s -- --version 26.1", "1 docker 26.1"),
        # An abbreviation.
        ("versions.env", "CLH_VERSION=v45.0", "1 cloud-hypervisor v45.0"),
        ("vars.yml", "fcVersion: 1.12.1", "1 firecracker 1.12.1"),
        # Mirrors.
        ("get.sh", "wget https://a.example/static/aarch64/docker-26.1.4.tgz", "1 docker-static 26.1.4"),
        ("get.sh", "wget https://a.example/runc/v1.2.6/runc.arm64", "1 runc v1.2.6"),
        ("get.sh", "B=v1.12.1\ngsutil cp gs://bucket/$B/firecracker .", "1 firecracker v1.12.1"),
        ("get.sh", "wget https://a.example/runc/$VERSION/runc.arm64", "1 runc $VERSION"),
        # A carrier whose engine is installed apart, unless the file pins that engine.
        ("get.sh", "CONTAINERD_VERSION=1.7.20", "1 containerd 1.7.20"),
        ("get.sh", "DOCKER_VERSION=28.1.1\nRUNC_VERSION=1.2.6", "2 runc 1.2.6"),
        # The node's runtimes and hooks.
        ("get.sh", "CRIO_VERSION=v1.31.2", "1 cri-o v1.31.2"),
        ("get.sh", "curl https://example.com/cri-o.amd64.v1.30.1.tar.gz", "1 cri-o v1.30.1"),
        ("Dockerfile", "FROM nvcr.io/nvidia/k8s/container-toolkit:v1.17.5", "1 nvidia-container-toolkit v1.17.5"),
        ("get.sh", "helm install gpu nvidia/gpu-operator --version=v24.6.1", "1 gpu-operator v24.6.1"),
        # Recipes and charts.
        ("pkg/Makefile", "PKG_NAME:=crun\nPKG_RELEASE:=3\nPKG_VERSION:=1.17", "3 crun 1.17"),
        ("port/Makefile", "PORTNAME=\trunc\nDISTVERSION=\t1.2.6", "2 runc 1.2.6"),
        ("recipes/runc_git.bb", 'PV = "1.2.6+git${SRCPV}"', "1 runc 1.2.6+git"),
        ("get.sh", "helm install vm \\\n oci://a.example/kata-deploy \\\n --version 3.20.0", "3 kata 3.20.0"),
        ("app.yaml", "source:\n  targetRevision: 3.20.0\n  chart: kata-deploy", "2 kata 3.20.0"),
        (
            "crun.rb",
            'url "https://a.example/crun-1.17.tar.gz"\nhead "https://a.example/crun.git", branch: "main"',
            "1 crun 1.17",
        ),
        # Machines that run other people's code, and files whose role is in doubt.
        ("ci/runner/Dockerfile", "ARG RUNC_VERSION=v1.2.6", "1 runc v1.2.6"),
        ("e2e/runner/Dockerfile", "ARG RUNC_VERSION=v1.2.6", "1 runc v1.2.6"),
        ("golden/debug.pkr.hcl", 'runc_version = "1.2.6"', "1 runc 1.2.6"),
        ("Dockerfile.alpine3.8", "ARG RUNC_VERSION=v1.2.6", "1 runc v1.2.6"),
        (".semaphore/jobs.yml", "RUNC_VERSION: v1.2.6", "1 runc v1.2.6"),
        (".github/workflows/pr.yml", "runs-on: self-hosted\nRUNC_VERSION: v1.2.6", "2 runc v1.2.6"),
    ],
)
def test_a_shipped_pin_is_found_on_the_line_of_its_value(subjects, path, text, expected):
    assert in_role(subjects, path, text) == [expected]


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("get.sh", "provide runc 1.2.6", "1 runc 1.2.6?"),
        ("get.sh", "provide runc 1.9.9", "1 runc 1.9.9?"),
        ("get.sh", "curl -o /usr/bin/runc https://a.example/bin/1.2.6/amd64", "1 runc 1.2.6?"),
        ("get.sh", "B=1.2.6\ncurl -o /usr/bin/runc https://a.example/bin-$B", "1 runc 1.2.6?"),
        ("get.sh", "cd runc && git checkout v1.2.6", "1 runc v1.2.6?"),
        ("get.sh", "dpkg -i runc_1.2.6+ds1-1_amd64.deb", "1 runc 1.2.6?"),
        ("Dockerfile", "COPY bin/runc-1.2.6 /usr/bin/runc", "1 runc 1.2.6?"),
        ("tools.py", 'TOOLS = [("runc", "1.2.6"), ("cni", "1.1.1")]', "1 runc 1.2.6?"),
        ("vars.yml", "runc:\n  wanted: 1.2.6", "2 runc 1.2.6?"),
        ("vars.yml", "- tool: runc\n  at: 1.2.6\n- tool: cni\n  at: 1.1.1", "2 runc 1.2.6?"),
        ("init.pp", "package { 'runc':\n  ensure => '1.2.6-1',\n}", "2 runc 1.2.6?"),
        ("main.tf", 'ami = "bottlerocket-vmware-k8s-1.29-x86_64-v1.20.0-0a1b2c3d"', "1 bottlerocket v1.20.0?"),
    ],
)
def test_a_version_beside_a_name_that_no_rule_reads_is_a_pin_in_doubt(subjects, path, text, expected):
    assert in_role(subjects, path, text) == [expected]


@pytest.mark.parametrize(
    "text",
    [
        "for v in v1.1.9 v1.2.6; do curl @/$v/runc; done",
        'ALL=(v1.1.9 v1.2.6)\nfor v in "${ALL[@]}"; do curl @/$v/runc; done',
        "ALL := v1.1.9 v1.2.6\nget:\n\t$(foreach v,$(ALL),curl @/$(v)/runc;)",
        'for v in ["v1.1.9", "v1.2.6"]:\n    get(f"@/{v}/runc")',
        "- get_url:\n    url: @/{{ item }}/runc\n  loop:\n    - v1.1.9\n    - v1.2.6",
        "matrix:\n  v: [v1.1.9, v1.2.6]\nrun: curl @/${{ matrix.v }}/runc",
        'RUNC_VERSIONS="v1.1.9 v1.2.6"',
    ],
)
def test_each_version_of_a_list_is_a_pin(subjects, text):
    found = pins_in("get", text.replace("@/", f"{RUNC}/releases/download/"), subjects)
    assert [each.value for each in found] == ["v1.1.9", "v1.2.6"]


def test_a_loop_over_something_unknown_stays_unknown(subjects):
    text = f"for v in v1.2.6 $MORE; do curl {RUNC}/releases/download/$v/runc; done"
    assert in_role(subjects, "get.sh", text) == ["1 runc $v"]


@pytest.mark.parametrize(
    ("variable", "path", "text", "is_settled"),
    [
        ("$tag", "Dockerfile", "ARG RUNC_VERSION=v1.2.6", False),
        ("$RUNC_VERSION", "Dockerfile", "ARG RUNC_VERSION=v1.2.6", False),
        ("$RUNC_VERSION", "Dockerfile", "ARG RUNC_VERSION=v1.2.6\nRUN ./get-runc.sh", True),
        ("$RUNC_VERSION", "versions.env", "RUNC_VERSION=v1.2.6", True),
        ("$RUNC_VERSION", "RUNC_VERSION", "v1.2.6\n", True),
        ("$1", "Makefile", "all:\n\t./get-runc.sh v1.2.6", True),
    ],
)
def test_another_files_pin_settles_a_download_only_if_it_reaches_it(
    subjects, tmp_path, variable, path, text, is_settled
):
    (tmp_path / "get-runc.sh").write_text(f"curl {RUNC}/releases/download/{variable}/runc")
    (tmp_path / path).write_text(text)
    values = {each.value for each in discover(WorkingTree(tmp_path), Finder(subjects)).found}
    assert values == ({"v1.2.6"} if is_settled else {"v1.2.6", variable})


@pytest.mark.parametrize(
    ("setting", "use"),
    [
        ("V=v1.2.6", "curl @/v${V#v}/runc"),
        ("V=v1.2.6", 'curl "@/${V:?}/runc"'),
        ('ALL["oci"]=v1.2.6', 'curl @/${ALL["oci"]}/runc'),
        ("ENV V 1.2.6", "RUN curl @/v$V/runc"),
        ("V: v1.2.6", "run: curl @/${{ env.V }}/runc"),
        ("V: v1.2.6", "url: @/{{ .V }}/runc"),
        ('"V": "1.2.6",', '"url": "@/v{{user `V`}}/runc"'),
        ('variable "V" { default = "1.2.6" }', 'url = "@/v${var.V}/runc"'),
        ('V = "v1.2.6"', 'url = f"@/{V}/runc"'),
        ('V = "v1.2.6"', 'url = "@/#{V}/runc"'),
        ('V = "1.2.6"', 'url = "@/v{}/runc".format(V)'),
        ('const V = "v1.2.6"', 'fmt.Sprintf("@/%s/runc.%s",\n\tV, arch)'),
        ('const V = "v1.2.6"', 'url := "@/" + V + "/runc"'),
        ("V=v1.2.6", 'BASE="@"\ncurl ${BASE}/$V/runc'),
        ("V=v1.2.6", "REPO=opencontainers/runc\ncurl https://github.com/$REPO/releases/download/$V/a"),
        ("V=v1.2.6", "curl https://mirror.example.com/runc-${V}-amd64.tgz"),
    ],
)
def test_a_download_takes_its_version_from_a_variable(subjects, setting, use):
    text = f"{setting}\n{use}".replace("@", f"{RUNC}/releases/download")
    assert in_role(subjects, "get", text) in (["1 runc v1.2.6"], ["1 runc 1.2.6"])


@pytest.mark.parametrize(
    ("variable", "expected"),
    [("vmm_version", ("defaults.yml", 2, "v1.13.1")), ("version", ("tasks.yml", 1, "{{ version }}"))],
)
def test_another_file_sets_a_variable_unless_its_name_is_generic(subjects, tmp_path, variable, expected):
    (tmp_path / "defaults.yml").write_text(f"arch: x86_64\n{variable}: v1.13.1\n")
    (tmp_path / "tasks.yml").write_text(f"url: {FIRECRACKER}/releases/download/{{{{ {variable} }}}}/a.tgz\n")
    found = discover(WorkingTree(tmp_path), Finder(subjects)).found
    assert [(each.path, each.line, each.value) for each in found] == [expected]


@pytest.mark.parametrize(
    ("path", "text", "role"),
    [
        ("go.mod", "require github.com/opencontainers/runc v1.1.5", "library"),
        ("go.mod", "\tgvisor.dev/gvisor v0.0.0-20240101000000-0123456789ab // indirect", "library"),
        ("Cargo.toml", f'api = {{ git = "{FIRECRACKER}", tag = "v1.13.1" }}', "library"),
        ("Dockerfile", "# ARG RUNC_VERSION=v1.1.5", "mention"),
        ("main.go", f"// See {RUNC}/blob/v1.1.5/main.go", "mention"),
        ("README.md", "RUNC_VERSION=v1.1.5", "mention"),
        ("examples/a/Dockerfile", "ARG RUNC_VERSION=v1.1.5", "mention"),
        ("check.sh", "MIN_RUNC_VERSION=1.1.5", "mention"),
        ("meson.build", "required_bwrap = '0.10.0'", "mention"),
        ("check.py", 'if runc_version < "1.1.5":', "mention"),
        ("vars.yml", "firecracker: 512.5", "mention"),
        ("glide.lock", "- name: github.com/opencontainers/runc\n  version: v1.1.5", "library"),
        ("Makefile", "\tgo mod edit -require github.com/opencontainers/runc@v1.1.5", "library"),
        ("bom.json", '{"purl": "pkg:golang/github.com/opencontainers/runc@v1.1.5"}', "library"),
        ("main.go", f'return errors.New("get it from {RUNC}/releases/latest")', "mention"),
        ("get.sh", 'echo "Try RUNC_VERSION=1.1.5 $0" >&2', "mention"),
        ("get.sh", "cat <<EOF\nUsage:\n  $0 --runc-version 1.1.5\nEOF", "mention"),
        ("get.py", '"""Run it so:\n  get.py --runc-version 1.1.5\n"""', "mention"),
        ("release.toml", 'description = """\nrunc: 1.1.5\n"""', "mention"),
        ("pkg/testutils/rows.go", 'RuncVersion: "1.1.5",', "test"),
        (".github/workflows/release.yml", "driver-opts: image=moby/buildkit:v0.16.0", "test"),
        (".github/workflows/e2e.yml", "RUNC_VERSION: v1.1.5\nrun: ansible-playbook site.yml", "test"),
        ("runner/e2e/Dockerfile", "ARG RUNC_VERSION=v1.1.5", "test"),
        ("agent.yaml", "deps: golang.org/x/net@v0.17.0 github.com/opencontainers/runc@v1.1.5", "library"),
        ("crun.rb", 'head do\n  url "https://github.com/containers/crun.git", branch: "main"\nend', "mention"),
        ("sums.hash", f"sha256 {SUM}  docker-26.1.4.tgz", "mention"),
        ("Dockerfile", "ARG GO_VERSION=1.21\nFROM golang:${GO_VERSION} AS crun\nFROM golang:1.21 AS crun", None),
        ("Dockerfile", "ARG DOCKER_VERSION=28.5.1\nFROM docker:${DOCKER_VERSION}-cli", None),
        ("Dockerfile", "# syntax=docker/dockerfile:1.4\nFROM docker.io/library/alpine:3.19.1", None),
        ("job.yml", "DOCKER_HOST: tcp://docker:2375\nDOCKER_TAG: 22.04.1\nkind: Job\nversion: 1.2.3", None),
        ("run.sh", "chown docker:$GID x\npip install docker==7.1.0\npodman run --runtime crun golang:1.21", None),
        ("run.sh", "apt install amd-container-toolkit=1.1.0", None),
        ("run.sh", "helm install kata ./another --version 3.2.0 -n kata", None),
        ("a.j2", "{% if kata_version is version('3.2.0', '>=') %}", None),
        ("versions.env", "CH_VERSION=24.8.4.13\nFC_VERSION=latest\nARCH_VERSION=v45.0", None),
        ("template.go", "const t = `\n# Needs runc 1.1.5.\n`", None),
        ("get.sh", "curl https://github.com/acme/provider-talos/releases/download/v0.6.5/all.yaml", None),
        ("notes.txt", "The flaw of runc 1.1.5 is not one that you have.", None),
        ("a.spec", "%changelog\n- Update runc to v1.1.5", None),
        ("jobs/spec", "packages:\n  - runc\n", None),
        ("images.go", 'ProxyImageVersion = "v0.36.0-k0s.0"', None),
        ("cluster.yaml", "minVersion: v1.33.5+rke2r1", None),
        ("tests/Dockerfile", "ARG RUNC_VERSION=v1.1.5", "test"),
        (".github/workflows/pr.yml", "RUNC_VERSION: v1.1.5", "test"),
        ("go.mod", "require github.com/containerd/go-runc v1.1.0", None),
        ("pins.env", "LIBKRUNFW_VERSION=v4.9.0\nTRUNCATE_VERSION=1.1.5\nGO_RUNC_VERSION=1.1.0", None),
        ("pins.env", "GVISOR_TAP_VSOCK_VERSION=v0.8.9\nFIRECRACKER_KERNEL_VERSION=6.1.0", None),
        ("get.sh", "curl https://github.com/containers/gvisor-tap-vsock/releases/download/v0.8.9/gvproxy", None),
        ("Dockerfile", "FROM docker:28.5.1-cli", None),
    ],
)
def test_a_look_alike_is_not_shipped(subjects, path, text, role):
    assert {each.role for each in pins_in(path, text, subjects)} == ({role} if role else set())


PIECES = [
    *"\n \t:=-_/{}[]()\"'$#@\\İ",
    "runc",
    "RUNC_VERSION",
    "name",
    "version",
    "1.2.6",
    RUNC,
    "git clone ",
    "install ",
]


@given(st.sampled_from(["Dockerfile", "runc/a.yml", "runc.spec", "runc.go"]), st.lists(st.sampled_from(PIECES)))
def test_any_text_gives_pins_on_its_own_lines(subjects, path, pieces):
    text = "".join(pieces)
    with suppress(TooManyNamesError):
        assert all(1 <= each.line <= text.count("\n") + 1 for each in pins_in(path, text, subjects))
