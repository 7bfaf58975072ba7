import pytest

from models.versions.history import CommitProof
from tests.support.records import (
    CVE,
    GHSA,
    cpe,
    cve_record,
    distro_record,
    global_advisory,
    nvd_record,
    osv_record,
    repository_advisory,
)
from tests.support.rules import finding, flaws_of, lineage_of, verdicts

YES, MAYBE, NO, UNKNOWN = "affected", "possibly_affected", "not_affected", "unknown"


def typed(affected, fixed):
    return [repository_advisory(cve=CVE, affected=affected, fixed=fixed)]


def test_rc10_comes_after_a_fix_in_rc3():
    assert verdicts("1.0.0-rc2 1.0.0-rc3 1.0.0-rc10", typed("< 1.0.0-rc3", "1.0.0-rc3")) == [YES, NO, NO]


def test_each_release_line_is_judged_by_its_own_fix():
    records = typed(">=1.0.0-rc3, <=1.2.7, <=1.3.2, <=1.4.0-rc.2", "1.2.8, 1.3.3, 1.4.0-rc.3")
    assert verdicts("1.1.9 1.2.7 1.3.0-rc.1 1.3.2 1.4.0-rc.2", records) == [YES] * 5
    assert verdicts("1.0.0-rc2 1.2.8 1.2.9 1.3.3 1.4.0 1.5.0", records) == [NO] * 6


@pytest.mark.parametrize(
    ("affected", "fixed", "versions", "expected"),
    [
        ("< 1.3.1", "1.3.2", "1.3.1 1.3.2", [YES, NO]),
        ("<= 1.3.2", "1.3.2", "1.3.1 1.3.2", [YES, NO]),
        (">= 1.0.0", ">= 1.6.0", "0.9.0 1.5.9 1.7.0", [NO, YES, NO]),
        ("<= 1.5.2", "1.4.3", "1.4.3 1.5.0 1.5.3", [NO, YES, NO]),
        ("<= 1.2.0", "1.5.0", "1.3.0", [MAYBE]),
        ("<= 1.2.0", None, "1.2.0 1.2.1", [YES, NO]),
        ("<= 2.2.0, <= 1.3.2", None, "1.3.3 1.4.0 2.1.0", [NO, YES, YES]),
        (">= 1.2.3, < 1.2.5, >= 1.3.2, < 1.3.4", "1.2.5, 1.3.4", "1.3.1 1.3.2-rc.1 1.3.2", [NO, YES, YES]),
        (None, "1.3.1 and 1.4.1", "0.1.0 1.3.1 1.4.0 1.5.0", [MAYBE, NO, MAYBE, NO]),
        ("the main branch", "1.3.1", "1.0.0 1.3.1", [MAYBE, NO]),
        ("the main branch", None, "1.0.0 9.0.0", [UNKNOWN, UNKNOWN]),
        (None, None, "1.0.0", [UNKNOWN]),
    ],
)
def test_ranges_and_fixes_that_do_not_quite_agree(affected, fixed, versions, expected):
    assert verdicts(versions, typed(affected, fixed)) == expected


def test_sources_win_in_their_order():
    go = osv_record(aliases=[CVE], events=[{"introduced": "0"}, {"fixed": "1.4.0"}])
    nvd = nvd_record(product="n/a", cpes=[cpe(versionEndExcluding="1.3.0")])
    github = global_advisory(cve=CVE, affected=">= 1.1.0, < 1.2.5", fixed="1.2.5")
    assert verdicts("1.0.0 1.3.5", [go]) == [YES, YES]
    assert verdicts("1.0.0 1.2.9 1.3.5", [go, nvd]) == [YES, YES, NO]
    assert verdicts("1.0.0 1.2.4 1.2.9", [go, nvd, github]) == [NO, YES, NO]
    assert verdicts("1.1.0 1.2.4", [go, nvd, github, *typed(">= 1.2.0, < 1.2.5", "1.2.5")]) == [NO, YES]


def go_range(start, fixed):
    return osv_record(aliases=[CVE], events=[{"introduced": start}, {"fixed": fixed}])


OPEN_IN_NVD = nvd_record(product="n/a", cpes=[cpe(versionEndExcluding="1.2.5")])


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        ([OPEN_IN_NVD, go_range("1.1.0-rc.2", "1.2.5")], [NO, NO, YES, YES]),
        ([OPEN_IN_NVD, go_range("1.1.0", "1.2.5")], [NO, YES, YES, YES]),
        ([OPEN_IN_NVD, go_range("1.2.0", "1.2.5")], [NO, NO, NO, YES]),
        ([OPEN_IN_NVD, go_range("1.2.0", "1.3.0")], [YES] * 4),
        ([*typed("<= 1.2.4", "1.2.5"), go_range("1.1.0", "1.2.5")], [NO, YES, YES, YES]),
        ([*typed("<= 1.2.4", "1.2.5"), go_range("1.2.0", "1.2.5")], [YES] * 4),
        (
            [*typed("< 1.2.5", None), go_range("1.1.0", "1.2.5"), global_advisory(affected="= 1.0.0", fixed=None)],
            [YES] * 4,
        ),
    ],
)
def test_an_open_range_takes_another_source_s_start_unless_the_flaw_may_be_older(records, expected):
    assert verdicts("1.0.0 1.1.0-rc.1 1.1.3 1.2.4", records) == expected


def test_a_line_that_a_record_leaves_out_between_two_affected_lines_is_in_doubt():
    records = typed(">= 1.1.0, < 1.1.4, >= 1.3.0, < 1.3.2", "1.1.4, 1.3.2")
    assert verdicts("1.0.9 1.1.5 1.2.7 1.3.2 1.4.0", records) == [NO, NO, "possibly_affected", NO, NO]


def test_a_pre_release_of_the_first_affected_version_is_in_doubt():
    assert verdicts("1.0.9 1.1.0-rc.1", typed("= 1.1.0", "1.1.1")) == [NO, "possibly_affected"]
    assert verdicts("1.1.0-rc.1", typed(">= 1.1.0-rc.2, < 1.1.1", "1.1.1")) == [NO]


def test_a_correction_outranks_the_records_and_an_override_outranks_it():
    records, corrected = [OPEN_IN_NVD, go_range("1.2.0", "1.2.5")], {CVE: ">= 1.0.1, < 1.2.5"}
    assert verdicts("1.0.0 1.0.1", records, corrected_ranges=corrected) == [NO, YES]
    override = {"vuln": CVE, "reason": "Our fork is older", "affected": "< 1.2.5"}
    assert verdicts("1.0.0", records, corrected_ranges=corrected, override=override) == [YES]


def test_an_unreadable_range_falls_to_the_next_source():
    assert verdicts("1.0.0 0.9.0", [*typed("see the text", None), global_advisory(affected=">= 1.0.0, < 1.0.1")]) == [
        YES,
        NO,
    ]


def test_another_package_in_the_advisory_is_left_out():
    (record,) = typed("< 1.0.1", "1.0.1")
    other = {"package": {"name": "example.org/selinux"}, "vulnerable_version_range": "<= 1.12.0"}
    record["vulnerabilities"].append(other)
    assert verdicts("1.0.0 1.3.3", [record]) == [YES, NO]


def test_a_cna_that_says_all_is_affected_but_the_fixed_versions():
    clean = [
        {"version": "0", "lessThan": "1.1.0", "status": "unaffected"},
        {"version": "1.2.3", "lessThan": "*", "status": "unaffected"},
    ]
    assert verdicts("1.0.0 1.1.0 1.2.3", [cve_record(defaultStatus="affected", versions=clean)]) == [NO, YES, NO]


@pytest.mark.parametrize("version", ["latest", "1", "28.2.2", "release-20240101.0", "abcdef1", ""])
def test_what_cannot_be_placed_is_unknown(version):
    assert finding(version, typed("< 1.0.1", "1.0.1"), lineage_of("v1.0.0", "v1.0.1")).verdict == UNKNOWN


def test_history_beats_a_build_s_label():
    proofs = [
        CommitProof("aaaa111", "fork", "v1.0.2", 12),
        CommitProof("bbbb222", "fork", "v1.0.0", 3),
        CommitProof("cccc333"),
    ]
    lineage, records = lineage_of("v1.0.0", "v1.0.1", "v1.0.2", proofs=proofs), typed("< 1.0.2", "1.0.2")
    builds = "v1.0.1_aaaa111 v1.0.2_bbbb222 v1.0.1_cccc333 v1.0.2_cccc333 aaaa111 1111111"
    assert verdicts(builds, records, lineage) == [NO, YES, MAYBE, NO, NO, YES]


def test_a_commit_just_before_the_release_that_brought_the_flaw_may_have_it():
    lineage = lineage_of("v1.0.0", "v1.1.0", proofs=[CommitProof("aaaa111", "upstream", "v1.0.0", 90, "v1.1.0")])
    assert verdicts("aaaa111", typed(">= 1.1.0", None), lineage) == [MAYBE]


class TestLinkedCommits:
    links = tuple(f"https://github.com/acme/vmm/commit/{commit}" for commit in ("aaaa111", "bbbb222"))
    records = (nvd_record(versions=[{"version": "1.0.3", "status": "unaffected"}], links=links),)
    tags = ("v1.0.0", "v1.0.1", "v1.0.2", "v1.0.3")

    def lineage(self, second):
        return lineage_of(*self.tags, proofs=[CommitProof("aaaa111", "upstream", first_release="v1.0.1"), second])

    def test_a_release_needs_them_all_and_they_beat_named_versions(self):
        lineage = self.lineage(CommitProof("bbbb222", "upstream", first_release="v1.0.2"))
        assert verdicts("1.0.1 1.0.2", self.records, lineage, linked_commits_are_fixes=True) == [YES, NO]

    def test_they_prove_nothing_unless_the_watchlist_says_so(self):
        lineage = self.lineage(CommitProof("bbbb222", "upstream", first_release="v1.0.2"))
        assert verdicts("1.0.2", self.records, lineage) == [MAYBE]

    def test_one_that_is_not_found_leaves_it_to_the_named_version(self):
        lineage = self.lineage(CommitProof("bbbb222"))
        assert verdicts("1.0.0 1.0.2 1.0.3", self.records, lineage, linked_commits_are_fixes=True) == [YES, MAYBE, NO]

    def test_a_tag_that_has_not_been_seen_is_not_assumed_to_have_an_unreleased_one(self):
        records = [nvd_record(versions=[{"version": "0", "lessThan": "bbbb222", "status": "affected"}])]
        lineage = self.lineage(CommitProof("bbbb222", "upstream"))
        assert verdicts("1.0.3 1.0.4", records, lineage, linked_commits_are_fixes=True) == [YES, UNKNOWN]


class TestDistroBuilds:
    upstream = typed("< 1.1.12", "1.1.12")

    def test_the_suffix_is_no_pre_release_and_without_a_record_the_build_is_in_doubt(self):
        assert verdicts("1.1.12-0ubuntu3 1.1.5+ds1-1+deb12u1", self.upstream) == [NO, MAYBE]

    def test_the_distro_s_record_decides_in_debian_s_order(self):
        records = [*self.upstream, distro_record(CVE, "Debian:12", "1.1.5+ds1-1+deb12u2")]
        builds = "1.1.5+ds1-1 1.1.5+ds1-1+deb12u1 1.1.5+ds1-1+deb12u2~rc 1.1.5+ds1-1+deb12u2 1.1.5+ds1-1+deb12u10"
        assert verdicts(builds, records) == [YES, YES, YES, NO, NO]

    def test_one_release_s_fix_clears_no_other_build(self):
        records = [*self.upstream, distro_record(CVE, "Debian:11", "1.0.0~rc93+ds1-5+deb11u3")]
        assert verdicts("1.1.5+ds1-1+deb12u1 1.1.5+ds1-1 1.1.5-1.el9 1.1.4-0ubuntu1", records) == [MAYBE] * 4

    def test_will_not_fix_is_affected(self):
        records = [*self.upstream, distro_record(CVE, "Debian:12", ecosystem_specific={"urgency": "unimportant"})]
        found = finding("1.1.5+ds1-1", records, distro="Debian:12")
        assert found.verdict == YES
        assert "has not fixed it, marked unimportant" in found.reason

    def test_ubuntu_s_release_is_read_from_the_version(self):
        records = [*self.upstream, distro_record(CVE, "Ubuntu:22.04:LTS", "1.1.7-0ubuntu1~22.04.2")]
        assert verdicts("1.1.7-0ubuntu1~22.04.1 1.1.7-0ubuntu1~22.04.2 1.1.7-0ubuntu1~20.04.9", records) == [
            YES,
            NO,
            MAYBE,
        ]

    def test_a_distro_s_record_joins_no_flaws(self):
        bundle = distro_record(CVE, "Debian:12", "1.1.5-2") | {"aliases": [CVE, GHSA, "CVE-2090-7777"]}
        assert finding("1.1.5-2", [*self.upstream, bundle]).verdict == NO


def entry(status, version, end=None, **more):
    return {"status": status, "version": version, **({"lessThan": end} if end else {}), **more}


@pytest.mark.parametrize(
    ("default", "entries", "expected"),
    [
        ("affected", [entry("unaffected", "1.0.0", "1.2.0")], [NO, YES, YES, YES]),
        ("affected", [entry("unaffected", "1.2.8", "1.2.*")], [YES, YES, NO, YES]),
        ("affected", [entry("affected", "1.3.0"), entry("unaffected", "1.3.1", "*")], [YES, YES, YES, NO]),
        (
            "unaffected",
            [
                entry(
                    "affected",
                    "1.2.0",
                    "*",
                    changes=[{"at": "1.3.0", "status": "affected"}, {"at": "1.2.8", "status": "unaffected"}],
                )
            ],
            [NO, YES, NO, YES],
        ),
        (
            "unaffected",
            [entry("affected", "1.3.0", "1.3.3"), entry("unknown", "0", "1.3.0")],
            [MAYBE, MAYBE, MAYBE, YES],
        ),
        ("affected", [entry("affected", "1.2.0", "1.2.8")], [YES, YES, YES, YES]),
        ("affected", [entry("affected", "1.2.0", "1.2.8"), entry("unaffected", "1.3.0", "*")], [YES, YES, YES, NO]),
        ("unknown", [entry("affected", "1.2.6")], [UNKNOWN, YES, UNKNOWN, UNKNOWN]),
        ("unknown", [entry("affected", "1.2.0", "1.2.8")], [MAYBE, YES, NO, UNKNOWN]),
        ("unknown", [entry("affected", "1.2.6"), entry("unaffected", "0", "1.2.0")], [NO, YES, UNKNOWN, UNKNOWN]),
        ("unknown", [entry("unaffected", "1.2.8")], [MAYBE, MAYBE, NO, UNKNOWN]),
        ("unaffected", [entry("affected", "0", "1.2.8"), entry("unknown", "1.3.0", "*")], [YES, YES, NO, UNKNOWN]),
        ("unaffected", [entry("affected", "0", "1.2.8"), entry("unknown", "1.2.8", "*")], [YES, YES, UNKNOWN, UNKNOWN]),
    ],
)
def test_a_cna_s_statuses(default, entries, expected):
    assert verdicts("1.1.0 1.2.6 1.2.9 1.3.2", [cve_record(defaultStatus=default, versions=entries)]) == expected


@pytest.mark.parametrize("default", ["affected", "unknown"])
def test_another_source_s_fix_settles_what_a_default_status_leaves_open(default):
    cna = cve_record(defaultStatus=default, versions=[entry("affected", "1.2.6")])
    assert verdicts("1.2.6 1.2.7 1.3.2", [cna, go_range("0", "1.2.8")]) == [YES, YES, NO]


def test_a_version_from_before_the_flaw_is_no_fix():
    entries = [entry("affected", "1.3.0", "1.3.3"), entry("unaffected", "1.0.0"), entry("unaffected", "1.1.0", "1.3.0")]
    (flaw,) = flaws_of([cve_record(versions=entries)])
    assert list(map(str, flaw.affected_versions.fixes)) == ["1.3.3"]


def test_one_record_s_fix_does_not_clear_what_its_equal_calls_affected():
    cna = nvd_record(versions=[entry("affected", "0", "1.3.1")])
    assert verdicts("1.3.2 1.3.5", [cna, global_advisory(cve=CVE, affected="<= 1.3.4", fixed=None)]) == [YES, NO]
    follow_up = repository_advisory("GHSA-2222", CVE, affected="< 1.4.2", fixed="1.4.2")
    assert verdicts("1.2.6 1.4.2", [*typed("< 1.2.5", "1.2.5"), follow_up]) == [YES, NO]


def test_one_entry_gives_no_lower_bound_to_another():
    entries = [entry("affected", "0", "1.3.3"), entry("affected", "1.2.0", "1.2.8")]
    records = [cve_record(versions=entries), nvd_record(versions=entries)]
    assert verdicts("1.1.12 1.2.8 1.3.2", records) == [YES, NO, YES]


def test_a_bound_that_names_a_line_takes_in_the_whole_line():
    assert verdicts("1.3.2 1.4.0", typed("<= 1.3", None)) == [YES, NO]


@pytest.mark.parametrize("build", ["1.0.1-SNAPSHOT", "1.0.1~git20260901-1", "1.0.1-rc.1.2"])
def test_a_build_from_before_the_fixed_release_is_not_cleared(build):
    assert finding(build, typed("< 1.0.1", "1.0.1")).verdict == MAYBE


def test_a_backport_and_a_second_source_package_are_judged_by_their_own_records():
    records = [*typed("< 1.1.12", "1.1.12"), distro_record(CVE, "Debian:11", "1.0.0-5+deb11u3")]
    assert finding("1.1.5-1~bpo11+1", records, distro="Debian:11").verdict == MAYBE
    record = distro_record(CVE, "Ubuntu:22.04:LTS")
    record["affected"] += distro_record(CVE, "Ubuntu:22.04:LTS", "1.1.7-0ubuntu1~22.04.2", "vmm-app")["affected"]
    assert finding("1.1.7-0ubuntu1~22.04.2", [*records, record], distro_packages=("vmm", "vmm-app")).verdict == NO


@pytest.mark.parametrize(("status", "verdict"), [(" Affected", YES), ("impacted", MAYBE)])
def test_a_status_in_other_words_drops_no_range(status, verdict):
    entries = [entry(status, "1.0.0", "1.2.0"), entry("affected", "1.3.0", "1.3.1")]
    assert finding("1.1.0", [cve_record(versions=entries)]).verdict == verdict
