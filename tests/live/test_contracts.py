"""What the connectors assume of the real services, shown on old records that no longer change."""

import io
from dataclasses import astuple, replace
from datetime import date

import feedparser
import pytest

from connectors import exploitation, feeds, github_api
from connectors.advisories import github, nvd, osv
from connectors.git.clones import Clones
from connectors.git.releases import values_at
from connectors.git.tags import read_tags
from connectors.http import NotFoundError
from models.settings.watchlist import Extractor
from models.versions.version import parse_tag
from pipelines.doctor.questions import SAMPLE_SCORED_CVE
from pipelines.sources.services import GITHUB_API, NVD_API, Endpoint, git_token

pytestmark = pytest.mark.live

CVE, GHSA, GO = "CVE-2024-21626", "GHSA-xr7r-f8xq-vfvv", "GO-2024-2491"
SLUG, PACKAGE, CPE = "opencontainers/runc", "github.com/opencontainers/runc", "linuxfoundation:runc"
OSV_API = Endpoint("osv")


def parsed(records, parse):
    return {advisory.id: advisory for advisory in map(parse, records)}


def fixes(advisory):
    return {fix for claim in advisory.claims for fix in claim.fixes}


def test_nvd_finds_by_cpe_with_ranges_and_scores(outside):
    advisory = parsed(nvd.fetch(outside[NVD_API], [CPE], []), nvd.parse)[CVE]
    assert any("< 1.1.12" in text for claim in advisory.claims if claim.cpe == CPE for text in claim.ranges)
    assert any(rating.score for rating in advisory.ratings)


def test_nvd_finds_a_phrase_with_a_bare_flag(outside):
    assert "CVE-2023-30612" in parsed(nvd.fetch(outside[NVD_API], [], ["cloud hypervisor"]), nvd.parse)


def test_nvd_finds_by_id(outside):
    assert list(parsed(nvd.fetch_one(outside[NVD_API], CVE), nvd.parse)) == [CVE]


def test_nvd_answers_no_match_with_an_empty_list(outside):
    assert list(nvd.fetch(outside[NVD_API], [], ["nosuchenginexyzzy"])) == []


def test_nvd_pages_from_zero(outside):
    service = outside[NVD_API]
    query = f"{service.base}?virtualMatchString=cpe:2.3:a:{CPE}&resultsPerPage=2"
    first, second = (service.get(f"{query}&startIndex={index}").json()["vulnerabilities"] for index in (0, 1))
    assert first[1]["cve"]["id"] == second[0]["cve"]["id"]


def test_nvd_refuses_a_bad_parameter_with_404_and_a_reason(outside):
    service = outside[NVD_API]
    with pytest.raises(NotFoundError, match=r"HTTP 404: \w"):
        service.get(f"{service.base}?cveId={CVE}&noRejected=false")


def test_github_lists_a_repository_s_advisories(outside):
    advisory = parsed(github.fetch_repository(outside[GITHUB_API], SLUG), github.parse)["GHSA-cgrx-mc8f-2prm"]
    assert (advisory.database, advisory.publisher) == ("repository", SLUG)
    assert "CVE-2025-52881" in advisory.aliases
    assert any("1.3.3" in fix for fix in fixes(advisory))


def test_github_links_to_the_next_page(outside):
    service = outside[GITHUB_API]
    first = service.get(service.address(f"/repos/{SLUG}/security-advisories?per_page=1"))
    assert service.get(first.next_page).json()[0]["ghsa_id"] != first.json()[0]["ghsa_id"]


def test_github_answers_an_unchanged_page_with_304(outside, tmp_path, monkeypatch):
    service, statuses = replace(outside[GITHUB_API], cache=tmp_path), []
    monkeypatch.setitem(service.client.event_hooks, "response", [lambda answer: statuses.append(answer.status_code)])
    assert github.fetch_global_one(service, GHSA) == github.fetch_global_one(service, GHSA) != []
    assert statuses[-1] == 304


def test_github_redirects_a_moved_repository(outside):
    old, new = (github.fetch_repository(outside[GITHUB_API], f"{owner}/libkrun") for owner in ("containers", "libkrun"))
    assert old == new


def test_github_s_database_finds_by_package(outside):
    advisory = parsed(github.fetch_global(outside[GITHUB_API], [PACKAGE]), github.parse)[GHSA]
    assert (advisory.database, advisory.aliases, fixes(advisory)) == ("github", (CVE,), {"1.1.12"})


def test_github_dates_its_releases(outside):
    dates = dict(map(astuple, github_api.release_dates(outside[GITHUB_API], SLUG)))
    assert dates["v1.1.12"].date() == date(2024, 1, 31)


def test_osv_finds_by_package(outside):
    found = parsed(osv.fetch(outside[OSV_API], "Go", PACKAGE), osv.parse)
    for name in (GHSA, GO):
        assert CVE in found[name].aliases
        assert "1.1.12" in fixes(found[name])


def test_osv_finds_by_id(outside):
    assert list(parsed(osv.fetch_one(outside[OSV_API], GO), osv.parse)) == [GO]


def test_osv_answers_no_match_with_nothing(outside):
    assert osv.fetch(outside[OSV_API], "Go", "example.org/no-such-engine") == []
    assert osv.fetch_one(outside[OSV_API], "GO-1990-0001") == []


@pytest.mark.parametrize("distro", ["Debian", "Ubuntu", "Red Hat"])
def test_osv_has_a_distro_s_fixed_builds_under_its_bare_name(outside, distro):
    advisories = map(osv.parse, osv.fetch(outside[OSV_API], distro, "runc"))
    assert any(claim.fixed for each in advisories if CVE in each.upstream for claim in each.distro)


def test_kev_lists_a_known_flaw(outside):
    added = dict(map(astuple, exploitation.known_exploited(outside[Endpoint("kev")])))
    assert added["CVE-2024-1086"] == date(2024, 5, 30)


def test_epss_scores_a_flaw_and_leaves_out_an_unknown_one(outside):
    (forecast,) = exploitation.forecasts(outside[Endpoint("epss")], [SAMPLE_SCORED_CVE, "CVE-1999-99999"])
    cve, probability, percentile, _ = astuple(forecast)
    assert (cve, 0 < probability < 1, 0 < percentile <= 1) == (SAMPLE_SCORED_CVE, True, True)


def test_a_release_feed_names_tags(outside, settings):
    tags = feeds.release_tags(outside.at(settings.sources.release_feeds, "release_feeds"), SLUG)
    assert tags
    assert all(map(parse_tag, tags))


def test_every_feed_of_bulletins_has_entries_with_a_link_and_a_date(outside, settings, subtests):
    for index, address in enumerate(settings.sources.bulletins):
        with subtests.test(f"bulletins[{index}]"):
            service = outside.at(address, "bulletins")
            entries = feedparser.parse(io.BytesIO(service.get(service.base).body)).entries
            assert entries
            assert all(each.get("link") and (each.get("published_parsed") or each.updated_parsed) for each in entries)
            feeds.leads(service, settings.engines)


def test_git_gives_single_tags_and_files_without_their_history(settings, tmp_path):
    version_file = Extractor(paths=("VERSION",), regex=r"(?P<version>\S+)")

    def read(clone):
        clone.fetch_tags(["v1.1.12"])
        (tag,) = read_tags(clone, ["v1.1.12"])
        # A host that ignores the filter sends every file.
        kinds = clone.run("cat-file", "--batch-all-objects", "--batch-check=%(objecttype)").split()
        return sorted(kinds), values_at(clone, version_file, [tag.commit])[tag.commit]

    kinds, found = Clones(tmp_path, git_token(settings.sources)).with_tags(settings.engines["runc"].repo, read)
    assert (kinds, found) == (["commit", "tag"], [("VERSION", "1.1.12")])
