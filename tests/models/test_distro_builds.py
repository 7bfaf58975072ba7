import json
import random

import pytest

from models.flaws.builds import judge
from models.versions.distro import release_name
from models.versions.placement import place
from tests.support.records import CVE, day, distro_record, nvd_record, repository_advisory
from tests.support.rules import assessed, finding, lineage_of
from tests.support.shared import DATA, needs_real_records

YES, MAYBE, NO = "affected", "possibly_affected", "not_affected"
UPSTREAM = repository_advisory(cve=CVE, affected="< 1.4.0", fixed="1.4.0")


def notice(name, ecosystem, fixed, cve=CVE, package="vmm"):
    return distro_record(cve, "Any", fixed) | {
        "id": name,
        "upstream": None,
        "related": [cve],
        "affected": distro_record(cve, ecosystem, fixed, package)["affected"],
    }


@pytest.mark.parametrize(
    ("release", "spellings"),
    [
        ("Debian:12", ["debian:12", "debian-12.5", "Debian GNU/Linux 12 (bookworm)", "bookworm", "debian12"]),
        ("Ubuntu:22.04", ["ubuntu 22.04", "Ubuntu 22.04.3 LTS", "Ubuntu:Pro:22.04:LTS", "esm-apps/jammy"]),
        ("Red Hat:9", ["rhel:9", "rhel 9.4", "RHEL9", "redhat-9.4", "Red Hat Enterprise Linux 9.4 (Plow)"]),
        ("AlmaLinux:9", ["almalinux 9.6", "alma-9"]),
        ("Rocky Linux:8", ["rocky-8", "rocky-linux-8", "rocky 8.10"]),
        ("SUSE:15.5", ["sles 15.5", "sles-15-sp5", "SLES15SP5", "SUSE:Linux Enterprise Server 15 SP5-LTSS"]),
        ("SUSE:Micro 5.5", ["sle-micro 5.5", "SUSE:Linux Enterprise Micro 5.5"]),
        ("openSUSE:15.6", ["opensuse-leap 15.6", "openSUSE:Leap 15.6"]),
        ("openSUSE:Tumbleweed", ["opensuse-tumbleweed 20260101"]),
        ("Oracle Linux:9", ["ol 9.4", "oraclelinux:9"]),
        (None, ["", "debian", "ubuntu 22", "plan9", "tool 9"]),
    ],
)
def test_a_release_in_any_usual_spelling(release, spellings):
    assert {release_name(each) for each in [*spellings, release or ""]} == {release}


RPM_RECORDS = [
    UPSTREAM,
    notice("ALSA-1", "AlmaLinux:9", "4:1.2.5-3.el9_6"),
    notice("RHSA-1", "Red Hat:enterprise_linux:9::appstream", "4:1.2.5-3.el9_6"),
    notice("RHSA-2", "Red Hat:rhel_eus:9.2::appstream", "4:1.1.4-1.el9_2.1"),
    notice("RHSA-3", "Red Hat:openshift:4.14::el9", "4:1.1.9-2.rhaos4.14.el9"),
    notice("RHSA-4", "Red Hat:enterprise_linux:10.0", "1.2.5-2.el10_0"),
    notice("RLSA-1", "Rocky Linux:10", "1.2.5-4.el10_0"),
    notice("RLSA-2", "Rocky Linux:8", "1:1.1.9-2.module+el8.9.0+170+822f0675"),
    notice("SUSE-SU-1", "SUSE:Linux Enterprise Module for Containers 15 SP5", "1.1.9-150000.58.1"),
    notice("openSUSE-SU-1", "openSUSE:Tumbleweed", "1.2.5-2.1"),
]


@pytest.mark.parametrize("epoch", ["", "0:", "4:", "9:"])
@pytest.mark.parametrize(
    ("build", "distro", "verdict"),
    [
        ("1.2.5-3.el9_6", None, MAYBE),  # Rocky Linux may have built it, and has no record
        ("1.2.5-4.el9", None, MAYBE),
        ("1.2.5-3.el9_6.alma.1", None, NO),
        ("1.2.5-3.el9_6.rocky.1", None, MAYBE),
        ("1.2.5-10.el9_6", "rhel:9", NO),
        ("1.2.6-1.el9_6", "alma 9", NO),
        ("1.2.5-3", "AlmaLinux:9", NO),
        ("1.2.5-2", "AlmaLinux:9", YES),
        ("1.2.5-2.el9_6", None, YES),
        ("1.1.9-1.el9", None, YES),
        ("1.3.0-1.el9", "alma 9", MAYBE),  # the next minor release may have branched before the fix
        ("1.2.5-9.el9_4", "alma 9", MAYBE),
        ("1.2.5-3.el9_6", "rocky 9", MAYBE),
        ("1.2.5-3.el9_6", "ol 9.6", MAYBE),
        ("1.2.5-3.el9_6", "Debian:12", MAYBE),
        ("1.2.5-3.el8", "alma 9", MAYBE),
        ("1.2.5-3.amzn2023", "alma 9", MAYBE),
        ("1.1.4-1.el9_2.1", "rhel 9.2", NO),
        ("1.1.4-1.el9_2", "rhel 9.2", YES),
        ("1.1.9-1.el9_4", "rhel 9.4", MAYBE),
        ("1.1.9-1.el9", "rhel 9", YES),
        ("1.1.9-2.rhaos4.14.el9", None, NO),
        ("1.2.6-2.rhaos4.15.el9", None, MAYBE),
        ("1.2.5-3.el10_0", None, MAYBE),  # the clones disagree
        ("1.2.5-3.el10_0", "rhel 10", NO),
        ("1.1.9-2.module+el8.9.0+170+822f0675", None, NO),
        ("1.1.9-2.module+el8.9.0+21000+00000000", None, MAYBE),
        ("1.1.9-1.module+el8.9.0+160+00000000", "rocky 8", YES),
        ("1.0.3-9.module+el8.9.0+180+00000000", "rocky 8", MAYBE),
        ("1.2.0-1.module+el8.9.0+160+00000000", "rocky 8", MAYBE),
        ("1.1.9-150000.58.1", None, NO),
        ("1.1.9-150000.9.1", "sles 15.5", YES),
        ("1.1.9-150000.58.1", "sles 15.4", MAYBE),
        ("1.2.0-16.50.1", "sles 15.5", MAYBE),
        ("1.2.5-2.1", "tumbleweed", NO),
        ("1.2.5-1.9", "tumbleweed", YES),
    ],
)
def test_an_rpm_is_judged_by_its_release_and_stream_whatever_its_epoch(epoch, build, distro, verdict):
    assert finding(epoch + build, RPM_RECORDS, distro=distro).verdict == verdict


def test_a_build_of_no_stated_clone_is_clear_once_every_clone_says_so():
    assert "stating its distro" in finding("1.2.5-4.el9", RPM_RECORDS).reason
    assert finding("1.2.5-4.el9", [*RPM_RECORDS, notice("RLSA-3", "Rocky Linux:9", "4:1.2.5-3.el9_6")]).verdict == NO


@pytest.mark.parametrize(
    ("ecosystem", "fixed", "build"),
    [("Debian:12", "1.1.5-1+deb12u1", "1.1.5-2"), ("Ubuntu:22.04:LTS", "1.1.7-0ubuntu1~22.04.2", "1.1.7-0ubuntu2")],
)
def test_a_stable_release_s_update_does_not_clear_a_later_build_from_elsewhere(ecosystem, fixed, build):
    records = [UPSTREAM, notice("X-1", ecosystem, fixed)]
    assert [finding(each, records).verdict for each in (fixed, build)] == [NO, MAYBE]


@pytest.mark.parametrize(
    ("ecosystem", "distro", "fixed", "build", "verdict"),
    [
        ("Red Hat:rhel_extras:7", "rhel:7.9", "1.0.0-70.rc10.el7_9", "1.0.0-69.rc10.el7_9", MAYBE),
        ("Red Hat:rhel_extras:7", None, "1.0.0-70.rc10.el7_9", "1.0.0-64.rc8.el7", MAYBE),
        ("Red Hat:rhel_extras:7", "rhel:7.9", "1.0.0-70.rc10.el7_9", "1.0.0-70.rc10.el7_9", NO),
        ("Debian:10", None, "1.0.0~rc6-3+deb10u3", "1.0.0~rc6-3+deb10u2", MAYBE),
        ("Debian:10", None, "1.4.0-1~deb10u1", "1.0.0~rc6-3+deb10u2", NO),
    ],
)
def test_a_distro_that_patched_a_version_older_than_upstream_s_range_puts_it_in_doubt(
    ecosystem, distro, fixed, build, verdict
):
    upstream = repository_advisory(cve=CVE, affected=">= 1.0.0-rc93, < 1.4.0", fixed="1.4.0")
    assert finding(build, [upstream, notice("X-1", ecosystem, fixed)], distro=distro).verdict == verdict


def test_the_release_in_a_version_counts_before_the_host_s():
    records = [UPSTREAM, notice("DSA-1", "Debian:11", "1.0.0-5+deb11u3"), notice("DSA-2", "Debian:12", "1.1.5-2")]
    assert finding("1.1.5-1+deb12u1", records, distro="debian 11").verdict == YES
    assert finding("1.1.5-2", records, distro="debian:12").verdict == NO


def test_a_distro_that_is_not_understood_clears_nothing_and_is_named():
    judgement = finding("1.1.5-2", [UPSTREAM, notice("DSA-2", "Debian:12", "1.1.5-2")], distro="debain 12")
    assert judgement.verdict == MAYBE
    assert "'debain 12' is not understood" in judgement.reason


def test_check_does_not_pass_on_a_distro_that_it_does_not_understand(quiet):
    assert "not understood" in quiet.run("check", "vmm", "1.0.1-1", "--distro", "plan9", status=3).out
    assert "are not read" in quiet.run("check", "vmm", "1.0.1-1", "--distro", "fedora 41").out


@pytest.mark.parametrize("build", ["0.9.0-1ubuntu0.1", "0.9.0-1ubuntu0.3", "0.9.0-1"])
def test_the_distro_decides_where_upstream_gives_no_range(build):
    tracker = distro_record(CVE, "Ubuntu:24.04:LTS", versions=["0.9.0-1", "0.9.0-1ubuntu0.1"])
    assert finding(build, [nvd_record(affected=[]), tracker]).verdict == YES


def test_a_reverted_fix_is_neither_advised_nor_cleared():
    records = [UPSTREAM, distro_record(CVE, "Ubuntu:24.04:LTS"), notice("USN-1", "Ubuntu:24.04:LTS", "1.1.0-1ubuntu2")]
    for build in ("1.1.0-1ubuntu1", "1.1.0-1ubuntu2"):
        judgement = finding(build, records, distro="noble")
        assert (judgement.verdict, judgement.distro_fix) == (YES, None)


def test_a_fix_in_the_package_that_the_program_moved_to_is_advised():
    record = distro_record(CVE, "Ubuntu:22.04:LTS", versions=["1.1.7-0ubuntu1~22.04.2"])
    record["affected"] += distro_record(CVE, "Ubuntu:22.04:LTS", "1.4.0-0ubuntu1~22.04.2", "vmm-app")["affected"]
    old, fixed, later = (
        finding(f"{upstream}-0ubuntu1~22.04.2", [UPSTREAM, record], distro_packages=("vmm", "vmm-app"))
        for upstream in ("1.1.7", "1.4.0", "1.4.1")
    )
    assert (old.verdict, old.distro_fix) == (YES, "1.4.0-0ubuntu1~22.04.2")
    assert (fixed.verdict, later.verdict) == (NO, NO)


def test_an_upstream_number_that_looks_fixed_does_not_silence_the_distro():
    judgement = finding("1.4.0-1+deb13u1", [UPSTREAM, distro_record(CVE, "Debian:13", "1.4.0-1+deb13u2")])
    assert (judgement.verdict, judgement.distro_fix) == (MAYBE, "1.4.0-1+deb13u2")
    later_flaw = repository_advisory(cve=CVE, affected=">= 1.2.0, < 1.4.0", fixed="1.4.0")
    judgement = finding("1.1.0-1+deb13u1", [later_flaw, distro_record(CVE, "Debian:13")])
    assert judgement.verdict == NO
    assert "Debian:13 has not fixed it" in judgement.reason


@pytest.mark.parametrize(
    ("ecosystems", "distro", "revisions"),
    [
        (["Ubuntu:22.04:LTS", "Ubuntu:24.04:LTS"], "jammy", ["0ubuntu{}", "0ubuntu1~22.04.{}"]),
        (["AlmaLinux:9", "Red Hat:enterprise_linux:9", "Red Hat:rhel_eus:9.2"], "rhel 9", ["{}.el9_2", "{}.el9_5"]),
        (["SUSE:Linux Enterprise Server 15 SP5"], "sles 15.5", ["150000.{}.1", "150500.{}.1"]),
    ],
)
def test_advice_is_always_one_build_that_is_cleared_of_the_flaw(ecosystems, distro, revisions):
    chance, lineage, advised = random.Random(1), lineage_of(), 0

    def any_build():
        return f"1.{chance.randint(2, 4)}.0-{chance.choice(revisions).format(chance.randint(1, 3))}"

    def judged(build, affected, stated):
        return judge(build, place(lineage, build, day(0)), affected, lineage, stated)

    for _ in range(60):
        records = []
        for cve in ("CVE-2090-1001", "CVE-2090-1002"):
            records.append(repository_advisory(f"GHSA-{cve}", cve, affected="< 1.4.0", fixed="1.4.0"))
            for n in range(3):
                name, fixed = (
                    f"{chance.choice(['USN', cve])}-{cve[-1]}{n}",
                    any_build() if chance.random() < 0.9 else None,
                )
                records.append(notice(f"X-{name}", chance.choice(ecosystems), fixed, cve))
        build, stated = any_build(), chance.choice([distro, None])
        upgrades = {each.flaw: each.advice_on(day(0)).upgrade_to for each in assessed(build, records, stated)}
        assert len(set(upgrades.values()) - {None}) <= 1
        for flaw, upgrade in upgrades.items():
            advised += bool(upgrade)
            assert not upgrade or judged(upgrade, flaw.verdicts.affected, stated).verdict == NO
    assert advised > 10


def test_a_distro_s_build_is_sent_upstream_only_while_the_distro_offers_nothing():
    records = [
        UPSTREAM,
        notice("USN-1-1", "Ubuntu:24.04:LTS", "1.3.0-0ubuntu2"),
        repository_advisory("GHSA-2222-2222-2222", "CVE-2090-2", affected="< 1.4.0", fixed="1.4.0"),
        distro_record("CVE-2090-2", "Ubuntu:24.04:LTS"),
    ]

    def advice(build):
        findings = assessed(build, records, "ubuntu:24.04", lineage_of("v1.3.0", "v1.4.0"))
        return {each.flaw.ids[0]: (each.judgement.verdict, each.advice_on(day(0)).upgrade_to) for each in findings}

    assert advice("1.3.0-0ubuntu1") == {CVE: (YES, "1.3.0-0ubuntu2"), "CVE-2090-2": (YES, None)}
    assert advice("1.3.0-0ubuntu2") == {CVE: (NO, None), "CVE-2090-2": (YES, "1.4.0")}


@needs_real_records
@pytest.mark.parametrize(
    ("cve", "build", "distro", "verdict", "fix"),
    [
        ("CVE-2025-31133", "4:1.2.5-3.el9_6", "alma 9", NO, None),
        ("CVE-2025-52881", "1.2.5-4.el9", None, MAYBE, None),
        ("CVE-2025-52565", "1.2.5-2", "AlmaLinux:9", YES, "4:1.2.5-3.el9_6"),
        ("CVE-2025-31133", "1.2.5-3.el9_6", "rhel:9", MAYBE, None),
        ("CVE-2025-31133", "1.1.7-0ubuntu1~22.04.2", None, YES, "1.3.3-0ubuntu1~22.04.2"),
        ("CVE-2024-21626", "1.0.0-70.rc10.el7_9", None, NO, None),
        ("CVE-2024-21626", "1.0.0-69.rc10.el7_9", "rhel 7.9", YES, "0:1.0.0-70.rc10.el7_9"),
        ("CVE-2024-21626", "1.1.9-1.el9", "rhel:9", YES, "4:1.1.12-1.el9_3"),
        ("CVE-2024-21626", "1.1.12-1.module+el8.9.0+1702+822f0675", "rocky-8", NO, None),
        ("CVE-2024-21626", "1.1.11-16.43.1", "sles 12.5", NO, None),
        ("CVE-2024-21626", "1.1.10-16.40.1", None, YES, "1.1.11-16.43.1"),
        ("CVE-2024-21626", "1.1.5+ds1-1+deb12u1", "debian:12", NO, None),
        ("CVE-2026-87766", "0.9.0-1ubuntu0.1", None, YES, None),
        ("CVE-2026-87766", "0.9.0-1ubuntu0.3", None, YES, None),
    ],
)
def test_real_records(cve, build, distro, verdict, fix):
    records = [json.loads(path.read_text()) for path in (DATA / "distro").glob("*.json")]
    records = [each for each in records if each["id"] != "CVE-2024-21626"]
    upstream = repository_advisory(cve=cve, affected="< 1.4.0", fixed="1.4.0")
    judgement = finding(build, [upstream, *records], distro=distro, distro_packages=("runc", "runc-app", "bubblewrap"))
    assert (judgement.verdict, judgement.distro_fix) == (verdict, fix)
