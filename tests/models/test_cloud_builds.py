import pytest

from connectors.advisories import amazon
from tests.support.records import CVE, distro_record, moment, repository_advisory
from tests.support.rules import finding

YES, MAYBE, NO = "affected", "possibly_affected", "not_affected"
UPSTREAM = repository_advisory(cve=CVE, affected="< 2.1.0", fixed="2.1.0") | {"published_at": moment(10)}


def notice(build, cves=(CVE,), days_ago=5, release="2023"):
    fields = {"id": f"ALAS-{build}", "release": release, "dates": {"issued": moment(days_ago)}, "cves": cves}
    return amazon.parse(fields | {"builds": {("vmm", *build.split("-"))}}).model_dump(mode="json")


@pytest.mark.parametrize(
    ("build", "distro", "verdict"),
    [
        ("1.7.9-1.amzn2023.0.9", None, YES),
        ("1.7.9-1.amzn2023.0.10", None, NO),
        ("vmm-1.7.10-1.amzn2023.0.1.x86_64", "amzn 2023", NO),
        ("1.6.0-1.amzn2023.0.1", None, YES),
        ("1.7.9-1.amzn2", "Amazon Linux 2", NO),
        ("1.7.8-3.amzn2.0.1", None, YES),
        ("2.1.0-1.amzn2023.0.1", None, NO),
        # Higher than the fix, but another line, another builder's, or no package at all.
        ("2.0.0-1.amzn2023.0.1", None, MAYBE),
        ("1.7.9-1.eks.amzn2023.0.1", None, MAYBE),
        ("1.7.10-1", "amzn 2023", MAYBE),
        ("1.7.10-1.el9", "amzn 2023", MAYBE),
        ("1.7.10+unknown", "amzn 2023", MAYBE),
        ("1.7.10-1.amzn2022", None, MAYBE),
    ],
)
def test_a_notice_decides_for_its_own_release_and_line(build, distro, verdict):
    records = [UPSTREAM, notice("1.7.9-1.amzn2023.0.10"), notice("1.7.9-1.amzn2", release="2")]
    assert finding(build, records, distro=distro).verdict == verdict


@pytest.mark.parametrize(
    ("earlier", "verdict"),
    [({}, MAYBE), ({"cves": (), "days_ago": 11}, MAYBE), ({"cves": (), "days_ago": 200}, YES)],
)
def test_an_earlier_notice_that_may_be_of_the_flaw_is_doubt_and_clears_nothing(earlier, verdict):
    records = [UPSTREAM, notice("1.7.2-2.amzn2023", **earlier), notice("1.7.3-1.amzn2023")]
    assert finding("1.7.2-2.amzn2023", records).verdict == verdict
    assert finding("1.7.2-2.amzn2023", records[:2]).verdict == (MAYBE if earlier else NO)
    assert finding("1.7.2-1.amzn2023", records).verdict == YES


@pytest.mark.parametrize(
    ("release", "end", "build", "verdict", "fix"),
    [
        (3, {"fixed": "2.0.0-10"}, "2.0.0-9.azl3", YES, "2.0.0-10.azl3"),
        (3, {"fixed": "2.0.0-10"}, "2.0.0-10.azl3", NO, None),
        (3, {"fixed": "2.0.0-10"}, "2.0.0-10.cm2", MAYBE, None),
        (2, {"fixed": "1.1.9-4"}, "1.1.9-3.cm2", YES, "1.1.9-4.cm2"),
        (3, {"last_affected": "2.0.0-10"}, "2.0.0-10.azl3", YES, None),
        (3, {"last_affected": "2.0.0-10"}, "2.0.0-11.azl3", MAYBE, None),
    ],
)
def test_azure_linux_s_records(release, end, build, verdict, fix):
    record = distro_record(CVE, f"Azure Linux:{release}") | {"id": "AZL-1", "upstream": [CVE]}
    record["affected"][0]["ranges"][0]["events"] = [{"introduced": "0"}, end]
    judgement = finding(build, [UPSTREAM, record])
    assert (judgement.verdict, judgement.distro_fix) == (verdict, fix)
