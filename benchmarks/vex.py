"""Whether real Grype and Trivy act on `export openvex`, offline, on small databases and images that are made here.

    micromamba create -p /tmp/scanners -c conda-forge grype syft trivy
    PATH=/tmp/scanners/bin:$PATH uv run python benchmarks/vex.py

Both databases call every runc affected. The statement on one build must clear that build, and no other. Exits 1 if not.
"""

import hashlib
import io
import json
import os
import shutil
import sqlite3
import struct
import subprocess
import sys
import tarfile
import tempfile
from contextlib import closing
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

FLAW = "CVE-2024-21626"
PAGE = 4096


class Build(NamedTuple):
    distro: str
    release: str
    runc: str


# A build that pinlag clears, and builds of which it is told nothing.
CASES = {
    Build("debian", "12.11", "1.3.3+ds1-1"): [
        Build("debian", "12.11", "1.1.11+ds1-1"),
        Build("ubuntu", "24.04", "1.3.3+ds1-1"),
    ],
    Build("debian", "12.11", "2:1.3.3-1"): [Build("debian", "12.11", "2:1.3.3-2")],
    Build("alpine", "3.20.3", "1.3.3-r1"): [Build("alpine", "3.20.3", "1.3.3-r0")],
    Build("almalinux", "9.4", "4:1.3.3-1.el9"): [
        Build("almalinux", "9.4", "1:1.3.3-1.el9"),
        Build("rocky", "9.4", "4:1.3.3-1.el9"),
    ],
}
# Each distro's bucket in Trivy's database, and its name, release and kind of package in Grype's.
DISTROS = {
    "debian 12": ("debian", "12", "", "deb"),
    "ubuntu 24.04": ("ubuntu", "24", "04", "deb"),
    "alpine 3.20": ("alpine", "3", "20", "apk"),
    "alma 9": ("redhat", "9", "", "rpm"),
    "rocky 9": None,
}
_OFFLINE = ["--skip-db-update", "--skip-java-db-update", "--skip-version-check", "--offline-scan", "--quiet"]
MAKERS = {
    "syft CycloneDX": ["syft", "--quiet", "-o", "cyclonedx-json", "--from", "docker-archive"],
    "syft SPDX": ["syft", "--quiet", "-o", "spdx-json", "--from", "docker-archive"],
    "Trivy CycloneDX": ["trivy", "image", *_OFFLINE, "--format", "cyclonedx", "--input"],
    "Trivy SPDX": ["trivy", "image", *_OFFLINE, "--format", "spdx-json", "--input"],
}
# The SBOM that pinlag imports, and the one that is scanned. Each is of another tool, or of another format.
PAIRS = [
    ("syft CycloneDX", "Trivy CycloneDX"),
    ("syft SPDX", "syft CycloneDX"),
    ("Trivy CycloneDX", "syft SPDX"),
    ("Trivy SPDX", "Trivy CycloneDX"),
]


def run(*command: object) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{command[0]} failed: {done.stderr}")
    return done.stdout


def reports_flaw(scanner: str, build: Build, sbom: Path, *options: object) -> bool:
    """Each scanner is told the distro, which it does not always recognise in the other's SBOM."""
    if scanner == "Grype":
        distro = f"{build.distro.replace('rocky', 'rockylinux')}:{build.release}"
        matches = json.loads(run("grype", f"sbom:{sbom}", "-o", "json", "--distro", distro, *options))["matches"]
        return any(each["vulnerability"]["id"] == FLAW for each in matches)
    distro = f"{build.distro.removesuffix('linux')}/{build.release}"
    report = run("trivy", "sbom", *_OFFLINE, "--format", "json", "--distro", distro, *options, sbom)
    results = json.loads(report).get("Results", [])
    return any(each["VulnerabilityID"] == FLAW for result in results for each in result.get("Vulnerabilities", []))


def make_grype_database(folder: Path) -> None:
    """Importing a file makes Grype add the tables that it lacks. They are then filled, and imported again."""
    with closing(sqlite3.connect(folder / "seed.db")) as seed, seed:
        seed.execute(
            "create table `db_metadata` (`build_timestamp` datetime not null,`model` integer not null,"
            "`revision` integer not null,`addition` integer not null)"
        )
        seed.execute("insert into db_metadata values (datetime(), 6, 1, 0)")
    run("grype", "db", "import", folder / "seed.db")
    filled = shutil.copy(folder / "grype/6/vulnerability.db", folder / "filled.db")
    with closing(sqlite3.connect(filled)) as database, database:

        def add(table: str, **row: object) -> int | None:
            marks = ", ".join("?" * len(row))
            return database.execute(
                f"insert into {table} ({', '.join(row)}) values ({marks})", [*row.values()]
            ).lastrowid

        packages = {kind: add("packages", ecosystem=kind, name="runc") for kind in ("deb", "apk", "rpm")}
        for alias in ("almalinux", "rockylinux"):
            add(
                "operating_system_specifier_overrides",
                alias=alias,
                version="",
                version_pattern="",
                replacement="redhat",
            )
        for name, major, minor, kind in filter(None, DISTROS.values()):
            add("providers", id=name)
            blob = add("blobs", value=json.dumps({"id": FLAW}))
            flaw = add("vulnerability_handles", name=FLAW, status="active", provider_id=name, blob_id=blob)
            system = add(
                "operating_systems",
                name=name,
                release_id=name,
                major_version=major,
                minor_version=minor,
                label_version="",
                channel="",
            )
            ranges = [{"version": {"type": kind, "constraint": "< 99" if kind == "apk" else "< 99:99"}}]
            blob = add("blobs", value=json.dumps({"ranges": ranges}))
            add(
                "affected_package_handles",
                vulnerability_id=flaw,
                operating_system_id=system,
                package_id=packages[kind],
                blob_id=blob,
            )
    run("grype", "db", "import", filled)


def make_trivy_database(folder: Path) -> None:
    buckets: dict[str, Any] = {"vulnerability": {FLAW: json.dumps({"Severity": "HIGH"})}, "data-source": {}}
    for name in DISTROS:
        fixed = "99-r0" if name.startswith("alpine") else "99:99-1"
        buckets[name] = {"runc": {FLAW: json.dumps({"FixedVersion": fixed})}}
    folder.mkdir(parents=True)
    (folder / "trivy.db").write_bytes(bolt_file(buckets))
    (folder / "metadata.json").write_text(json.dumps({"Version": 2}))


def bolt_file(buckets: dict[str, Any]) -> bytes:
    """A bbolt database in which each bucket is one leaf page. Two meta pages and an empty free list come first."""
    pages = [b"", b"", struct.pack("<QHHI", 2, 0x10, 0, 0)]

    def leaf(bucket: dict[str, Any]) -> int:
        elements = data = b""
        for left, (key, value) in zip(range(len(bucket), 0, -1), sorted(bucket.items()), strict=True):
            stored = struct.pack("<QQ", leaf(value), 0) if isinstance(value, dict) else value.encode()
            elements += struct.pack("<IIII", isinstance(value, dict), left * 16 + len(data), len(key), len(stored))
            data += key.encode() + stored
        pages.append(struct.pack("<QHHI", len(pages), 0x02, len(bucket), 0) + elements + data)
        return len(pages) - 1

    root = leaf(buckets)
    for number in (0, 1):
        meta = struct.pack("<IIIIQQQQQ", 0xED0CDAED, 2, PAGE, 0, root, 0, 2, len(pages), number)
        checksum = 0xCBF29CE484222325  # FNV-1a
        for byte in meta:
            checksum = (checksum ^ byte) * 0x100000001B3 % 2**64
        pages[number] = struct.pack("<QHHI", number, 0x04, 0, 0) + meta + struct.pack("<Q", checksum)
    return b"".join(page.ljust(PAGE, b"\0") for page in pages)


def image(build: Build) -> bytes:
    """As `docker save` writes it, with only the files that tell the distro and its one package."""
    files = {"etc/os-release": f'ID={build.distro}\nVERSION_ID="{build.release}"\n'.encode()}
    if build.distro == "alpine":
        files["etc/alpine-release"] = build.release.encode()
        files["lib/apk/db/installed"] = f"P:runc\nV:{build.runc}\nA:x86_64\no:runc\n\n".encode()
    elif build.distro in ("almalinux", "rocky"):
        name = "AlmaLinux" if build.distro == "almalinux" else "Rocky Linux"
        files[f"etc/{build.distro}-release"] = f"{name} release {build.release}\n".encode()
        files["var/lib/rpm/rpmdb.sqlite"] = rpm_database(build.runc)
    else:
        status = f"Package: runc\nStatus: install ok installed\nArchitecture: amd64\nVersion: {build.runc}\n\n"
        files["var/lib/dpkg/status"] = status.encode()
        if build.distro == "debian":
            files["etc/os-release"] = f'ID=debian\nVERSION_ID="{build.release.partition(".")[0]}"\n'.encode()
            files["etc/debian_version"] = build.release.encode()
        else:
            files["etc/os-release"] += b"ID_LIKE=debian\n"
            files["etc/lsb-release"] = f"DISTRIB_ID=Ubuntu\nDISTRIB_RELEASE={build.release}\n".encode()
    layer = archive(files)
    root = {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]}
    config = {"architecture": "amd64", "os": "linux", "config": {}, "rootfs": root}
    manifest = [{"Config": "config.json", "RepoTags": ["example.org/app:1"], "Layers": ["layer.tar"]}]
    return archive(
        {"layer.tar": layer, "config.json": json.dumps(config).encode(), "manifest.json": json.dumps(manifest).encode()}
    )


def rpm_database(version: str) -> bytes:
    epoch, _, rest = version.partition(":")
    number, _, release = rest.partition("-")
    texts = {1000: "runc", 1001: number, 1002: release, 1011: "AlmaLinux", 1022: "x86_64", 1044: f"runc-{rest}.src.rpm"}
    index, data = struct.pack(">IIII", 1003, 4, 0, 1), struct.pack(">I", int(epoch))
    for tag, text in texts.items():
        index += struct.pack(">IIII", tag, 6, len(data), 1)
        data += text.encode() + b"\0"
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("create table Packages (hnum integer primary key, blob blob)")
        database.execute(
            "insert into Packages values (1, ?)", [struct.pack(">II", len(texts) + 1, len(data)) + index + data]
        )
        database.commit()
        return database.serialize()


def archive(files: dict[str, bytes]) -> bytes:
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as tar:
        for name, content in files.items():
            (entry := tarfile.TarInfo(name)).size = len(content)
            tar.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


def sbom_of(folder: Path, build: Build, maker: str) -> Path:
    (saved := folder / "image.tar").write_bytes(image(build))
    (sbom := folder / f"{'-'.join(build)} {maker}.json".replace(":", "_")).write_text(run(*MAKERS[maker], saved))
    return sbom


def main(folder: Path) -> int:
    closed_port = "http://127.0.0.1:9"
    os.environ.update(
        HTTP_PROXY=closed_port,
        HTTPS_PROXY=closed_port,
        GRYPE_DB_CACHE_DIR=str(folder / "grype"),
        GRYPE_DB_AUTO_UPDATE="false",
        GRYPE_CHECK_FOR_APP_UPDATE="false",
        SYFT_CHECK_FOR_APP_UPDATE="false",
        TRIVY_CACHE_DIR=str(folder / "trivy"),
        TRIVY_CACHE_BACKEND="memory",
        TRIVY_DISABLE_TELEMETRY="true",
    )
    make_grype_database(folder)
    make_trivy_database(folder / "trivy/db")
    pinlag = [Path(sys.executable).with_name("pinlag"), "--home", folder / "home"]
    run(*pinlag, "sync", "--offline")
    builds = [each for build, others in CASES.items() for each in (build, *others)]
    sboms = {(build, maker): sbom_of(folder, build, maker) for build in builds for maker in MAKERS}
    run(*pinlag, "import", "sbom", *(sboms[build, maker] for build in CASES for maker in MAKERS))
    faults = 0
    for build, (imported, scanned) in product(CASES, PAIRS):
        vex = folder / "vex.json"
        run(*pinlag, "export", "openvex", vex, "--product", sboms[build, imported].stem, "--vuln", FLAW)
        for scanner in ("Grype", "Trivy"):
            others = ((each, sboms[each, scanned]) for each in CASES[build])
            if not reports_flaw(scanner, build, sboms[build, scanned]):
                outcome = "FAULT: not reported even without the document"
            elif reports_flaw(scanner, build, sboms[build, scanned], "--vex", vex):
                outcome = "FAULT: not suppressed"
            elif not all(reports_flaw(scanner, *each, "--vex", vex) for each in others):
                outcome = "FAULT: not reported for another build"
            else:
                outcome = "suppressed, and for no other build"
            faults += outcome.startswith("FAULT")
            print(f"{' '.join(build):30} imported {imported:16} {scanner} on {scanned:16} {outcome}", flush=True)
    return int(bool(faults))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
