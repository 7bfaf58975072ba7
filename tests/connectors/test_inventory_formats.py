import json
import zipfile
from datetime import date

import openpyxl
import pytest

from connectors.inventory.files import InventoryOptions, inventory_files, read_hosts
from models.errors import InputError
from models.fleet.hosts import Host
from pipelines.home.settings import load_settings

HEADER = ["name", "engine", "version"]
SETTINGS = load_settings(None)


@pytest.fixture
def told():
    return []


@pytest.fixture
def read(tmp_path, told):
    def read(content, releases=(), **options):
        file = tmp_path / "web.example"
        if isinstance(content, openpyxl.Workbook):
            content.save(file)
        else:
            content = json.dumps(content, indent=1) if isinstance(content, dict | list) else content
            file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_hosts(
            file, SETTINGS, InventoryOptions(**options), date(2026, 6, 1), told.append, lambda _: releases
        )

    return read


def brief(hosts):
    return sorted(f"{host.name} {host.engine} {host.version}" for host in hosts)


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def test_a_workbook_with_titles_merged_cells_and_hidden_parts(read, told):
    book = workbook(
        Notes=[["Ask the platform team"]],
        Latest=[["Software", "Version"], ["runc", "1.3.3"]],
        Prod=[
            ["Fleet"],
            [],
            [*HEADER, "since", "pool"],
            ["a", "runc", "1.2.6", date(2026, 2, 1), "ci"],
            [None, "crun", '="1.20"'],
        ],
        Old=[HEADER, ["a", "runc", "1.0.0"], ["b", "Cloud Hypervisor", 44.0]],
    )
    for cells in ("A1:C1", "A4:A5"):
        book["Prod"].merge_cells(cells)
    book["Prod"].row_dimensions[5].hidden = True
    book["Old"].sheet_state = "hidden"
    assert read(book) == [
        Host("a", "runc", "1.2.6", date(2026, 2, 1), pool="ci"),
        Host("a", "crun", "1.20"),
        Host("b", "cloud-hypervisor", "44"),
    ]
    for note in (
        "'Latest': not read",
        "'Notes': not read",
        "row 1: not read",
        "hidden rows are read too (1)",
        "'Old': hidden",
    ):
        assert note in "\n".join(told)


@pytest.mark.parametrize(
    ("cell", "releases", "version"),
    [
        (1.2, ("1.2", "1.20"), "1.2 or 1.20"),
        (1.2, (), "1.2 or 1.20"),
        (1.9, ("1.9", "1.19"), "1.9"),
        (1.21, (), "1.21"),
        ("1.2", ("1.2", "1.20"), "1.2"),
        (date(2006, 1, 2), (), "unknown"),
        ("01.02.2006", (), "unknown"),
    ],
)
def test_a_version_that_a_spreadsheet_may_have_changed_is_not_guessed(read, told, cell, releases, version):
    [host] = read(workbook(Hosts=[HEADER, ["a", "crun", cell]]), releases)
    assert host.version == version
    assert bool(told) == (version != str(cell))


@pytest.mark.parametrize(
    ("cell", "releases", "version"),
    [
        ("1.2", ("1.2", "1.20"), "1.2 or 1.20"),
        ('"1,2"', ("1.2", "1.20"), "1.2 or 1.20"),
        ("v1.2", ("1.2", "1.20"), "v1.2"),
        ("1.14", ("1.14", "1.14.1"), "1.14"),
        ("1.1", ("1.1.0", "1.14.3"), "1.1*"),
        ("1.9", ("1.9.0", "1.14.3"), "1.9"),
        ("44.0", (), "44.0"),
    ],
)
def test_a_number_in_a_csv_stands_for_every_release_that_it_may_be_left_of(read, cell, releases, version):
    assert brief(read(f"name,engine,version\na,crun,{cell}\n", releases)) == [f"a crun {version}"]


def test_of_two_headings_for_the_version_the_installed_one_wins_or_the_user_is_asked(read):
    assert brief(read("Host,Engine,Version,Installed version\na,runc,1.3.3,1.1.9\n")) == ["a runc 1.1.9"]
    text = "Host,Engine,Version,Runtime version\na,runc,1.3.3,1.1.9\n"
    with pytest.raises(InputError, match="is it 'Version' or 'Runtime version'"):
        read(text)
    assert brief(read(text, columns={"version": "Runtime version"})) == ["a runc 1.1.9"]


@pytest.mark.parametrize(
    "saved",
    ["[\n\n]\n", [{"name": "curl", "version": "8.5"}], "name|version\ncurl|8.5\n", "Package,Version\ncurl,8.5\n"],
)
def test_a_host_whose_list_has_no_engine_is_unknown(read, saved):
    assert brief(read(saved)) == ["web.example unidentified unknown"]


def test_another_program_s_copy_does_not_stand_for_a_daemon_s_runc(read):
    text = "host,package,version\na,containerd.io,1.6.20-1\na,buildkit-runc,1.3.3-1\nb,buildkit-runc,1.3.3-1\n"
    assert brief(read(text)) == ["a containerd 1.6.20-1", "a#2 runc 1.3.3-1", "b runc 1.3.3-1"]


@pytest.mark.parametrize("release", ["r3", "3"])
def test_ansible_s_apk_package_keeps_its_release(read, release):
    packages = {"runc": [{"version": "1.1.11", "release": release, "source": "apk"}]}
    assert brief(read({"ansible_facts": {"packages": packages}}, host="a")) == ["a runc 1.1.11-r3"]


DPKG_LEGEND = """Desired=Unknown/Install/Remove/Purge/Hold
| Status=Not/Inst/Conf-files/Unpacked/halF-conf/Half-inst/trig-aWait/Trig-pend
|/ Err?=(none)/Reinst-required (Status,Err: uppercase=bad)
||/ Name     Version  Architecture Description
+++-========-========-============-===========
"""
DPKG = """hi  runc:amd64  1.1.5+ds1-1  amd64  a runtime, for containers
rc  crun        1.8.1-1      amd64  another
un  bubblewrap  <none>       <none> (no description available)
ii  zsh         5.9-4+b2     amd64  a shell
"""
APK = """runc-1.1.14-r0 x86_64 {runc} (Apache-2.0) [upgradable from: runc-1.1.12-r3]
crun-1.15-r0 x86_64 {crun} (GPL-2.0-or-later AND LGPL-2.1-or-later)
runc-doc-1.1.12-r3 x86_64 {runc} (Apache-2.0) [installed]
bubblewrap-0.9.0-r0 x86_64 {bubblewrap} (LGPL-2.0-or-later) [installed]
"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (DPKG_LEGEND + DPKG, ["runc 1.1.5+ds1-1"]),
        (DPKG.replace("runc", "\x1b[01;31m\x1b[Krunc\x1b[m\x1b[K"), ["runc 1.1.5+ds1-1"]),
        (
            "gpg-pubkey-0a1b2c3d-4e5f6a7b\ncontainerd.io-1.6.28-3.1.el9.x86_64\ncrun-1.14.3-1.el9.aarch64\n",
            ["containerd 1.6.28-3.1.el9", "crun 1.14.3-1.el9"],
        ),
        (APK, ["bubblewrap 0.9.0-r0", "runc 1.1.12-r3"]),
        ("musl-1.2.5-r0\nrunc-1.1.12-r3\n", ["runc 1.1.12-r3"]),
        ("zsh-5.8-9.el9.x86_64\n", ["unidentified unknown"]),
    ],
)
def test_a_package_manager_s_plain_list_gives_what_is_installed(read, told, text, expected):
    assert brief(read(text, host="a")) == [f"a {each}" for each in expected]
    assert not any("not read" in line for line in told)


def test_a_line_of_a_list_that_is_no_package_is_named(read, told):
    assert brief(read("crun-1.14.3-1.el9.aarch64\nrunc-1.1", host="a")) == ["a crun 1.14.3-1.el9"]
    assert "no package: 'runc-1.1'" in told[0]


def test_a_formula_is_read_by_its_result_and_refused_without_one(read, tmp_path):
    with pytest.raises(InputError, match="sheet 'Hosts', row 2: version is a formula"):
        read(workbook(Hosts=[HEADER, ["a", "runc", "=Z1"]]))
    with zipfile.ZipFile(tmp_path / "web.example") as plain, zipfile.ZipFile(tmp_path / "computed", "w") as computed:
        for name in plain.namelist():
            computed.writestr(name, plain.read(name).replace(b'"C2"><f>Z1</f>', b'"C2" t="str"><f>Z1</f><v>1.2.6</v>'))
    assert brief(read((tmp_path / "computed").read_bytes())) == ["a runc 1.2.6"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\xd0\xcf\x11\xe0\xa1\xb1", r"an \.xls spreadsheet or an encrypted one"),
        ("name,version\nweb-1,1.2.6\n", "no header row"),
        ("Hostname,Runtime,Version\na,rnuc,1.2.6\n", "no engine is named 'rnuc'"),
        ({"bomFormat": "CycloneDX"}, "use `import sbom`"),
        ('{"Server": {"Components": [', "line 1, column 28: not JSON"),
        ({"Server": {"Components": [1]}}, "this JSON is not as"),
        ('{"Client": {}}\n{"Client": {}}', "several outputs"),
    ],
)
def test_what_cannot_be_read_is_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_headings_of_a_cmdb_and_of_the_users_choice(read):
    text = "Server Name;Product;Installed Version;Assignment group;OS\na;Docker Engine;28.2.2;ci;Ubuntu 24.04 LTS\n"
    assert read(text) == [Host("a", "docker", "28.2.2", owner="ci", distro="Ubuntu:24.04")]
    text = "name,Box,Was,version\nx,a,k3s,v1.33.5+k3s1\n"
    assert brief(read(text, columns={"name": "box", "engine": "Was"})) == ["a k3s v1.33.5+k3s1"]
    with pytest.raises(InputError, match="the heading 'Nope'"):
        read(text, columns={"name": "Nope"})


def test_text_that_was_pasted_with_its_code_fence(read):
    for text in ("Host,Software,Version\na,\uff52unc,1.2.6", json.dumps([{"name": "runc", "version": "1.2.6"}])):
        assert brief(read(f"```\n{text}\n```\n", host="a")) == ["a runc 1.2.6"]


def test_joined_files_are_each_read_by_their_own_header(read, told):
    text = "name,engine,version,distro\na,runc,1.2.6,\n" * 2 + "engine,version,name\ncrun,1.21,b\n"
    assert (brief(read(text)), told) == (["a runc 1.2.6", "b crun 1.21"], [])


def test_a_list_of_packages_keeps_engines_and_carriers_and_counts_the_rest(read, told):
    others = ("golang-github-opencontainers-runc-dev", "docker-ce-cli", "docker-compose", "libkrunfw", "runc-debuginfo")
    text = "host_hostname,host_display_name,name,version,release,epoch,source,status\n"
    text += "".join(f"a,A,{name},1.0\n" for name in others)
    text += "a,A,docker,7.1.0,,,python_packages\na,A,crun,1.8-1,,,,deinstall ok config-files\n"
    text += "a,A,runc,1.1.12,4.el9,4\na,A,runc,1.2.6,1.el9,0\nb,B,curl,8.5\nc,C,rnuc,1.2.6\nd,D,microk8s,1.30\n"
    assert brief(read(text)) == [
        "a runc 1.2.6-1.el9",
        "a#2 runc 4:1.1.12-4.el9",
        "b unidentified unknown",
        "c unidentified unknown",
        "d microk8s 1.30",
    ]
    assert "left out 9 of the packages" in told[-1]
    assert "2 of 4 hosts, which are imported as unknown: b, c." in told[0]


def test_osquery_on_one_host(read):
    rows = [{"name": "bubblewrap", "version": "0.9.0-1ubuntu0.1", "revision": "1ubuntu0.1"}]
    for saved in (rows, "name|version\nbubblewrap|0.9.0-1ubuntu0.1\n"):
        assert brief(read(saved, host="a")) == ["a bubblewrap 0.9.0-1ubuntu0.1"]


def test_osquerys_log_gives_what_is_installed_at_its_end(read):
    old, new = ({"name": "runc", "version": version} for version in ("1.1.12", "1.3.3"))
    log = [
        {"hostIdentifier": "a", "action": "added", "columns": old},
        {"hostIdentifier": "a", "action": "added", "columns": new},
        {"hostIdentifier": "a", "action": "removed", "columns": old},
        {"hostIdentifier": "b", "snapshot": [new]},
        {"hostIdentifier": "b", "snapshot": [old]},
        {"hostIdentifier": "0f3a", "decorations": {"hostname": "c"}, "diffResults": {"added": [new], "removed": ""}},
        {"hostIdentifier": "c", "name": "processes", "action": "added", "columns": {"name": "runc", "pid": "7"}},
    ]
    text = "\n".join(json.dumps({"name": "packages"} | entry) for entry in log)
    assert brief(read(text)) == ["a runc 1.3.3", "b runc 1.1.12", "c runc 1.3.3"]


FACTS = {
    "ansible_facts": {
        "ansible_distribution": "Rocky",
        "ansible_distribution_version": "9.4",
        "packages": {"runc": [{"version": "1.1.12", "release": "4.el9", "epoch": 4}], "curl": [{"version": "8"}]},
    }
}
DOWN = {"unreachable": True, "msg": "timed out"}


@pytest.mark.parametrize(
    "saved",
    [
        f"[WARNING]: Python\na | SUCCESS => {json.dumps(FACTS, indent=4)}\nb | UNREACHABLE! => {json.dumps(DOWN)}\n",
        f"\x1b[0;32ma | SUCCESS => {json.dumps(FACTS)}\x1b[0m\nb | UNREACHABLE!: timed out\n",
        f"TASK [facts] ***\nok: [a] => {json.dumps(FACTS)}\nfatal: [b]: UNREACHABLE! => {json.dumps(DOWN)}\n",
        "[WARNING]: Python\nmay change\n" + json.dumps({"plays": [{"tasks": [{"hosts": {"a": FACTS, "b": DOWN}}]}]}),
    ],
)
def test_ansible_keeps_a_host_that_did_not_answer(read, saved):
    assert read(saved) == [
        Host("a", "runc", "4:1.1.12-4.el9", distro="Rocky Linux:9"),
        Host("b", "unidentified", "unknown"),
    ]


def test_a_folder_gives_ansibles_tree_and_names_its_other_files(read, tmp_path, told):
    assert brief(read(FACTS)) == ["web.example runc 4:1.1.12-4.el9"]
    (tmp_path / "other.json").write_text('{"a": 1}')
    assert inventory_files(tmp_path, told.append) == [tmp_path / "web.example"]
    assert "other.json: not read" in told[-1]
