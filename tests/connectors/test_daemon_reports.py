"""`version` and `info` of Docker, Podman and nerdctl."""

import json
from datetime import UTC, date, datetime

import pytest

from connectors.inventory.files import InventoryOptions, inventory_files, read_hosts
from models.versions.spelling import parse_spelling
from pipelines.home.settings import load_settings

SETTINGS = load_settings(None)
UPSTREAM, DEBIANS = "v1.1.12-0-g51d5e94", "1.1.5+ds1-1+deb12u1"


@pytest.fixture
def read(tmp_path):
    def read(document, **options):
        (tmp_path / "a.json").write_text(document if isinstance(document, str) else json.dumps(document))
        (file,) = inventory_files(tmp_path, print)
        return read_hosts(file, SETTINGS, InventoryOptions(**options), date(2026, 6, 1), print)

    return read


def brief(hosts):
    return [" ".join(filter(None, (host.name, host.engine, host.version, host.distro))) for host in hosts]


def version(components, platform="Docker Engine - Community"):
    """Each component is a version, or a version with its commit."""
    told = {name: (each, "") if isinstance(each, str) else each for name, each in components.items()}
    listed = [
        {"Name": name, "Version": number, "Details": {"GitCommit": commit}} for name, (number, commit) in told.items()
    ]
    return {"Server": {"Platform": {"Name": platform}, "Components": listed}}


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        (version({"Engine": "28.2.2", "runc": "1.2.5", "docker-init": "0.19"}), ["docker 28.2.2", "runc 1.2.5"]),
        (
            version({"Engine": "20.10.24+dfsg1", "runc": ("1.1.5+ds1", DEBIANS)}, ""),
            ["docker 20.10.24+dfsg1", f"runc {DEBIANS}"],
        ),
        (version({"Engine": "25.0.5", "runc": ("1.1.11", "4bccb38")}, ""), ["docker 25.0.5", "runc 1.1.11+distro"]),
        (version({"Engine": "24.0.7-ce", "runc": "1.1.11"}), ["docker 24.0.7-ce", "runc 1.1.11+distro"]),
        (version({"Engine": "25.0.5", "runc": ("1.1.12", UPSTREAM)}, ""), ["docker 25.0.5", "runc 1.1.12"]),
        (version({"Podman Engine": "5.0", "OCI Runtime (crun)": "crun version 1.21\ncommit: 1"}), ["crun 1.21"]),
        (version({"Podman Engine": "3.0", "OCI Runtime (runc)": "runc version spec: 1.0.2-dev"}), ["runc unknown"]),
        (version({"Podman Engine": "5.0"}), ["unidentified unknown"]),
        (
            {
                "Server": {
                    "Components": [{"Name": "containerd", "Version": "v2.0.4"}, {"Name": "runc", "Version": "1.2.6"}]
                }
            },
            ["containerd v2.0.4", "runc 1.2.6"],
        ),
        ({"Client": {"Version": "28.2.2"}, "Server": None}, ["unidentified unknown"]),
        ('{"Client":{"Version":"28.2.2"}}\nCannot connect to the Docker daemon\n', ["unidentified unknown"]),
    ],
)
def test_version_gives_the_server_s_builds(read, document, expected):
    assert brief(read(document)) == [f"a {each}" for each in expected]


def test_a_bare_number_from_a_distro_s_daemon_may_carry_backports(read):
    _, runc = read(version({"Engine": "25.0.5", "runc": "1.1.11"}, ""))
    spelling = parse_spelling(runc.version)
    assert (str(spelling.label), spelling.repackaged) == ("1.1.11", True)


def info(commit, **more):
    stock = {"runc": {"path": "runc"}, "io.containerd.runc.v2": {"path": "runc"}}
    fields = {"Name": "ci-1", "ServerVersion": "26.1.5", "OperatingSystem": "Debian GNU/Linux 12 (bookworm)"}
    return fields | {"DefaultRuntime": "runc", "Runtimes": stock, "RuncCommit": {"ID": commit}} | more


def features(prefix, number):
    annotations = {f"{prefix}.version": number, "io.github.seccomp.libseccomp.version": "2.5.4"}
    return {"status": {"org.opencontainers.runtime-spec.features": json.dumps({"annotations": annotations})}}


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        (info(UPSTREAM), [f"runc {UPSTREAM}"]),
        (info(DEBIANS), [f"runc {DEBIANS} Debian:12"]),
        (info("N/A"), []),
        (info(UPSTREAM, Runtimes={"runc": features("org.opencontainers.runc", "1.1.12\n")}), ["runc 1.1.12"]),
        (info("4bccb38", Runtimes={"runc": features("org.opencontainers.runc", "1.1.11")}), ["runc 1.1.11+distro"]),
        (info("0a1b2c3", DefaultRuntime="crun"), ["crun 0a1b2c3"]),
        (
            info("", Runtimes={"runsc": {}, "crun": features("run.oci.crun", "1.21")}),
            ["crun 1.21+distro", "gvisor unknown"],
        ),
    ],
)
def test_docker_info_gives_its_runtimes(read, document, expected):
    assert sorted(brief(read(document))) == sorted(f"ci-1 {each}" for each in ["docker 26.1.5", *expected])


def test_info_names_and_dates_its_host(read):
    first, second = info("", SystemTime="2026-03-01T02:00:00.123456789+02:00"), info("", Name="ci-2")
    assert read(first)[0].observed_at == datetime(2026, 3, 1, 0, 0, 0, 123456, UTC)
    assert brief(read(first, host="b")) == ["b docker 26.1.5"]
    assert brief(read(f"{json.dumps(first)}\n{json.dumps(second)}")) == ["ci-1 docker 26.1.5", "ci-2 docker 26.1.5"]


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ({"Name": "", "ServerVersion": "", "ServerErrors": ["no daemon"]}, "a unidentified unknown"),
        (info("", ServerVersion="5.3.1", BuildahVersion="1.38.0"), "ci-1 unidentified unknown"),
        ({"Name": "ci-1", "ServerVersion": "v2.0.4"}, "ci-1 containerd v2.0.4"),
    ],
)
def test_only_docker_s_own_info_is_docker(read, document, expected):
    assert brief(read(document)) == [expected]


@pytest.mark.parametrize(
    ("name", "package", "printed", "expected"),
    [
        ("crun", "crun-1.19.1-1.el9.x86_64", "crun version 1.19.1\nspec: 1.0.0", "crun 1.19.1-1.el9 Red Hat:9"),
        ("crun", "crun_1.8.1-1+deb12u1_amd64", "crun version 1.8.1", "crun 1.8.1-1+deb12u1 Red Hat:9"),
        ("/opt/crun", "Unknown", "crun version 1.21", "crun 1.21"),
        ("crun", "crun-1.21-1.el9.x86_64", "crun version 1.19", "crun 1.19"),
        ("runc", "containerd.io-1.6.28-3.1.el9.x86_64", "runc version 1.1.12", "runc 1.1.12"),
        ("runc", "containerd.io-1.4.3-3.1.el8.x86_64", "runc version spec: 1.0.2-dev", "runc unknown"),
        ("runc", "runc-1.0.0-56.rc8.el9.x86_64", "runc version spec: 1.0.1-dev", "runc 1.0.0-56.rc8.el9 Red Hat:9"),
    ],
)
def test_podman_info_gives_the_package_where_it_is_the_runtime_s(read, name, package, printed, expected):
    host = {"hostname": "build-1", "distribution": {"distribution": '"rhel"', "version": "9.5"}}
    runtime = {"name": name, "package": package, "version": printed}
    assert brief(read({"host": host | {"ociRuntime": runtime}})) == [f"build-1 {expected}"]
