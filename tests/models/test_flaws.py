import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.flaws.reviews import disagreements, reviews
from models.flaws.runs import ReleaseVerdicts
from tests.support.records import (
    CVE,
    GHSA,
    LEAK,
    OTHER_CVE,
    OTHER_GHSA,
    cpe,
    day,
    global_advisory,
    nvd_record,
    osv_record,
    repository_advisory,
)
from tests.support.rules import flaws_of, lineage_of

RECORDS = [
    repository_advisory(days_ago=20, severity="low"),
    global_advisory(cve=CVE, days_ago=10, affected="< 1.0.2", fixed="1.0.2"),
    osv_record(GHSA, [CVE], modified="2001-01-01T00:00:00Z"),
    osv_record(aliases=[GHSA]),
    nvd_record(days_ago=2),
    nvd_record(days_ago=2, text=f"In vmm: {LEAK}", lastModified="2001-01-01T00:00:00"),
    nvd_record(OTHER_CVE, links=[f"https://github.com/acme/vmm/security/advisories/{GHSA}"]),
    global_advisory(OTHER_GHSA, OTHER_CVE, withdrawn_at="2026-01-01T00:00:00Z", identifiers=[{"value": CVE}]),
]


def test_records_join_by_aliases_and_never_by_links_or_a_withdrawn_record():
    first, second = flaws_of(RECORDS)
    assert first.ids == [CVE, GHSA, "GO-2090-0001"]
    assert second.ids == [OTHER_CVE, OTHER_GHSA]


@given(st.permutations(RECORDS))
def test_the_order_in_which_records_arrive_changes_nothing(records):
    assert flaws_of(records) == flaws_of(RECORDS)


def test_disagreements_are_settled_and_stay_visible():
    lineage = lineage_of("v1.0.0", "v1.0.1", "v1.0.2")
    flaw, _ = flaws_of(RECORDS, lineage)
    assert (flaw.disclosed, flaw.rating.severity) == (day(20), "low")
    date, severity, extent = disagreements(flaw, ReleaseVerdicts(flaw.affected_versions, lineage))
    assert f"nvd {day(2)}" in date
    assert "GitHub database high" in severity
    assert extent == "range: GitHub database includes 1.0.1, which pinlag clears"


def test_year_one_is_no_date():
    assert flaws_of([osv_record()])[0].disclosed is None


@pytest.mark.parametrize(
    ("record", "state"),
    [
        (repository_advisory(), "active"),
        (nvd_record(text="Improper checks allow an escape."), "active"),
        (nvd_record(product="n/a", text="vmm before 1.0.1 has an overflow."), "active"),
        (nvd_record(product="n/a", text="An overflow in the disk driver in VMM 1.0 is bad."), "active"),
        (nvd_record(product="n/a", text="An overflow.", cpes=[cpe()]), "active"),
        (nvd_record(product="wrapper", text="Wrapper, when it runs on vmm, has an overflow."), "elsewhere"),
        (nvd_record(product="n/a", text="A library, as used in vmm, overflows.", cpes=[cpe("x:lib")]), "elsewhere"),
        (nvd_record(product="n/a", text="vmm-manager before 2.0 overflows.", cpes=[cpe("x:manager")]), "elsewhere"),
        (nvd_record(product="n/a", text="The vmmctl tool has an overflow."), "elsewhere"),
        (nvd_record(product="n/a", text="Some tool that calls vmm has an overflow."), "review"),
        (nvd_record(product="n/a", text="An overflow.", cpes=[cpe(), cpe("x:lib")]), "review"),
        (nvd_record(product="appliance", text="A flaw was found in vmm."), "review"),
        (nvd_record(vulnStatus="Rejected"), "withdrawn"),
        (osv_record(package="example.org/vmm-tools"), "elsewhere"),
    ],
)
def test_attribution(record, state):
    (flaw,) = flaws_of([record])
    assert flaw.state == state
    assert any(review.topic == "attribution" for review in reviews(flaw)) == (state == "review")


def test_an_override_wins_and_keeps_its_reason():
    doubtful = [nvd_record(product="n/a", text="Some tool that calls vmm has an overflow.")]
    decision = {"vuln": CVE.lower(), "reason": "read the patch"}
    (flaw,) = flaws_of(doubtful, override=decision | {"engine": "vmm", "class": "host_dos", "fixed": "1.0.1"})
    assert (flaw.state, flaw.classification.flaw_class, str(flaw.affected_versions.fixes[0])) == (
        "active",
        "host_dos",
        "1.0.1",
    )
    assert "read the patch" in flaw.attribution
    assert not list(reviews(flaw))
    assert flaws_of([nvd_record()], override=decision | {"engine": "none"})[0].state == "elsewhere"


def test_an_unreadable_range_is_reported():
    (review,) = reviews(flaws_of([repository_advisory(affected="only the nightly builds")])[0])
    assert review.may_hide_exposure
    assert "only the nightly builds" in review.reason


def test_a_range_under_a_bare_package_name_in_the_engine_s_own_advisory_waits_for_review():
    record = repository_advisory()
    record["vulnerabilities"].append({"package": {"name": "devices"}, "vulnerable_version_range": "< 9.0"})
    (review,) = reviews(flaws_of([record])[0])
    assert (review.topic, review.may_hide_exposure) == ("package", True)
